from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

import reshift
from reshift.pipeline.folds.stored import Dataset, Fold
from reshift.studies.thesis.columns import IDENTITY, JUDGED_ADJUSTERS
from reshift.studies.thesis.counts import count, filtered
from reshift.studies.thesis.figures.theory import PATTERNS
from reshift.studies.thesis.preparation import DiscardedError, prepare, real_features
from reshift.studies.thesis.readings import COVARIATE_READINGS, score_readings, under_measure
from reshift.studies.thesis.scores import leaning, score_sets
from reshift.studies.thesis.sets import kept_by_either, make_sets, rebuild
from reshift.studies.thesis.shifts import Shifter
from reshift.studies.thesis.toy import PRINTED_LOSSES, table_3
from tests.support.data import dataset, settings

DEFAULT = settings()
TOY = dataset(shares=(0.4, 0.35, 0.25), rows=1600)


def prepared(counts, probs=None, chosen=DEFAULT):
    labels = np.repeat(np.arange(len(counts)), counts)
    probs = np.full((len(labels), len(counts)), 1 / len(counts)) if probs is None else np.array(probs, float)
    fold = Fold("m", "0", np.arange(len(labels)), probs)
    return prepare(
        Dataset("d", list("abcd")[: len(counts)], labels, None, [fold]), fold, chosen.predictions, chosen.shifts
    )


@pytest.mark.parametrize(
    ("counts", "majority"),
    [((3, 7), [0, 1]), ((5, 5), [1, 0]), ((5, 3, 2), [1, 1, 0]), ((2, 2, 6), [0, 0, 1]), ((4, 0, 6), [0, 1])],
)
def test_the_majority(counts, majority):
    assert prepared(counts).majority.tolist() == majority


def test_preparation():
    for arguments, reason in (
        (((1, 1), [[1, 0], [0, 1]]), "predictions are only 0 and 1"),
        (((2, 0),), "only one class has rows"),
        (((1, 0, 1), None, settings(predictions={"empty_class": "discard_fold"})), "a class has no rows"),
    ):
        with pytest.raises(DiscardedError, match=reason):
            prepared(*arguments)
    np.testing.assert_allclose(prepared((1, 1), [[1, 0], [0.4, 0.6]]).columns.T, [[0.99999, 1e-5], [0.4, 0.6]])
    columns = np.column_stack([np.arange(12) % 10, [*range(11), np.nan]])
    assert real_features(columns, DEFAULT.shifts).tolist() == [[value] for value in [*range(11), 5]]


def test_each_shift_does_what_the_protocol_says():
    fold = prepared((60, 30, 10))
    features = np.column_stack([np.arange(100) % 7, -np.arange(100.0)])

    def shifted(combination, **keys):
        return Shifter(fold, features, settings(shifts=keys).shifts, 0).shifted(combination, 0.3)

    assert np.bincount(shifted("prior") + 1).tolist() == [18, 42, 30, 10]
    concept = shifted("concept")
    assert (concept == 0).sum() == 42 and (concept[60:] == fold.labels[60:]).all() and set(concept[:60]) == {0, 1, 2}
    assert np.flatnonzero(shifted("covariate", covariate_end="rich") < 0).tolist() == list(range(30))
    assert np.flatnonzero(shifted("covariate") < 0).tolist() == list(range(70, 100))
    combined = shifted("covariate+prior+concept", covariate_end="rich")
    assert ((combined < 0).sum(), (combined == 0).sum()) == (30 + 9, 21 - 6)
    with pytest.raises(DiscardedError, match="no real-valued feature"):
        Shifter(fold, features[:, :0], DEFAULT.shifts, 0).shifted("covariate", 0.3)
    assert leaning(np.array([True, True, False])).tolist() == [1, 1, -2]


@pytest.mark.parametrize(
    ("keys", "share"), [({}, 1 / 2), ({"relabel": "uniform"}, 1 / 2), ({"relabel": "proportional"}, 3 / 4)]
)
def test_concept_shift_relabels_uniformly_unless_told_to_go_by_size(keys, share):
    fold = prepared((6000, 3000, 1000))
    moved = Shifter(fold, None, settings(shifts=keys).shifts, 0).shifted("concept", 0.5)[:6000]
    assert np.mean(moved[moved > 0] == 1) == pytest.approx(share, abs=0.03)


def test_by_default_shift_is_the_mean_of_the_squared_changes():
    sets = kept_by_either(make_sets(TOY, DEFAULT))
    shifted = next(rebuild(TOY, sets, DEFAULT))
    assert sets["shift_size"].iloc[0] == pytest.approx(((shifted.shares - shifted.fold.old_shares) ** 2).sum() / 3)


def test_by_default_the_feature_of_largest_signed_correlation_is_sorted_ascending():
    fold = prepared((60, 40))
    weakly_positive = np.arange(100.0) % 50 + 100 * (np.arange(100) < 10)
    features = np.column_stack([np.arange(100.0), weakly_positive])
    dropped = Shifter(fold, features, DEFAULT.shifts, 0).shifted("covariate", 0.1) < 0
    assert np.flatnonzero(dropped).tolist() == list(range(50, 60))


@pytest.mark.parametrize("floor", [1e-5, 1e-2])
def test_log_loss_raises_adjusted_probabilities_to_the_floor(floor):
    # With a tenth in the second class, BGA-Brier gives 0 to the first row, which is of that class, and 1/9 to the rest.
    second = np.append(0.01, np.full(9, 0.5))
    fold = Fold("m", "0", np.arange(10), np.column_stack([1 - second, second]))
    toy = Dataset("d", ["a", "b"], np.append(1, np.zeros(9, int)), np.empty((10, 0)), [fold])
    chosen = settings(
        shifts={"combinations": ["prior"], "rates": [0.01]},
        filters={"min_rows": 1, "min_shift": 0, "log_loss": [0.1, 9]},
        scores={"errors": [0], "log_floor": floor},
    )
    points = score_sets(toy, make_sets(toy, chosen), chosen, ["bga-brier"])[0]
    assert points["log_loss"].tolist() == pytest.approx([-(np.log(floor) + 9 * np.log(8 / 9)) / 10])


def test_points_match_the_library_and_counts_add_up():
    chosen = settings(scores={"errors": [0, 0.04, 0.2]})
    sets = make_sets(TOY, chosen)
    points, discarded, _ = score_sets(TOY, sets, chosen)
    kept = kept_by_either(sets)
    assert len(sets) == 56 and len(discarded) > 0 and len(points) / 3 + len(discarded) == 3 * len(kept)
    assert (kept["n"] >= 200).all() and (kept["shift_size"] >= 0.02).all()
    assert points.loc[points["kept_brier"], "brier_before"].between(0.02, 0.5).all()

    kept = kept[kept["shifts"] == "prior"]
    shifted = next(rebuild(TOY, kept, chosen))
    rows = points.merge(kept.iloc[:1][IDENTITY]).query("error == 0.04").set_index("adjuster")
    estimate = shifted.shares + np.array([0.04, 0.04, -0.08])
    ppa = {"method": "ppa", "source_prior": shifted.fold.old_shares}
    for name, options in {"bga-brier": {"loss": "brier"}, "bga-log": {"loss": "log"}, "ppa": ppa}.items():
        adjusted = reshift.adjust(shifted.columns.T, estimate, **options)
        assert rows.loc[name, "brier"] == pytest.approx(((adjusted - np.eye(3)[shifted.labels]) ** 2).sum(1).mean())
        assert name == "bga-brier" or rows.loc[name, "log_loss"] == pytest.approx(log_loss(shifted.labels, adjusted))

    for (_, unit), rows in count(sets, points, discarded).groupby(["experiment", "unit"]):
        assert rows["count"].iloc[0] == rows["count"].iloc[1:].sum() and (unit != "sets" or rows["count"].iloc[0] == 56)
    assert (filtered(sets).groupby(["experiment", "shifts", "rate"])["sets"].sum() == 2).all()
    exact = points.query("error == 0 and adjuster == 'bga-brier'")
    assert (exact["brier"] <= exact["brier_before"]).all()


def test_the_cvxpy_route_gives_the_same_points():
    sets = kept_by_either(make_sets(TOY, DEFAULT)).iloc[:2]
    newton, cvxpy = (
        score_sets(TOY, sets, settings(scores={"solver": name, "errors": [0, 0.02]}))[0] for name in ("newton", "cvxpy")
    )
    pd.testing.assert_frame_equal(newton, cvxpy, atol=1e-3)
    assert not newton.equals(cvxpy)


def test_a_set_depends_on_its_identity_and_the_seed_alone():
    every = make_sets(TOY, DEFAULT)
    few = make_sets(replace(TOY, folds=TOY.folds[1:]), settings(shifts={"rates": [0.7], "combinations": ["prior"]}))
    pd.testing.assert_frame_equal(few, every.merge(few[IDENTITY]))
    assert few["labels"][0] and not every.equals(make_sets(TOY, settings(seed=1)))


@pytest.mark.parametrize(
    ("measure", "scored"), [("sum", JUDGED_ADJUSTERS), ("mean", JUDGED_ADJUSTERS), ("mean", ["ppa"])]
)
def test_another_reading_equals_a_run_with_that_key(measure, scored):
    chosen = settings(filters={"shift_measure": measure})
    sets = make_sets(TOY, chosen)
    readings = score_readings(TOY, sets, score_sets(TOY, sets, chosen, scored)[0], chosen)
    for (name, (correlation, end)), other_measure in product(COVARIATE_READINGS.items(), ("sum", "mean")):
        other = settings(
            shifts={"correlation": correlation, "covariate_end": end}, filters={"shift_measure": other_measure}
        )
        own = under_measure(readings[readings["reading"] == name].drop(columns="reading"), other_measure, 0.02)
        direct = score_sets(TOY, make_sets(TOY, other), other, JUDGED_ADJUSTERS)[0]
        assert len(direct) > 0
        pd.testing.assert_frame_equal(
            *(each.sort_values([*IDENTITY, "error", "adjuster"], ignore_index=True) for each in (own, direct))
        )


def test_in_each_reading_the_sets_of_the_configured_one_stand_first():
    sets = make_sets(TOY, DEFAULT)
    readings = score_readings(TOY, sets, score_sets(TOY, sets, DEFAULT)[0], DEFAULT)
    runs = readings["reading"][readings["reading"] != readings["reading"].shift()]
    assert runs.tolist() == list(COVARIATE_READINGS)
    for name, rows in readings.groupby("reading"):
        own = rows["shifts"].str.contains("covariate") & (name != "signed poor")
        assert own.is_monotonic_increasing and rows.loc[~own, "fold"].is_monotonic_increasing


def test_table_3_is_as_printed():
    table = table_3().set_index("row")
    assert table.loc["expected half Brier", list(PRINTED_LOSSES)].to_dict() == pytest.approx(PRINTED_LOSSES, abs=5e-5)
    assert table["C"].iloc[:8].tolist() == [0.2, 0.2, 0.4, 0.4, 0.65, 0.65, 0.65, 0.85]


def test_the_patterns_have_the_shares_of_their_captions():
    shares = [draw(np.random.default_rng(0))[1].mean() for draw in PATTERNS.values()]
    assert shares == pytest.approx([0.5, 0.15, 0.15, 0.6, 0.15, 0.5, 0.15], abs=0.012)
