import json
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from reshift.api.diagnosing import diagnose
from reshift.core.errors import InputError
from tests.support.worlds import World


def diagnosed(valid, target, features=lambda drawn: drawn.features):
    given = {} if features is None else {"valid_features": features(valid), "target_features": features(target)}
    return diagnose(valid.probs, valid.labels, target.probs, **given)


def verdicts(trials, shares=None, move=0.0, rows=(900, 900), features=lambda drawn: drawn.features, **world):
    worlds = (World(seed, **world) for seed in range(trials))
    return Counter(diagnosed(w.draw(rows[0]), w.draw(rows[1], shares, move), features).verdict for w in worlds)


@pytest.mark.parametrize(
    ("shares", "move", "verdict"),
    [
        ([1, 1, 1], 0, "no shift"),
        ([6, 1, 1], 0, "prior shift"),
        ([1, 1, 1], 0.6, "other shift"),
        ([6, 1, 1], 0.6, "other shift"),
    ],
)
def test_each_kind_of_shift_is_named(shares, move, verdict):
    assert verdicts(60, shares, move)[verdict] >= 54


@pytest.mark.parametrize(
    ("shares", "setting"),
    [
        ([1, 1, 0], {}),
        ([6, 1, 1], {"distance": 0.2}),
        ([1, 2, 6], {"rows": (90, 3000)}),
        ([6, 1, 1], {"rows": (3000, 40)}),
        ([6, 1, 1], {"rows": (200, 200), "features": lambda drawn: np.exp(3 * drawn.features)}),
        ([6, 1, 1], {"features": lambda drawn: (4 * drawn.features).round().astype(int).astype(str) + "x"}),
    ],
    ids=[
        "a class vanishes",
        "a weak model",
        "few validation rows",
        "few target rows",
        "heavy tails",
        "sparse categories",
    ],
)
def test_prior_shift_is_seldom_called_other_shift(shares, setting):
    assert verdicts(60, shares, **setting)["other shift"] <= 4


def test_scores_can_reject_prior_shift_but_never_confirm_it():
    found = verdicts(40, [6, 1, 1], features=None)
    assert found["cannot tell"] >= 36 and not found["prior shift"]
    world = World(0)
    valid, target = world.draw(900), world.draw(900)
    blurred = diagnosed(valid, target._replace(probs=(target.probs + 1 / 3) / 2), None)
    assert (blurred.verdict, blurred.evidence) == ("other shift", ())


def test_features_that_never_vary_confirm_nothing():
    assert verdicts(1, [6, 1, 1], features=lambda drawn: np.ones(len(drawn.labels))) == {"cannot tell": 1}


def test_a_few_rows_confirm_nothing():
    world = World(0)
    for rows in (1, 2, 20):
        found = diagnosed(world.draw(900), world.draw(rows))
        assert found.verdict == "cannot tell" and "too few rows" in found.reason


@pytest.mark.parametrize("scores", [lambda probs: np.full_like(probs, 1 / 3), lambda probs: np.eye(3)[probs.argmax(1)]])
def test_constant_and_one_hot_scores(scores):
    world = World(1)
    valid, target = (each._replace(probs=scores(each.probs)) for each in (world.draw(900), world.draw(900, [6, 1, 1])))
    assert diagnosed(valid, target).verdict == "prior shift"


def test_one_feature_among_hundreds_is_found():
    world = World(0, features=400)
    valid = world.draw(600)
    assert diagnosed(valid, world.draw(600, [6, 1, 1])).verdict == "prior shift"
    assert [each.feature for each in diagnosed(valid, world.draw(600, [6, 1, 1], 0.7)).evidence] == ["column 0"]


def test_hundreds_of_classes():
    world = World(0, classes=200, features=20, distance=5)
    valid, shares = world.draw(4000), np.arange(200) ** 2
    assert diagnosed(valid, world.draw(4000, shares)).verdict == "prior shift"
    assert diagnosed(valid, world.draw(4000, shares, 1.0)).verdict == "other shift"


def test_a_rare_class_that_grows_is_seen_in_all_the_rows(monkeypatch):
    monkeypatch.setattr("reshift.core.diagnose.comparing.MAX_CELLS", 1)
    world = World(0, classes=2, distance=6)
    assert diagnosed(world.draw(200_000, [999, 1]), world.draw(200_000, [998, 2])).verdict == "prior shift"


def frames(change):
    world, rng = World(3), np.random.default_rng(0)
    drawn = world.draw(2000), world.draw(2000, [5, 1, 2])
    valid, target = (
        pd.DataFrame(each.features, columns=list("abcd")).assign(
            age=rng.normal(40, 10, 2000), shop=rng.choice(["north", "south"], 2000)
        )
        for each in drawn
    )
    return drawn, valid, change(target)


def with_features(drawn, valid, target):
    return diagnose(drawn[0].probs, drawn[0].labels, drawn[1].probs, valid_features=valid, target_features=target)


@pytest.mark.parametrize(
    ("change", "feature", "aspect", "expected", "observed"),
    [
        (lambda rows: rows.assign(age=rows["age"] + 5), "age", "mean", 40, 45),
        (lambda rows: rows.assign(age=2 * rows["age"] - 40), "age", "spread", 8, 16),
        (lambda rows: rows.assign(age=rows["age"].mask(rows.index < 400)), "age", "gaps", 0, 0.2),
        (lambda rows: rows.assign(shop=rows["shop"].mask(rows.index < 400, "web")), "shop", "category", 0, 0.2),
    ],
)
def test_the_evidence_is_in_the_features_own_units(change, feature, aspect, expected, observed):
    found = with_features(*frames(change))
    (evidence,) = found.evidence
    assert (found.verdict, evidence.feature, evidence.aspect) == ("other shift", feature, aspect)
    assert (evidence.expected, evidence.observed) == pytest.approx((expected, observed), rel=0.07)
    assert repr(feature) in found.reason and str(evidence) in str(found)
    assert json.loads(json.dumps(found.as_dict(), allow_nan=False))["evidence"][0]["feature"] == feature


@pytest.mark.parametrize(
    "form",
    [
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda frame: frame.to_dict("list"),
        lambda frame: frame.to_numpy(),
        lambda frame: frame.to_numpy().tolist(),
        lambda frame: frame.to_numpy().astype(str),
        lambda frame: frame.astype({"shop": "category", "age": "Float64"}),
    ],
)
def test_every_container_gives_the_same_answer(form):
    drawn, valid, target = frames(lambda rows: rows)
    valid, target = (
        each.assign(age=each["age"].mask(each.index % 9 == 0), shop=each["shop"].mask(each.index % 7 == 0))
        for each in (valid, target)
    )
    reference, found = with_features(drawn, valid, target), with_features(drawn, form(valid), form(target))
    assert (found.verdict, found.features_tested) == ("prior shift", 6)
    assert found.p_prior_shift == pytest.approx(reference.p_prior_shift)


def test_binned_numbers_are_categories():
    drawn, *tables = frames(lambda rows: rows.assign(age=rows["age"] + 5))
    (evidence,) = with_features(drawn, *(pd.cut(each["age"], [-99, 40, 199]) for each in tables)).evidence
    assert evidence.category in ("(-99, 40]", "(40, 199]")


def test_columns_are_matched_by_name_and_embeddings_are_spread():
    drawn, valid, target = frames(lambda rows: rows)
    reference = with_features(drawn, valid, target).p_prior_shift
    assert with_features(drawn, valid, target.iloc[:, ::-1].rename(columns=str.upper)).p_prior_shift == reference
    plain = with_features(drawn, *(each.features for each in drawn)).p_prior_shift
    for form in (
        lambda points: pd.DataFrame({"text": list(points)}),
        lambda points: {"text": points},
        sparse.csr_array,
    ):
        assert with_features(drawn, *(form(each.features) for each in drawn)).p_prior_shift == pytest.approx(plain)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: None, "must be given together"),
        (lambda rows: rows[:5], "target_features has 5 rows, and its predictions have 2,000"),
        (lambda rows: rows.drop(columns="age"), "only one has 'age'"),
        (lambda rows: rows.to_numpy()[:, :2], "has 6 columns, and target_features has 2"),
        (lambda rows: rows.rename(columns={"a": "b"}), "'b' appears twice"),
        (lambda rows: rows.assign(age=["forty", *rows["age"][1:]]), "'age' holds numbers, but also 'forty'"),
        (lambda rows: rows.assign(age=[[1.0], *[[1.0, 2.0]] * 1999]), "lists of numbers of one length"),
        (lambda rows: "age", "must be a table"),
    ],
)
def test_malformed_features_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        with_features(*frames(change))


def test_logits_and_class_names():
    world = World(0)
    valid, target = world.draw(900), world.draw(900, [6, 1, 1])
    before, after = (pd.DataFrame(np.log(each.probs) + 3, columns=list("xyz")) for each in (valid, target))
    found = diagnose(before, np.array(list("xyz"))[valid.labels], after[list("zxy")], logits=True)
    assert found.p_prior_shift == pytest.approx(diagnosed(valid, target, None).p_prior_shift)
