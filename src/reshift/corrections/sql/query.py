"""A query in stages. Each stage names its results for the next, so no formula is written twice."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.errors import InputError
from reshift.corrections.sql.dialects import SqlDialect

# The names of the query's own parts begin so, to keep clear of the user's.
PREFIX = "_reshift_"
TABLE, ROW = f"{PREFIX}table", f"{PREFIX}row"
# The product of two numbers within this factor of 1 neither overflows nor underflows. PostgreSQL raises on both.
HUGE = 1e100


class Query:
    def __init__(self, dialect: SqlDialect, table: Sequence[str], numbers: list[str], texts: list[str]) -> None:
        """The first stage, which alone reads these columns of the table. The result adds one for each of `numbers`."""
        self.dialect = dialect
        self._table = f"{'.'.join(map(dialect.name, table))} AS {TABLE}"
        self._added = [dialect.name(f"adjusted_{name}") for name in numbers]
        self._parts: list[str] = []
        self._working: list[str] = []
        formulas = [dialect.as_number.format(self._column(name)) for name in numbers]
        # Adding nothing sheds a column's collation in SQLite, which could merge groups.
        formulas += [f"{dialect.cast(self._column(name), 'text')} || ''" for name in texts]
        self._inputs = self._named("input", formulas)
        self.given = list(self._inputs)[: len(numbers)]
        self.texts = dict(zip(texts, list(self._inputs)[len(numbers) :], strict=True))
        self._ballast: list[str] = []
        verb = "SELECT"
        own = [f"{dialect.packing[0].format(TABLE)} AS {ROW}" if dialect.packing else f"{TABLE}.*"]
        if dialect.key == "sqlite":
            # It can neither pack a row nor leave columns out of a *, so the results are joined back to the table.
            verb, own = "SELECT DISTINCT", []
            # It expects fewer rows from each stage than from the last, until it joins without an index, in quadratic
            # time. So each stage is crossed with one row, which it takes for many since it cannot see the limit.
            self._parts.append(f"{PREFIX}one AS (SELECT 1 FROM {self._table} LIMIT (SELECT 1))")
            self._ballast = [f"CROSS JOIN {PREFIX}one"]
        # If the table has an added column already, its name is ambiguous here. So the query fails, and the old
        # column is never taken for the new one.
        new = ", ".join(f"0 AS {name}" for name in self._added)
        source = f"{self._table}\n  CROSS JOIN (SELECT {new}) AS {PREFIX}new\n  WHERE {' + '.join(self._added)} = 0"
        self.first = self._last = self._add(own + _items(self._inputs), source, verb)

    def numbers(self, values: Floats) -> list[str]:
        """Those of the correction. NULL stands for minus infinity, and BigQuery takes it only with a type."""
        if (largest := np.abs(values[values > -np.inf]).max(initial=0)) > HUGE:
            raise InputError(f"the correction holds a number of size {largest:g}, and SQL takes none beyond {HUGE:g}")
        return [
            self.dialect.cast("NULL", "double") if each == -np.inf else self.dialect.number(each)
            for each in np.where(np.abs(values) < 1 / HUGE, 0, values).tolist()
        ]

    def stage(self, label: str, formulas: Iterable[str], joins: Sequence[str] = ()) -> list[str]:
        """Add a column for each formula, and return their names."""
        named = self._named(label, formulas)
        self._last = self._add([f"{self._last}.*", *_items(named)], "\n  ".join([self._last, *self._ballast, *joins]))
        return list(named)

    def constants(self, columns: Mapping[str, str], rows: Sequence[Sequence[str]]) -> str:
        """Add a table of constants, and return its name. `columns` gives formulas on column1, column2, …."""
        return self._add(_items(columns), self.dialect.values(rows))

    def finish(self, results: Sequence[str]) -> str:
        """The table, with a result in each added column."""
        source = self._last
        if self.dialect.key == "sqlite":
            same = "\n  AND ".join(f"{self._last}.{name} IS {formula}" for name, formula in self._inputs.items())
            own, source = f"{TABLE}.*", f"{self._table}\nLEFT JOIN {self._last} ON {same}"
        elif self.dialect.packing:
            own = self.dialect.packing[1].format(ROW)
        else:
            own = self.dialect.all_except(self._working)
        items = [own, *_items(dict(zip(self._added, results, strict=True)))]
        text = "WITH " + ",\n".join(self._parts) + "\nSELECT " + ",\n  ".join(items) + f"\nFROM {source}"
        if (size := len(text.encode())) > self.dialect.most_bytes:
            raise InputError(
                f"the query would have {size:,} bytes, and {self.dialect.key} takes {self.dialect.most_bytes:,} at "
                "most; fit fewer groups at a time, or correct the table with `reshift apply`"
            )
        return text

    def _column(self, name: str) -> str:
        """Without the table's alias, SQLite would take a wrong name for text."""
        if "." in name and self.dialect.key == "bigquery":
            raise InputError(f"{name!r} cannot be the name of a column in bigquery, which reads a dot as a path")
        return f"{TABLE}.{self.dialect.name(name)}"

    def _named(self, label: str, formulas: Iterable[str]) -> dict[str, str]:
        named = {f"{PREFIX}{label}{place}": each for place, each in enumerate(formulas, len(self._working))}
        self._working += named
        return named

    def _add(self, items: Sequence[str], source: str, verb: str = "SELECT") -> str:
        name = f"{PREFIX}{len(self._parts) + 1}"
        lines = [f"{verb} " + ",\n    ".join(items), f"FROM {source}", self.dialect.fence]
        self._parts.append(f"{name} AS (\n  " + "\n  ".join(filter(None, lines)) + "\n)")
        return name


def either(condition: str, chosen: Sequence[str], others: Sequence[str]) -> list[str]:
    return [f"CASE WHEN {condition} THEN {a} ELSE {b} END" for a, b in zip(chosen, others, strict=True)]


def _items(formulas: Mapping[str, str]) -> list[str]:
    return [f"{formula} AS {name}" for name, formula in formulas.items()]
