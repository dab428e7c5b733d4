"""Exported SQL against Python."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pytest
import sqlglot

from reshift import InputError
from reshift.core.correct.bend import Bend, Term
from reshift.core.correct.correction import Correction
from reshift.core.correct.rescaling import Floor, Rescaling
from reshift.corrections.sql.dialects import DIALECTS
from reshift.corrections.sql.steps import MAX_CLASSES
from tests.support.sql import ENGINES, ONE, THREE, Case, by_groups, case, cases, in_duckdb, projection

CASES = cases()

# One process then compiles the engine of BigQuery for all.
pytestmark = pytest.mark.xdist_group("sql")


# ZetaSQL takes seconds over each case with several joins, so of those it gets one for each kind.
JOINED = {name for name in CASES if name.endswith((", error", ", keep", ", overall"))}
IN_BIGQUERY = (CASES.keys() - JOINED) | {
    "overlap, error",
    "zeros raised by group, overall",
    "bend by group, keep",
    "brier by group, overall",
    "both steps, logits, error",
}


@pytest.mark.parametrize(
    ("name", "engine"),
    [(name, engine) for name in CASES for engine in ENGINES if engine != "bigquery" or name in IN_BIGQUERY],
)
def test_a_database_agrees_with_python(name, engine):
    each = CASES["odd names, no dot" if (name, engine) == ("odd names", "bigquery") else name]
    each.check(*ENGINES[engine](each.sql(engine), each.name, each.table))


@pytest.mark.parametrize("name", ["both steps, overall", "codes", "odd names, no dot"])
def test_snowflakes_query_means_the_same_once_translated(name):
    each = CASES[name]
    (query,) = sqlglot.parse(each.sql("snowflake"), read="snowflake")
    each.check(*in_duckdb(query.sql("duckdb"), each.name, each.table))
    assert all(number.name.lstrip("-").isdigit() or number.name == "745.13" for number in numbers_in(query))


def numbers_in(query):
    return [each for each in query.find_all(sqlglot.exp.Literal) if not each.is_string]


def results(each, engine, **columns):
    """For a table that Python would not read as it stands."""
    table = pa.table(columns | {"id": range(len(columns["b"]))})
    return [row[-1] for row in sorted(ENGINES[engine](each.sql(engine), each.name, table)[1], key=lambda row: row[-2])]


def expected(*places):
    """Of `by_groups`, for a probability of a half in these groups."""
    return [None if place is None else pytest.approx(1 / (1 + np.exp(-0.1 - place / 3))) for place in places]


@pytest.mark.parametrize("engine", ENGINES)
def test_text_that_is_no_number_spoils_only_its_row(engine):
    found = results(by_groups(["a"], g=["a"]), engine, b=["0.5", "n/a", "", "5e-1", "0.5x"], g=["a"] * 5)
    assert found == expected(0, None, None, 0, None)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("fitted", [("False", "True"), (False, True), ("0", "1"), ("f", "t")])
@pytest.mark.parametrize("stored", [(True, False), (1, 0), ("TRUE", "false")])
def test_booleans_are_found_however_they_are_kept(fitted, stored, engine):
    assert results(by_groups(fitted, g=[1]), engine, b=[0.5] * 3, g=[*stored, None]) == expected(1, 0, None)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("zone", ["UTC", "Asia/Kolkata"])
@pytest.mark.parametrize("written", [str, datetime.isoformat])
def test_a_time_with_a_zone_is_found_as_an_instant(written, zone, engine):
    times = [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=hours) for hours in (0, 0.5001, 5)]
    each = by_groups([f"{written(time.astimezone(ZoneInfo(zone)))} × TX" for time in times[:2]], g=[1], s=[1])
    stored = pa.array([*times, None], pa.timestamp("us", "UTC"))
    assert results(each, engine, b=[0.5] * 4, g=stored, s=["tx"] * 4) == expected(0, 1, None, None)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_time_without_a_zone_is_found_however_it_is_printed(engine):
    each = by_groups(["2024-01-01T00:00:00", "2024-01-01T10:30:00", "2024-01-01T10:30:00.500000"], g=[1])
    printed = ["2024-01-01", "2024-01-01 10:30:00.000", "2024-01-01 10:30:00.5", "2024-01-01 10:30:05"]
    assert results(each, engine, b=[0.5] * 4, g=printed) == expected(0, 1, 2, None)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("old", ["adjusted_b", "ADJUSTED_B"])
def test_an_old_adjusted_column_stops_the_query(old, engine):
    with pytest.raises(Exception, match=r"(?i)ambiguous.*adjusted_b|adjusted_b is ambiguous"):
        results(CASES["log, one column"], engine, b=[0.5], **{old: [0.99]})


def test_each_dialect_has_its_own_limit_of_length():
    each = wide(2, 20_000)
    assert len(each.sql("duckdb")) > 1_024_000
    with pytest.raises(InputError, match="bigquery takes 1,024,000 at most"):
        each.sql("bigquery")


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
    terms = tuple(Term(power, random.normal(size=classes)) for power in (1, 1 / 4, 1 / 16))
    bend = Bend(np.ones(classes), terms, random.normal(size=classes))
    steps = (Rescaling(0.9, random.normal(size=classes), Floor(1e-6), bend=bend), projection("log", ("g", table)))
    correction = Correction(steps, [f"c{place}" for place in range(classes)], unknown="keep")
    return Case(correction, random.dirichlet(np.ones(classes), 2).tolist(), {"g": [0, groups - 1, groups]})


# ZetaSQL's evaluator is written for clarity, and takes minutes over these.
@pytest.mark.parametrize("engine", sorted(set(ENGINES) - {"bigquery"}))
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
        (case([Rescaling(np.ones(2), np.zeros(2))], ONE), "takes logits only"),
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
