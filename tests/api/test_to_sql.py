"""From a fit to its query, through the public door."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import reshift
from reshift import Adjuster, InputError, Recalibrator
from tests.support.sql import ENGINES, by_groups, in_sqlite

RANDOM = np.random.default_rng(0)
PROBS = pd.DataFrame(RANDOM.dirichlet([2, 2, 2], 300), columns=["cat", "dog", "fox"])
LABELS = [RANDOM.choice(PROBS.columns, p=row) for row in PROBS.to_numpy()]
GROUPS = pd.DataFrame({"state": RANDOM.choice(["TX", "NY"], 300), "month": RANDOM.integers(1, 3, 300)})
SHARES = [0.5, 0.3, 0.2]


def added(fitted, table, engine="sqlite", **names):
    given = pa.Table.from_pandas(table.assign(id=range(len(table))), preserve_index=False)
    columns, rows = ENGINES[engine](fitted.to_sql(engine, "t", **names), "t", given)
    return pd.DataFrame(rows, columns=columns).sort_values("id").iloc[:, given.num_columns :]


def agrees(found, expected):
    return np.allclose(np.asarray(found, float).ravel(), np.asarray(expected).ravel(), rtol=0, atol=1e-9)


@pytest.mark.xdist_group("sql")
@pytest.mark.parametrize("engine", ENGINES)
def test_each_kind_of_fit(engine):
    estimate = reshift.estimate_prior(PROBS, LABELS, PROBS[:200], diagnose=False)
    rows = pd.DataFrame([[0, 0.4, 0.6], *PROBS.to_numpy()[:20]], columns=PROBS.columns)
    for fitted in (
        Adjuster(SHARES, loss="log").fit(PROBS),
        Adjuster([0.7, 0.3, 0], loss="log").fit(PROBS),
        Adjuster(SHARES, method="ppa", source_prior=[1, 1, 1]).fit(PROBS),
        Adjuster(estimate.prior, loss="log", calibrator=estimate.calibrator).fit(PROBS),
        Recalibrator().fit(PROBS, LABELS),
    ):
        found = added(fitted, rows, engine)
        assert list(found) == ["adjusted_cat", "adjusted_dog", "adjusted_fox"]
        assert agrees(found, fitted.transform(rows))


@pytest.mark.parametrize("logits", [False, True])
def test_a_saved_recalibration_with_a_curve(logits, tmp_path):
    random = np.random.default_rng(0)
    votes = pd.DataFrame(random.dirichlet([0.5] * 3, 1000), columns=PROBS.columns)
    truth = (votes + 0.3) ** 3
    labels = [random.choice(PROBS.columns, p=row / row.sum()) for row in truth.to_numpy()]
    given = np.log(votes) if logits else votes
    fitted = Recalibrator(logits=logits).fit(given, labels)
    fitted.save(tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_text())["steps"][0]["bend"]
    assert agrees(added(reshift.load(tmp_path / "model.json"), given), fitted.transform(given))


@pytest.mark.parametrize("unknown", ["error", "keep", "overall"])
def test_a_new_segment_among_overlapping_groups(unknown):
    prior = [{"TX": 0.4, "NY": 0.4}, {1: {1: (0.42, 0.5), 0: None}, 2: {1: (0.3, 0.5), 0: None}}]
    fitted = Adjuster(prior, loss="brier").fit(PROBS["cat"], by=[GROUPS["state"], GROUPS["month"]])
    later = GROUPS.assign(state=["CA", *GROUPS["state"][1:]])
    expected = fitted.transform(PROBS["cat"], by=later, unknown="keep" if unknown == "error" else unknown)
    renamed = PROBS.join(later.set_axis(["s", "m"], axis=1))
    for table, by in [(PROBS.join(later), None), (PROBS.join(later), ["month", "state"]), (renamed, ["s", "m"])]:
        found = added(fitted, table, columns="cat", by=by, unknown=unknown)["adjusted_cat"]
        assert agrees(found[1:], expected[1:])
        assert np.isnan(found[0]) if unknown == "error" else agrees(found[0], expected[0])


def test_crossed_groups():
    prior = {(state, month): 0.1 * month + len(state + "!" * (state == "TX")) / 10 for state, month in GROUPS.values}
    fitted = Adjuster(prior, loss="log").fit(PROBS["cat"], by=GROUPS)
    expected, renamed = fitted.transform(PROBS["cat"], by=GROUPS), GROUPS.set_axis(["s", "m"], axis=1)
    for groups, by in [(GROUPS, None), (GROUPS, ["month", "state"]), (renamed, ["s", "m"]), (renamed, "s,m")]:
        assert agrees(added(fitted, PROBS.join(groups), columns="cat", by=by), expected)


def test_a_crossed_column_that_kept_its_name_keeps_its_place():
    groups = pd.DataFrame({"home": GROUPS["month"], "work": 1 + (GROUPS["state"] == "TX")})
    fitted = Adjuster({(1, 1): 0.1, (1, 2): 0.2, (2, 1): 0.5, (2, 2): 0.6}).fit(PROBS["cat"], by=groups)
    later = groups.rename(columns={"home": "lives"})[["work", "lives"]]
    found = added(fitted, PROBS.join(later), columns="cat", by=list(later))
    assert agrees(found, fitted.transform(PROBS["cat"], by=later))


@pytest.mark.parametrize("engine", ["duckdb", "sqlite"])
def test_a_saved_crossed_group_with_a_blank_part_is_found(engine):
    each = by_groups(["b × ", " × 3", "b × 3"], s=[], m=[])
    table = pa.table({"b": [0.5] * 4, "s": ["b", " ", "b", "c"], "m": ["", "3", "3", ""], "id": range(4)})
    rows = sorted(ENGINES[engine](each.sql(engine), each.name, table)[1], key=lambda row: row[-2])
    expected = [1 / (1 + np.exp(-0.1 - place / 3)) for place in range(3)] + [None]
    assert [row[-1] for row in rows] == pytest.approx(expected)


def test_columns_go_by_name_and_else_by_position():
    fitted = Adjuster(SHARES, loss="log").fit(PROBS)
    for table, columns in [
        (PROBS.add_prefix("p_"), ["p_fox", "p_cat", "p_dog"]),
        (PROBS.set_axis(list("xyz"), axis=1), list("xyz")),
        (PROBS.set_axis(list("xyz"), axis=1), {"fox": "z", "cat": "x", "dog": "y"}),
    ]:
        assert agrees(added(fitted, table, columns=columns), fitted.transform(PROBS))


def test_one_column_may_be_either_class():
    both = pd.DataFrame({"no": 1 - PROBS["cat"], "yes": PROBS["cat"]})
    fitted = Adjuster([0.2, 0.8], loss="log").fit(both)
    table, expected = both.assign(score=both["yes"], other=both["no"]), fitted.transform(both)
    for columns, name in [("no", "no"), ("yes", "yes"), ("score", "yes"), ({"no": "other"}, "no")]:
        assert agrees(added(fitted, table, columns=columns), expected[name])


def test_a_schema_is_named_apart_from_the_table():
    fitted, table = Adjuster(SHARES, loss="log").fit(PROBS), pa.Table.from_pandas(PROBS)
    assert len(in_sqlite(fitted.to_sql("sqlite", "a.b", schema="main"), "a.b", table)[1]) == 300
    with pytest.raises(InputError, match="--schema"):
        fitted.to_sql("SQLite", "main.t")


def test_the_query_reads_the_columns_that_were_fitted_on(tmp_path):
    table = PROBS.add_prefix(".pred_")
    Adjuster(SHARES, classes=["fox", "cat", "dog"]).fit(table).save(tmp_path / "model.json")
    fitted = reshift.load(tmp_path / "model.json")
    for columns in (None, list(table)):
        found = added(fitted, table, columns=columns)
        assert agrees(found[[f"adjusted_{name}" for name in table]], fitted.transform(table))


@pytest.mark.parametrize("classes", [None, ["other", "cat"], ["cat", "other"]])
def test_the_query_reads_the_series_that_was_fitted_on(classes):
    fitted = Adjuster([0.2, 0.8], classes=classes).fit(PROBS["cat"])
    assert agrees(added(fitted, PROBS)["adjusted_cat"], fitted.transform(PROBS["cat"]))


@pytest.mark.xdist_group("sql")
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("values", [[0, -1e-20, -0.5, -900], [0, 1e-20, 0.5, 1]], ids=["logarithms", "probabilities"])
def test_a_column_named_for_log_probabilities_is_read_as_python_reads_it(values, engine):
    table = pd.DataFrame({"log_prob": values})
    fitted = Recalibrator().fit(pd.Series(PROBS["cat"] ** 8, name="log_prob"), [each == "cat" for each in LABELS])
    assert agrees(added(fitted, table, engine), fitted.transform(table["log_prob"]))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"dialect": "oracle"}, "choose from bigquery"),
        ({"table": ""}, "table takes names"),
        ({"columns": "cat"}, "one column for each"),
        ({"columns": ["x", "x", "y"]}, "one column for each"),
        ({"columns": ["dog", "x", "y"]}, "not in the order"),
        ({"columns": {"cat": "x", "dog": "y", "owl": "z"}}, "'owl'"),
        ({"by": "state"}, "has none"),
        ({"unknown": "drop"}, "choose from error"),
    ],
)
def test_bad_names(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Adjuster(SHARES, loss="log").fit(PROBS).to_sql(**{"dialect": "duckdb", "table": "t"} | arguments)


def test_what_is_missing_is_named(monkeypatch):
    with pytest.raises(InputError, match="not fitted"):
        Adjuster(SHARES).to_sql("duckdb", "t")
    fitted = Adjuster(SHARES, loss="log").fit(PROBS.to_numpy())
    with pytest.raises(InputError, match="--columns"):
        fitted.to_sql("duckdb", "t")
    monkeypatch.setattr("reshift.api.exporting.find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"reshift\[sql\]"):
        fitted.to_sql("duckdb", "t")
