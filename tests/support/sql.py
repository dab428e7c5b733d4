"""Corrections and awkward tables on which any database must agree with Python."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import date

import duckdb
import numpy as np
import pyarrow as pa

from reshift.api.exporting import sql_of
from reshift.core.adjust.rules import Rule
from reshift.core.checks import sum_slack
from reshift.core.correct.bend import Bend, Term
from reshift.core.correct.correction import Correction
from reshift.core.correct.groups import Grouping
from reshift.core.correct.projection import Projection, Statement
from reshift.core.correct.rescaling import Floor, Rescaling
from reshift.core.errors import InputError
from reshift.corrections.documents import GEOMETRIES
from reshift.inputs.groups import read_groups
from reshift.inputs.predictions import Predictions
from tests.support.bigquery import in_bigquery

ALL_ROWS = Grouping(None, [None])
ODD = "it's \"a\" `b`.c \\' -- {0} %s; \\"
CLOSED, NAN, INF = -np.inf, np.nan, np.inf

THREE = [[0.2, 0.3, 0.5], [1, 0, 0], [0, 0, 1], [0, 0.5, 0.5], [5e-324, 1e-305, 1], [0.33, 0.33, 0.33], [20, 30, 50]]
THREE += [[-1e-5, 0.4, 0.6], [5e-324, 1e-305, 100], [None] * 3, [0.5, None, 0.5], [0.5] * 3, [-0.2, 0.6, 0.6]]
THREE += [[1e308] * 3, [NAN, 0.5, 0.5], [INF, -INF, 1], [0, 0, 0], [0.2, 0.3, 0.5]]
# Sums just within and just past what rounding may explain, on both sides of 1 and of 100.
EDGES = [
    [unit * 0.2, unit * 0.3, unit * (0.5 + part * sum_slack(3))]
    for unit in (1, 100)
    for part in (-1.01, -0.99, 0.99, 1.01)
]
TWO = [[0.3, 0.7], [1, 0], [0, 1], [0.495, 0.5], [5e-324, 1], [2, 98], [None, None], [0.1, 0.1]]
ONE = [[each] for each in (0.3, 0, 1, 5e-324, 1e-300, 1 - 1e-16, 1.00005, -1e-5, None, 1.5, NAN, 40)]
LOGITS = [[1, -2, 0.5], [0, 2000, 3000], [-1e90, 1e90, 0], [5e-324, 0, -800], [0, -690, -20], [None, 1, 2], [INF, 0, 0]]
LOGITS += [[-INF, -0.1, -3], [-INF] * 3, [-INF, None, 0], [-INF, NAN, 0]]


@dataclass
class Case:
    correction: Correction
    rows: list
    # For each column of groups, its values. Every row meets each of them.
    groups: dict = field(default_factory=dict)
    name: str = "predictions"

    @property
    def columns(self):
        return self.correction.classes[-len(self.rows[0]) :]

    @property
    def table(self):
        repeats = max(map(len, self.groups.values()), default=1)
        numbers = zip(*(row for row in self.rows for _ in range(repeats)), strict=True)
        columns = {name: pa.array(each, pa.float64()) for name, each in zip(self.columns, numbers, strict=True)}
        columns |= {name: pa.array(values * len(self.rows)) for name, values in self.groups.items()}
        return pa.table({"id": range(len(self.rows) * repeats)} | columns)

    def sql(self, dialect):
        return sql_of(self.correction, dialect, self.name, schema=[], columns=self.columns)

    def expected(self):
        """Python's result for each row alone, and NaN where it refuses."""
        with np.errstate(over="ignore", invalid="ignore"):
            return np.array([self._in_python(row) for row in self.table.to_pylist()])

    def _in_python(self, row):
        correction = self.correction
        try:
            given = Predictions.of(
                np.array([[row[each] for each in self.columns]], float), "", logits=correction.logits, trusted=True
            )
            codes = [
                [None if each.by is None else self._code(given, each, row) for each in step.groupings]
                for step in correction.steps
            ]
            return given.container.filled_with(correction.apply(given.values, codes))[0]
        except InputError:
            return [NAN] * len(self.columns)

    def _code(self, given, grouping, row):
        by = {name: [row[name]] for name in ([grouping.by] if grouping.by in row else grouping.by.split(","))}
        allowed = self.correction.unknown != "error"
        return read_groups(given, by, {grouping.by: grouping.index}, unseen_allowed=allowed)[0]

    def check(self, names, rows):
        """Of what a database returned."""
        assert names == [*self.table.column_names, *(f"adjusted_{each}" for each in self.columns)]
        rows = sorted(rows, key=lambda row: row[0])
        for name in ("id", *self.groups):
            assert [row[names.index(name)] for row in rows] == self.table[name].to_pylist()
        results, expected = [row[-len(self.columns) :] for row in rows], self.expected()
        assert np.isfinite(expected).any()
        assert np.array_equal(np.equal(np.array(results, object), None), np.isnan(expected))
        np.testing.assert_allclose(np.array(results, float), expected, rtol=1e-9, atol=1e-12)


def projection(geometry, *tables, overall=None, floors=None):
    """A table is a list of multipliers for all rows, or a column's name with a dict of them by group."""
    groupings = [ALL_ROWS if isinstance(each, list) else Grouping(each[0], list(each[1])) for each in tables]
    numbers = [np.array([each] if isinstance(each, list) else list(each[1].values()), float) for each in tables]
    divergence = GEOMETRIES[geometry]
    rule = Rule(divergence, numbers)
    rule = replace(rule, floors=floors and np.array(floors))
    return Projection(rule, groupings, Statement("bga", []), None, overall and np.array(overall, float))


def case(steps, rows, groups=None, *, logits=False, unknown="error"):
    classes = ["a", "b", "c"][: steps[0].class_count]
    return Case(Correction(tuple(steps), classes, logits, unknown=unknown), rows, groups or {})


def by_groups(fitted, **values):
    table = {group: [0, 0.1 + place / 3] for place, group in enumerate(fitted)}
    return case([projection("log", (",".join(values), table))], [[0.3]], values)


def cases():
    bias, log = np.array([0.3, -1, 0]), projection("log", [0.5, -1, 2])
    matrix = np.array([[1, -0.2, 0], [0.3, 0.9, 0.1], [0, 0, 1e-3]])
    bend = Bend(np.array([0.5, 1, 2]), (Term(1.0, matrix), Term(0.25, np.array([1, -2, 0.5]))), -bias)
    found = {
        "sums at the edge": case([log], EDGES),
        "zeros raised": case([projection("log", [CLOSED, 690, 1], floors=[1e-300])], THREE),
        "zeros raised, one column": case([projection("log", [0, 1], floors=[0.01])], ONE),
        "zeros not raised in logits": case([projection("log", [0, 1, 2], floors=[0.01])], LOGITS, logits=True),
        "bend": case([Rescaling(0.7, bias, Floor(1e-3), bend=bend), log], THREE),
        "bend, zeros": case([Rescaling(0.7, bias, Floor(0.0), bend=bend)], THREE),
        "bend, no floor": case([Rescaling(0.7, bias, bend=bend)], THREE),
        "bend, logits": case([Rescaling(0.001, bias, bend=bend)], LOGITS, logits=True),
        "log": case([log], THREE),
        "log, extreme": case([projection("log", [740, 700, -5])], THREE),
        "log, far apart": case([projection("log", [1e5, -1e5, 1e-320])], THREE),
        "log, closed": case([projection("log", [CLOSED, 0, 1])], THREE),
        "log, one column": case([projection("log", [0, 690])], ONE),
        "log, logits": case([projection("log", [0, 691, 900])], LOGITS, logits=True),
        "log, one logit": case([projection("log", [0, -1])], [[0.5], [-900], [900], [None]], logits=True),
        "one logit, flattened": case([Rescaling(0.001, bias[:2])], [[-INF], [INF], [1]], logits=True),
        "brier": case([projection("brier", [-0.4, 0.5])], TWO),
        "brier, one column": case([projection("brier", [0.4, -0.5])], ONE),
        "brier, closed": case([projection("brier", [CLOSED, 0])], TWO),
        "brier, logits": case([projection("brier", [0.4, 0])], [[1, 2], [0, -900], [None, None]], logits=True),
        "floor added": case([Rescaling(0.7, bias, Floor(1e-3))], THREE),
        "floor squeezed": case([Rescaling(0.01, bias, Floor(1e-300, 0.5)), log], THREE),
        "floor high": case([Rescaling(np.array([1, 2, 0.5]), bias, Floor(0.12, 0.5))], THREE),
        "floor with a power": case([Rescaling(0.1, bias, Floor(5e-16, 5e-16, 0.01))], THREE),
        "floor, logits": case([Rescaling(0.7, bias, Floor(1e-3))], LOGITS, logits=True),
        "no floor, reversed": case([Rescaling(-0.3, bias, Floor(0.0))], THREE),
        "no scale": case([Rescaling(0.0, bias)], THREE),
        "logits": case([Rescaling(0.001, bias), log], LOGITS, logits=True),
        "matrix": case([Rescaling(matrix, bias)], LOGITS, logits=True),
        "matrix, zeros": case([Rescaling(matrix, bias, Floor(0.0))], THREE),
        "numbers": by_groups([0, 7, 10, -3, 2.5], g=[0.0, 7.0, 10.0, -3.0, 2.5, 1.0, 70.0, None]),
        "whole numbers": by_groups([7.0, "01001", "0", "100"], g=[7, 1001, 0, 100, 1, None]),
        "codes": by_groups([7, 0, "a", "St"], g=["007", " 7.00", "7.", "70", "00", "", " ", ".0", "0a", "St.", "a.0"]),
        "letter case": by_groups(["North", "Évora", " x "], g=["north", " NORTH ", "Évora", "ÉVORA", "x", "nort"]),
        "look-alikes": by_groups(["a", "A", "01", "1", "I", "İ", ""], g=["a", "A", " a", "01", "1", "001", "İ", ""]),
        "midnights": by_groups(["2024-01-01 00:00:00", "2024-02-01"], g=["2024-01-01", "2024-02-01 00:00:00.000", "1"]),
        "truth": by_groups([False, True], g=[True, False, None]),
        "crossed": by_groups(["TX × 3", "Å × 03", "a × b × 1"], s=["tx ", "Å", "TX", None, "a × b"], m=[3, 3, 4, 3, 1]),
    }
    site = Grouping("site", ["x", "y"])
    per_site = Rescaling(0.8, bias, Floor(1e-4), site, np.array([0.5, 1.5]), np.array([[0, 1, 0], [-1, 0, 1]]))
    states, ages = {"n": [0, 1, CLOSED], "s": [0.2, 0, 0]}, {1: [CLOSED, 0, 3], 2: [0, 0.1, -0.1]}
    raked = projection("log", [0.1, 0, 0], ("state", states), ("age", ages), overall=[0.3, CLOSED, 0])
    brier = projection("brier", ("state", {"n": [0, 1], "s": [0, CLOSED]}), overall=[0, 0.2])
    values = {"site": ["x", "y", "z", "x", None], "state": ["n", "s", "s", "new", None], "age": [1, 2, 1, 2, 3]}
    for unknown in ("error", "keep", "overall"):
        found[f"overlap, {unknown}"] = case([raked], THREE, values, unknown=unknown)
        floored = projection("log", ("state", states), ("age", ages), overall=[0.3, 1, 0], floors=[0.01, 0])
        found[f"zeros raised by group, {unknown}"] = case([floored], THREE, values, unknown=unknown)
        found[f"bend by group, {unknown}"] = case([replace(per_site, bend=bend)], THREE, values, unknown=unknown)
        found[f"brier by group, {unknown}"] = case([brier], TWO, values, unknown=unknown)
        found[f"both steps, {unknown}"] = case([per_site, raked], THREE, values, unknown=unknown)
        steps = [replace(per_site, floor=Floor()), raked]
        found[f"both steps, logits, {unknown}"] = case(
            steps, LOGITS[:1] + LOGITS[5:], values, logits=True, unknown=unknown
        )
    texts = [ODD, "\\", "x'); DROP TABLE t; --", "${spark.app.name}", "two\nlines", "\\u0041", "A", "%", "NULL"]
    # BigQuery allows no dot in a name.
    for name, odd in {"odd names": ODD, "odd names, no dot": ODD.replace(".", "")}.items():
        step = projection("log", (f"g,{odd}", {text: [0, place] for place, text in enumerate(texts)}))
        found[name] = Case(Correction((step,), [odd, "select"]), TWO, {f"g,{odd}": [*texts, "other"]}, f"t {odd}")
    return found


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def in_duckdb(query, name, table):
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("given", table)
        database.execute(f"CREATE TABLE {quoted(name)} AS FROM given")
        # It prints a time in the session's zone, which must not matter.
        database.execute("SET TimeZone = 'America/Lima'")
        result = pa.table(database.sql(query))
        return result.column_names, [tuple(row.values()) for row in result.to_pylist()]


def in_sqlite(query, name, table):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE {quoted(name)} ({', '.join(map(quoted, table.column_names))})")
        rows = [[str(each) if isinstance(each, date) else each for each in row.values()] for row in table.to_pylist()]
        database.executemany(f"INSERT INTO {quoted(name)} VALUES ({', '.join('?' * table.num_columns)})", rows)
        cursor = database.execute(query)
        return [each[0] for each in cursor.description], cursor.fetchall()


ENGINES = {"bigquery": in_bigquery, "duckdb": in_duckdb, "sqlite": in_sqlite}
