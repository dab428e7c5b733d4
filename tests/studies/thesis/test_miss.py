"""The rule for when BGA harms, and the identity behind it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import reshift
from reshift.pipeline.stored.results import read_results, write_results
from reshift.studies.thesis.breakdown import harm_by_miss
from reshift.studies.thesis.evidence import Judging
from reshift.studies.thesis.figures.filters import effects_by_filter
from reshift.studies.thesis.figures.harm import harm_against_ratio
from reshift.studies.thesis.filter_sweep import NO_CAP, score_unfiltered, sweep
from reshift.studies.thesis.heiser2019.authors_rows import as_points, constant_runs, judge_rows
from reshift.studies.thesis.heiser2019.data import read_rows
from reshift.studies.thesis.reductions import reductions
from reshift.studies.thesis.scores import score_sets
from reshift.studies.thesis.sets import make_sets
from reshift.studies.thesis.sources import by_source
from tests.support.data import dataset, problems, settings

SETTINGS = settings()
JUDGING = Judging(SETTINGS.analysis, SETTINGS.scores.errors, 100, 0)


def brier(probs, truth, weights):
    return weights @ ((probs - truth) ** 2).sum(1)


@given(problems(), st.integers(0, 2**32), st.floats(0, 1))
def test_the_additive_adjuster_gains_miss_squared_less_error_squared(problem, seed, wrongness):
    probs, weights, truth, shares = problem
    assume(len(probs) > 1)
    stated = (1 - wrongness) * shares + wrongness * np.random.default_rng(seed).dirichlet(np.ones(len(shares)))
    additive, bga = (
        reshift.adjust(probs, stated, method=method, loss="brier", sample_weight=weights)
        for method in ("additive", "bga")
    )
    miss, error = np.linalg.norm([weights @ probs - shares, stated - shares], axis=1)
    assert brier(probs, truth, weights) - brier(additive, truth, weights) == pytest.approx(miss**2 - error**2, abs=1e-8)
    if additive.min() > 0:
        np.testing.assert_allclose(bga, additive, atol=1e-8)


def scored(toy, adjusters, chosen=SETTINGS):
    return score_sets(toy, make_sets(toy, chosen), chosen, adjusters).points


@pytest.mark.parametrize("shares", [(0.7, 0.3), (0.35, 0.3, 0.2, 0.15)])
def test_the_points_hold_the_two_sides_of_the_identity(shares):
    chosen = settings(filters={"min_shift": 0.001, "brier": [0.02, 2]})
    points = scored(dataset(shares=shares), ["additive"], chosen)
    assert len(points) > 50
    np.testing.assert_allclose(
        points["brier_before"] - points["brier"], points["miss"] ** 2 - points["error_distance"] ** 2, atol=1e-8
    )


def test_points_stored_without_the_miss_still_give_their_reductions(tmp_path):
    points = scored(dataset(), ["bga-brier", "bga-log", "ppa"])
    write_results(tmp_path / "points.parquet", points.drop(columns=["miss", "error_distance"]))
    stored = read_results(tmp_path / "points.parquet")
    pd.testing.assert_frame_equal(reductions(stored), reductions(points))


def test_harm_is_counted_on_each_side_of_the_line():
    cases = [("a", 0, 0, 0.1), ("a", 0.1, 0.1, 0.3), ("a", 0.1, 0.3, 0.3), ("b", 0.1, 0.05, 0.1), ("b", 0, 0.1, 0.1)]
    points = pd.DataFrame(cases, columns=["dataset", "miss", "error_distance", "brier"])
    points = points.assign(brier_before=0.2, adjuster="bga-brier", kept_brier=True)
    ignored = [points.assign(adjuster="ppa"), points.assign(kept_brier=False)]
    found = harm_by_miss(pd.concat([points, *ignored]), {"first": ["a"]}, 100, 0)
    sides = found[found["band"] != "band"]
    assert sides[["source", "band", "points", "harmed"]].to_numpy().tolist() == [
        ["all", "within", 3, 1],
        ["all", "beyond", 2, 1],
        ["first", "within", 2, 1],
        ["first", "beyond", 1, 1],
    ]
    assert found.query("band == 'band' and source == 'all'")["points"].sum() == 5


def test_the_sweep_equals_a_run_with_those_filters():
    toy = dataset(folds=1)
    swept = sweep(score_unfiltered(toy, SETTINGS), SETTINGS.filters, JUDGING)
    swept = swept[swept["claim"] == "I-brier"].set_index(["floor", "cap"])
    assert swept.index[swept["own_floor"] & swept["own_cap"]].tolist() == [(0.02, 0.5)]
    for floor, cap in ((0.02, 0.5), (0, 0.5), (0.02, NO_CAP), (0, 0.3)):
        chosen = settings(filters={"min_shift": floor, "brier": [0.02, cap]})
        direct = reductions(scored(toy, ["bga-brier"], chosen)).query("`judged by` == 'brier'")
        assert swept.loc[(floor, cap), "points"] == len(direct) > 0
        improved = (direct.query("error == 0.04")["bga-brier"] > 1e-6).mean()
        assert swept.loc[(floor, cap), "estimate"] == pytest.approx(improved)


@pytest.mark.parametrize("rows", [1200, 100])
def test_both_figures_show_their_numbers_even_if_no_set_is_kept(rows):
    toy = dataset(rows=rows)
    harm = harm_by_miss(scored(toy, ["bga-brier"]), {}, 100, 0)
    swept = sweep(score_unfiltered(toy, SETTINGS), SETTINGS.filters, JUDGING)
    figure, numbers = harm_against_ratio(by_source(harm))
    assert sum(bar.get_height() for bar in figure.axes[1].patches) == pytest.approx(int(rows > 200))
    assert numbers["points"].sum() == harm.query("band != 'band'")["points"].sum()
    figure = effects_by_filter(swept).figure
    figure.draw_without_rendering()
    by_floor = swept.query("claim == 'I-brier' and own_cap")["estimate"]
    np.testing.assert_array_equal(figure.axes[0].lines[1].get_ydata(), by_floor)


def test_the_authors_rows_with_and_without_their_constant_predictors(shared):
    rows = read_rows(shared / "heiser2019/final_results.csv.gz")
    assert len(constant_runs(rows[rows["old_shares"].map(len) > 1])) == 18
    sizes = judge_rows(rows, SETTINGS.analysis, 100, 0)[1].query("band != 'band'").groupby("source")["points"].sum()
    assert sizes.to_dict() == {"all": 8674, "all varying": 8674 - 2240, "sound": 4235, "sound varying": 4235 - 1396}
    # Where no probability meets the bound, their losses obey the identity with our two distances.
    points = as_points(rows, "sound").query("adjuster == 'bga-brier'")
    gap = points["brier_before"] - points["brier"] - points["miss"] ** 2 + points["error_distance"] ** 2
    assert (gap.abs() < 1e-4).mean() > 0.3
