from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

import reshift
from reshift.storage.folds import Dataset, Fold
from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.counts import count
from reshift.studies.thesis.patterns import PATTERNS
from reshift.studies.thesis.preparation import prepare, real_features
from reshift.studies.thesis.readings import other_readings, score_readings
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
    assert prepared((1, 1), [[1, 0], [0, 1]]) == "predictions are only 0 and 1"
    assert prepared((2, 0)) == "only one class has rows"
    assert prepared((1, 0, 1), chosen=settings(predictions={"empty_class": "discard_fold"})) == "a class has no rows"
    np.testing.assert_allclose(prepared((1, 1), [[1, 0], [0.4, 0.6]]).probs.T, [[0.99999, 1e-5], [0.4, 0.6]])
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
    assert np.flatnonzero(shifted("covariate") < 0).tolist() == list(range(30))
    assert np.flatnonzero(shifted("covariate", covariate_end="poor") < 0).tolist() == list(range(70, 100))
    combined = shifted("covariate+prior+concept")
    assert ((combined < 0).sum(), (combined == 0).sum()) == (30 + 9, 21 - 6)
    assert Shifter(fold, features[:, :0], DEFAULT.shifts, 0).shifted("covariate", 0.3) == "no real-valued feature"
    assert leaning(np.array([True, True, False])).tolist() == [1, 1, -2]


def test_points_match_the_library_and_counts_add_up():
    chosen = settings(scores={"errors": [0, 0.04, 0.2]})
    sets = make_sets(TOY, chosen)
    points, discarded = score_sets(TOY, sets, chosen)
    kept = kept_by_either(sets)
    assert len(sets) == 56 and len(discarded) > 0 and len(points) / 3 + len(discarded) == 3 * len(kept)
    assert (kept["n"] >= 200).all() and (kept["shift_size"] >= 0.02).all()
    assert points.loc[points["kept_brier"], "brier_before"].between(0.02, 0.5).all()

    shifted = next(rebuild(TOY, kept, chosen))
    rows = points.merge(kept.iloc[:1][IDENTITY]).query("error == 0.04").set_index("adjuster")
    estimate = shifted.shares + np.array([0.04, 0.04, -0.08])
    for name, options in {"bga-brier": {}, "bga-log": {"loss": "log"}, "ppa": {"method": "ppa"}}.items():
        adjusted = reshift.adjust(shifted.probs.T, estimate, source_prior=shifted.fold.old_shares, **options)
        assert rows.loc[name, "brier"] == pytest.approx(((adjusted - np.eye(3)[shifted.labels]) ** 2).sum(1).mean())
        assert name == "bga-brier" or rows.loc[name, "log_loss"] == pytest.approx(log_loss(shifted.labels, adjusted))

    for (_, unit), rows in count(sets, points, discarded).groupby(["experiment", "unit"]):
        assert rows["count"].iloc[0] == rows["count"].iloc[1:].sum() and (unit != "sets" or rows["count"].iloc[0] == 56)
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


@pytest.mark.parametrize("measure", ["sum", "mean"])
def test_another_reading_equals_a_run_with_that_key(measure):
    chosen = settings(filters={"shift_measure": measure})
    sets = make_sets(TOY, chosen)
    readings = score_readings(TOY, sets, score_sets(TOY, sets, chosen)[0], chosen)
    for name, other in other_readings(chosen):
        own, direct = (
            readings[readings["reading"] == name].drop(columns="reading"),
            score_sets(TOY, make_sets(TOY, other), other)[0],
        )
        pd.testing.assert_frame_equal(
            *(each.sort_values([*IDENTITY, "error", "adjuster"], ignore_index=True) for each in (own, direct))
        )


def test_table_3_is_as_printed():
    table = table_3().set_index("row")
    assert table.loc["expected half Brier", list(PRINTED_LOSSES)].to_dict() == pytest.approx(PRINTED_LOSSES, abs=5e-5)
    assert table["C"].iloc[:8].tolist() == [0.2, 0.2, 0.4, 0.4, 0.65, 0.65, 0.65, 0.85]


def test_the_patterns_have_the_shares_of_their_captions():
    shares = [draw(np.random.default_rng(0))[1].mean() for draw in PATTERNS.values()]
    assert shares == pytest.approx([0.5, 0.15, 0.15, 0.6, 0.15, 0.5, 0.15], abs=0.012)
