"""Users' own adjusters, shifts, learners and estimators."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reshift.core.errors import InputError
from reshift.pipeline.folds.cross_validation import RawDataset, cross_validate
from reshift.pipeline.methods.entrants import entrant
from reshift.pipeline.methods.entries import Entry, entries_of
from reshift.studies.label_shift.data.stored import Pools
from reshift.studies.label_shift.trials import run_trials
from reshift.studies.thesis.counts import filtered, shortfalls
from reshift.studies.thesis.leaderboard import Standings
from reshift.studies.thesis.robustness.experiments import estimated_shares
from reshift.studies.thesis.scores import score_sets
from reshift.studies.thesis.sets import kept_by_either, make_sets, rebuild
from tests.support.data import ROOT, classifier_output, dataset, settings, stressing

DEFAULT = settings()
TOY = dataset(rows=2400)
SETS = make_sets(TOY, DEFAULT)
EXAMPLE = ROOT / "examples" / "my.py"


@pytest.fixture
def own(tmp_path):
    def write(body, arguments="probs, prior, source_prior"):
        (tmp_path / "my.py").write_text(f"import numpy as np\ndef mine({arguments}):\n    {body}\n")
        return f"{tmp_path / 'my.py'}:mine"

    return write


def test_an_own_ppa_scores_as_ppa_even_if_it_works_in_place(own):
    entry = own("probs *= prior / source_prior; source_prior[:] = 0; return probs / probs.sum(1, keepdims=True)")
    points = score_sets(TOY, SETS, DEFAULT, [entry, "ppa"])[0]
    mine, ppa = (points[points["adjuster"] == key] for key in ("mine", "ppa"))
    assert len(mine) > 50 and (points["failure"] == "").all()
    np.testing.assert_allclose(mine[["brier", "log_loss"]], ppa[["brier", "log_loss"]])


def test_each_combination_of_settings_is_an_entrant_that_gets_them(own):
    body = "adjusted = probs * (prior / source_prior) ** (a * b); return adjusted / adjusted.sum(1, keepdims=True)"
    # As text, which is how --config gives them.
    sweep = {"use": own(body, "probs, prior, source_prior, a, b"), "with": {"a": ["0", "5e-1"], "b": 2}}
    scored = score_sets(TOY, SETS, DEFAULT, entries_of([sweep, "ppa"]))
    losses = {key: rows["brier"].to_numpy() for key, rows in scored.points.groupby("adjuster", sort=False)}
    assert list(losses) == scored.times["adjuster"].tolist() == ["mine(a=0, b=2)", "mine(a=0.5, b=2)", "ppa"]
    np.testing.assert_allclose(losses["mine(a=0.5, b=2)"], losses["ppa"])
    np.testing.assert_allclose(losses["mine(a=0, b=2)"], scored.points["brier_before"][::3])
    assert (scored.times["seconds"] > 0).all() and set(scored.times["points"]) == {len(losses["ppa"])}
    with pytest.raises(InputError, match="unexpected keyword argument 'c'"):
        entrant(Entry(sweep["use"], {"a": 1, "b": 1, "c": 1}))


def test_a_method_of_the_library_takes_its_tolerance():
    entries = entries_of(["bga-log", "safe-bga-log", {"use": "bga-log", "with": {"tolerance": [0, 0.04]}}])
    points = score_sets(TOY, SETS, DEFAULT, entries).points
    plain, safe, none, some = points["log_loss"].to_numpy().reshape(-1, 4).T
    assert points["adjuster"][3] == "bga-log(tolerance=0.04)" and np.abs(plain - safe).max() > 0.001
    np.testing.assert_allclose([none, some], [plain, safe], rtol=1e-6)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return 1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("return probs * 1j", "its result"),
        ("return None", "shape ()"),
        ("return probs.T", "has the shape (2,"),
        ("return probs * np.nan", "nan"),
        ("return probs * 100", "not a probability"),
        ("return probs * 1.001", "sums to 1.001"),
        ("return probs + [2, -2]", "not a probability"),
    ],
)
def test_a_failure_is_recorded_for_its_point_alone(own, body, reason):
    entry = own(f"if prior[0] < 0.4: return probs\n    {body}")
    points = score_sets(TOY, SETS, DEFAULT, ["bga-brier", "bga-log", "ppa", entry])[0]
    failed = points[points["failure"] != ""]
    assert set(failed["adjuster"]) == {"mine"} and 0 < len(failed) < len(points) / 4
    assert reason in failed["failure"].iloc[0] and (points["brier"].isna() == (points["failure"] != "")).all()
    assert any(line.startswith(f"mine failed at {len(failed)} of") for line in shortfalls(filtered(SETS), points))
    board = Standings(points, 100, 0).leaderboard().query("loss == 'brier' and shifts == 'all' and error == 'all'")
    assert board.set_index("adjuster").loc["mine", "failed"] == failed["kept_brier"].sum()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("def mien(probs, prior, source_prior): ...", "did you mean 'mien'"),
        ("def mine(probs, prior): ...", r"must take \(probs, prior, source_prior\)"),
        ("\nimport absent_package", r"my\.py, line 2: ModuleNotFoundError"),
        ("def mine(:", "SyntaxError"),
    ],
)
def test_a_slip_in_the_file_is_named(tmp_path, text, message):
    (tmp_path / "my.py").write_text(text)
    with pytest.raises(InputError, match=message):
        entrant(f"{tmp_path / 'my.py'}:mine")


def test_a_method_that_calibrates_first_gets_another_fold_of_its_model(own):
    # It answers with what it was given: the first class's share among the held-out labels.
    body = "share = np.mean(valid_labels == 0); return np.tile([share, 1 - share], (len(probs), 1))"
    entry = own(body, "probs, prior, source_prior, valid_probs, valid_labels")
    sets = kept_by_either(SETS).query("shifts == 'prior'")
    points = score_sets(TOY, sets, DEFAULT, [entry]).points.query("error == 0")
    assert set(points["fold"]) == {"0", "1"}
    for point, shifted in zip(points.itertuples(), rebuild(TOY, sets, DEFAULT), strict=True):
        share = np.mean(TOY.labels[TOY.folds[1 - int(point.fold)].rows] == 0)
        assert point.log_loss == pytest.approx(-shifted.shares @ np.log([share, 1 - share]))
    alone = replace(TOY, folds=TOY.folds[:1])
    failures = score_sets(alone, SETS[SETS["fold"] == "0"], DEFAULT, [entry]).points["failure"]
    assert len(failures) and failures.str.contains("no other fold").all()


def test_a_method_that_asks_for_held_out_rows_runs_on_estimated_shares():
    entry = f"{EXAMPLE}:match_mean"
    rows = estimated_shares(TOY, SETS, stressing(DEFAULT), [Entry(entry)])
    assert set(rows["adjuster"]) == {"match_mean"} and (rows["failure"] == "").all()
    assert rows.query("estimator == 'true shares'")["reduction"].mean() > 0


def test_an_own_shift_combines_with_the_others(own):
    chosen = settings(shifts={"combinations": [f"{EXAMPLE}:thin_first", "concept+thin_first"], "rates": [0.7]})
    sets = make_sets(TOY, chosen)
    alone = kept_by_either(sets[sets["shifts"] == "thin_first"])
    assert set(sets["shifts"]) == {"thin_first", "concept+thin_first"} and len(alone) == 2
    assert alone["n"].tolist() == pytest.approx([1200 * (1 - 0.7 * 0.7)] * 2, rel=0.08)
    broken = settings(shifts={"combinations": [own("return labels + 5", "labels, features, rate, rng")]})
    assert list(shortfalls(filtered(make_sets(TOY, broken)), pd.DataFrame(columns=["adjuster", "failure"]))) == [
        "mine shift yields no sets; the commonest reason: mine did not return a class, or −1, for each row"
    ]


def test_an_own_learner_that_fails_costs_only_its_folds(own, caplog):
    raw = RawDataset("toy", pd.DataFrame(TOY.features), pd.Series(TOY.labels))
    chosen = settings(corpus={"learners": [f"{EXAMPLE}:stump", own("return 1", "seed")], "folds": 2})
    assert [fold.model for fold in cross_validate(raw, chosen.corpus, 0).folds] == ["stump"] * 2
    assert "mine must return a classifier" in caplog.text


def test_an_own_estimator_enters_the_trials(own):
    probs, labels = classifier_output(np.random.default_rng(0), [0.5, 0.5], 600, 1.5)
    broken = own("return [2, 3, 4]", "valid_probs, valid_labels, target_probs")
    keys = {"estimators": ["em", f"{EXAMPLE}:mean_prediction", broken], "calibrations": ["none"], "repeats": 3}
    pools, study = Pools(np.log(probs)[None], labels), settings(label_shift=keys).label_shift
    trials = run_trials(pools, study, "d", 0, [300], {"tweak-one": [0.9]}).groupby("estimator")
    errors = trials["mse"].median()
    assert errors["em"] < errors["mean_prediction"] < 0.64 and "2 classes" in trials["failure"].first()["mine"]
