"""What differs between databases. Users' text enters a query only through `name` and `text`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlglot import exp, func

from reshift.core.errors import InputError


@dataclass(frozen=True)
class SqlDialect:
    # As sqlglot calls it.
    key: str
    # How the table's own columns reach the result without the working ones: by leaving those out of a *,
    # packed into one value, or by joining the results back to the table.
    carry: Literal["except", "packed", "joined"]
    packing: str = ""
    unpacking: str = ""
    # Stops the planner from pasting a stage's formulas into each of their uses, which multiplies the work.
    fence: str = ""
    greatest: str = "GREATEST"
    # Whether the engine replaces ${name} before it parses a query, even between quotes.
    substitutes: bool = False

    def name(self, name: str) -> str:
        if not name or (self.substitutes and "${" in name):
            raise InputError(f"{name!r} cannot be the name of a table or column in {self.key}")
        return exp.to_identifier(_checked(name), quoted=True).sql(self.key)

    def text(self, text: str) -> str:
        quoted = exp.Literal.string(_checked(text)).sql(self.key)
        return quoted.replace("${", r"$\{") if self.substitutes else quoted

    def cast(self, value: str, kind: Literal["double", "text"]) -> str:
        return f"CAST({value} AS {exp.DataType.build(kind).sql(self.key)})"

    def read_number(self, column: str) -> str:
        number = self.cast(column, "double")
        # SQLite casts any text to 0, such as the empty cells of an imported CSV file.
        return f"CASE WHEN {number} = {column} THEN {number} END" if self.key == "sqlite" else number

    def trim(self, side: Literal["LTRIM", "RTRIM"], value: str, characters: str) -> str:
        return func(side, exp.var(value), exp.Literal.string(characters)).sql(self.key)

    def all_except(self, columns: Sequence[str]) -> str:
        return exp.Star(except_=list(map(exp.var, columns))).sql(self.key)

    def values(self, rows: Sequence[Sequence[str]]) -> str:
        """Rows of constants to select from. Their columns are column1, column2, …, which SQLite cannot rename."""
        names = [f"column{place + 1}" for place in range(len(rows[0]))]
        lines = [f"({', '.join(row)})" for row in rows]
        if self.key == "bigquery":
            types = ", ".join(f"{name} {'FLOAT64' if place else 'STRING'}" for place, name in enumerate(names))
            return f"UNNEST(ARRAY<STRUCT<{types}>>[\n    " + ",\n    ".join(lines) + "\n  ])"
        alias = "" if self.key == "sqlite" else f" AS fitted ({', '.join(names)})"
        return "(VALUES\n    " + ",\n    ".join(lines) + f"\n  ){alias}"


def _checked(text: str) -> str:
    if "\0" in text:
        raise InputError(f"{text!r:.60} holds a NUL character, which would cut the query short")
    return text


DIALECTS = {
    each.key: each
    for each in (
        SqlDialect("bigquery", "except"),
        SqlDialect("databricks", "packed", "STRUCT({}.*)", "{}.*", substitutes=True),
        SqlDialect("duckdb", "except"),
        SqlDialect("postgres", "packed", "{}", "({}).*", fence="OFFSET 0"),
        SqlDialect("snowflake", "except"),
        SqlDialect("spark", "packed", "STRUCT({}.*)", "{}.*", substitutes=True),
        SqlDialect("sqlite", "joined", fence="LIMIT -1 OFFSET 0", greatest="MAX"),
    )
}
