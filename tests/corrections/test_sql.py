"""Exported SQL against Python."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import sqlglot

from reshift import InputError
from reshift.core.correct.bend import Bend, Term
from reshift.core.correct.correction import Correction
from reshift.core.correct.rescaling import Rescaling
from reshift.corrections.sql.dialects import DIALECTS
from reshift.corrections.sql.steps import MAX_CLASSES
from tests.support.sql import ENGINES, ONE, THREE, Case, by_groups, case, cases, in_duckdb, projection

CASES = cases()


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", CASES)
def test_a_database_agrees_with_python(name, engine):
    each = CASES[name]
    each.check(*ENGINES[engine](each.sql(engine), each.name, each.table))


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake"])
@pytest.mark.parametrize("name", ["both steps, overall", "codes", "odd names, no dot"])
def test_a_warehouses_query_means_the_same_once_translated(name, dialect):
    each = CASES[name]
    (query,) = sqlglot.parse(each.sql(dialect), read=dialect)
    each.check(*in_duckdb(query.sql("duckdb"), each.name, each.table))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_names_stay_text_in_every_dialect(dialect):
    each = CASES["odd names, no dot" if dialect == "bigquery" else "odd names"]
    (query,) = sqlglot.parse(each.sql(dialect), read=dialect)
    assert isinstance(query, sqlglot.exp.Select)
    names = {name.name for name in query.find_all(sqlglot.exp.Identifier) if name.quoted}
    assert {*each.columns, *each.groups, *(f"adjusted_{name}" for name in each.columns)} <= names
    assert "~x'); DROP TABLE t; --" in {text.name for text in query.find_all(sqlglot.exp.Literal)}


def test_spark_finds_no_variable_to_replace():
    assert "${" not in CASES["odd names"].sql("spark")
    with pytest.raises(InputError, match="cannot be the name"):
        replace(CASES["log"], name="${env:HOME}").sql("spark")


def test_bigquery_gets_no_column_that_it_would_read_as_a_path():
    with pytest.raises(InputError, match="reads a dot as a path"):
        CASES["odd names"].sql("bigquery")


def wide(classes, groups):
    random = np.random.default_rng(0)
    table = dict(enumerate(random.normal(size=(groups, classes)).tolist()))
    bend = Bend(np.ones(classes), tuple(Term(power, random.normal(size=classes)) for power in (1, 0.5)))
    steps = (Rescaling(0.9, random.normal(size=classes), 1e-6, bend=bend), projection("log", ("g", table)))
    correction = Correction(steps, [f"c{place}" for place in range(classes)], unknown="keep")
    return Case(correction, random.dirichlet(np.ones(classes), 2).tolist(), {"g": [0, groups - 1, groups]})


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("size", [(MAX_CLASSES, 3), (2, 3_000)])
def test_many_classes_or_groups(size, engine):
    each = wide(*size)
    each.check(*ENGINES[engine](each.sql(engine), each.name, each.table))


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "sqlite"])
def test_the_query_grows_no_faster_than_the_correction(dialect):
    for small, large in [((25, 2), (100, 2)), ((2, 250), (2, 1000))]:
        assert len(wide(*large).sql(dialect)) < 4.2 * len(wide(*small).sql(dialect))


def test_sqlite_takes_views_text_cells_and_a_collation():
    each = by_groups(["a", "A"], g=["a"])
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(
            "CREATE TABLE imported (b TEXT, g TEXT COLLATE NOCASE); CREATE VIEW predictions AS SELECT * FROM imported;"
            "INSERT INTO imported VALUES ('0.5', 'a'), ('0.5', 'A'), ('', 'a'), ('n/a', 'a')"
        )
        results = [row[-1] for row in database.execute(each.sql("sqlite"))]
        assert results == [pytest.approx(1 / (1 + np.exp(-shift))) for shift in (0.1, 0.1 + 1 / 3)] + [None, None]
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            database.execute(by_groups(["a"], misspelt=["a"]).sql("sqlite"))


@pytest.mark.parametrize(
    ("each", "cause"),
    [
        (case([projection("brier", [0, 1, 2])], THREE), "more than two classes"),
        (case([projection("itakura-saito", [0, 1])], ONE), "'itakura-saito' needs an equation"),
        (case([projection("additive", [0, 1])], ONE), "outside 0 to 1"),
        (case([projection("log", [0, 1e200])], ONE), "none beyond"),
        (case([projection("log", ("g", {"a": [0, 1]}))], ONE, unknown="overall"), "no 'overall' one"),
        (case([Rescaling(np.ones(2), np.zeros(2), None)], ONE), "takes logits only"),
        (by_groups(["a\0b"], g=["a"]), "NUL"),
        (wide(MAX_CLASSES + 1, 1), "100 at most"),
        (wide(100, 2_001), "200,000 at most"),
    ],
)
def test_the_rest_is_refused_with_its_cause(each, cause):
    with pytest.raises(InputError, match=cause):
        each.sql("duckdb")


@pytest.mark.parametrize("each", [wide(3, 500), CASES["log"], CASES["both steps, logits, keep"]])
def test_sqlite_joins_by_an_index(each):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE predictions ({', '.join(each.table.column_names)})")
        joins = [row[3] for row in database.execute(f"EXPLAIN QUERY PLAN {each.sql('sqlite')}") if "JOIN" in row[3]]
    # A few groups may be scanned.
    large = joins if len(each.correction.groups.get("g", ())) > 100 else joins[-1:]
    assert large and all("INDEX" in line for line in large)
