"""What differs between databases. Users' text enters a query only through `name` and `text`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from sqlglot import exp, func

from reshift.core.errors import InputError


@dataclass(frozen=True)
class SqlDialect:
    # As sqlglot calls it.
    key: str
    # A cell as a number, and a text as milliseconds since 1970. Each is NULL, and no error, for anything else.
    as_number: str
    as_instant: str
    # A floating-point constant, from digits with an exponent.
    constant: str = "{}"
    # How a row becomes one value, and columns again, where a * cannot leave out the working columns.
    packing: tuple[str, str] | None = None
    # Stops the planner from pasting a stage's formulas into each of their uses, which multiplies the work.
    fence: str = ""
    greatest: str = "GREATEST"
    # Whether the engine replaces ${name} before it parses a query, even between quotes.
    substitutes: bool = False
    most_bytes: int = 1_000_000_000

    def name(self, name: str) -> str:
        if not name or (self.substitutes and "${" in name):
            raise InputError(f"{name!r} cannot be the name of a table or column in {self.key}")
        return exp.to_identifier(_checked(name), quoted=True).sql(self.key)

    def text(self, text: str) -> str:
        quoted = exp.Literal.string(_checked(text)).sql(self.key)
        return quoted.replace("${", r"$\{") if self.substitutes else quoted

    def number(self, value: float) -> str:
        """In full precision, and with an exponent, without which it would be read as a decimal."""
        digits = repr(float(value))
        constant = self.constant.format(digits if "e" in digits else f"{digits}e0")
        return f"({constant})" if constant.startswith("-") else constant

    def cast(self, value: str, kind: Literal["double", "text"]) -> str:
        return f"CAST({value} AS {exp.DataType.build(kind).sql(self.key)})"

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


_BIGQUERY = SqlDialect(
    "bigquery",
    as_number="SAFE_CAST({} AS FLOAT64)",
    as_instant="UNIX_MILLIS(SAFE_CAST({} AS TIMESTAMP))",
    most_bytes=1_024_000,
)
_DUCKDB = SqlDialect("duckdb", as_number="TRY_CAST({} AS DOUBLE)", as_instant="EPOCH_MS(TRY_CAST({} AS TIMESTAMPTZ))")
# It has no cast that cannot fail, so a pattern comes first.
_POSTGRES = SqlDialect(
    "postgres",
    as_number="CASE WHEN CAST({0} AS TEXT) ~* '^ *[-+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?|inf|infinity) *$' "
    "THEN CAST({0} AS DOUBLE PRECISION) END",
    as_instant="CASE WHEN {0} ~* '^[0-9]+-[0-9]+-[0-9]+[ t][0-9:.]+(z|[-+][0-9:]+)$' "
    "THEN CAST(FLOOR(EXTRACT(EPOCH FROM CAST({0} AS TIMESTAMPTZ)) * 1000) AS BIGINT) END",
    packing=("{}", "({}).*"),
    fence="OFFSET 0",
)
# Its casts that cannot fail take only text, in which a number loses digits. It may read a bare constant as a decimal.
_SNOWFLAKE = SqlDialect(
    "snowflake",
    as_number="CASE WHEN TRY_CAST(CAST({0} AS VARCHAR) AS DOUBLE) IS NOT NULL THEN CAST({0} AS DOUBLE) END",
    as_instant="DATE_PART(EPOCH_MILLISECOND, TRY_CAST({} AS TIMESTAMP_TZ))",
    constant="'{}'::DOUBLE",
)
_SPARK = SqlDialect(
    "spark",
    as_number="TRY_CAST({} AS DOUBLE)",
    as_instant="UNIX_MILLIS(TRY_CAST({} AS TIMESTAMP))",
    packing=("STRUCT({}.*)", "{}.*"),
    substitutes=True,
)
_DATABRICKS = replace(_SPARK, key="databricks")
# It casts any text to 0, such as the empty cells of an imported CSV file.
_SQLITE = SqlDialect(
    "sqlite",
    as_number="CASE WHEN CAST({0} AS REAL) = {0} THEN CAST({0} AS REAL) END",
    as_instant="CAST(ROUND((JULIANDAY({}) - JULIANDAY('1970-01-01')) * 86400000) AS INTEGER)",
    fence="LIMIT -1 OFFSET 0",
    greatest="MAX",
)
DIALECTS = {each.key: each for each in (_BIGQUERY, _DATABRICKS, _DUCKDB, _POSTGRES, _SNOWFLAKE, _SPARK, _SQLITE)}
