"""Looking up the numbers of each row's group, by a join on its spelling.

As in Python, a value finds its group whatever its letter case and outer spaces, and 7, 7.0 and 007 are one code.
Midnight is its day. Groups that this would confuse go by their exact text. The rules are written twice: for the
table's values in `_plain_text` and `_row_keys`, and for the groups' names in `_plain_name` and `_spelling`.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from typing import Literal

from reshift.core.arrays import Floats
from reshift.core.correct.groups import CROSSED_VALUES, Grouping
from reshift.corrections.sql.dialects import SqlDialect
from reshift.corrections.sql.query import PREFIX, Query, either

DIGITS, MIDNIGHT = "0123456789", " 00:00:00"
KEY = f"{PREFIX}key"
TRUTHS = {"true": "1", "false": "0", "t": "1", "f": "0"}

# What a column's fitted groups all are. Each database prints the first three in its own way.
Kind = Literal["truth", "instant", "clock", "other"]


def numbers_by_row(
    query: Query, tables: Sequence[tuple[Grouping, Floats]], overall: Floats | None, columns: Mapping[str, list[str]]
) -> tuple[str | None, list[str]]:
    """With groups, the column that says whether a row's were seen; and the sum of its groups' rows of the `tables`.

    `columns` names each grouping's columns. An unseen row gets `overall`, or NULL.
    """
    terms, joins, seen = [], [], []
    for grouping, table in tables:
        if grouping.by is None:
            terms.append(query.numbers(table[0]))
            continue
        texts = [query.texts[name] for name in columns[str(grouping.by)]]
        keys, row_key = _keys(query, list(map(str, grouping.groups)), texts)
        own = {f"{PREFIX}number{at}": query.dialect.cast(f"column{at + 2}", "double") for at in range(table.shape[1])}
        rows = [[query.dialect.text(key), *query.numbers(row)] for key, row in zip(keys, table, strict=True)]
        # The database lowers both sides, since each has its own idea of letters beyond ASCII.
        fitted = query.constants({KEY: "LOWER(column1)"} | own, rows)
        terms.append([f"{fitted}.{name}" for name in own])
        joins.append(f"LEFT JOIN {fitted} ON {fitted}.{KEY} = {row_key}")
        seen.append(f"{fitted}.{KEY} IS NOT NULL")
    # Only the first table may have a column of floors.
    numbers = [" + ".join(filter(None, each)) for each in zip_longest(*terms)]
    if not joins:
        return None, numbers
    is_seen = " AND ".join(seen)
    if overall is not None:
        numbers = either(is_seen, numbers, query.numbers(overall))
    is_seen, *numbers = query.stage("fitted", [is_seen, *numbers], joins)
    return is_seen, numbers


def _keys(query: Query, names: list[str], texts: Sequence[str]) -> tuple[list[str], str]:
    """Each group's key, and the column that holds each row's."""
    # A name with more parts than there are columns goes by its exact text.
    parts = {name: name.split(CROSSED_VALUES) if texts[1:] else [name] for name in names}
    parts = {name: own for name, own in parts.items() if len(own) == len(texts)}
    kinds = [_kind_of({own[place] for own in parts.values()}) for place in range(len(texts))]
    plain = [map(_plain_name, kinds, parts.get(name, ())) for name in names]
    spellings = [CROSSED_VALUES.join(map(_spelling, own)) for own in plain]
    counts = Counter(map(_folded, spellings))
    # The marks = and ~ keep exact keys and spellings apart. A row with a blank part has no spelling.
    exact = {
        name: f"={place}"
        for place, (name, spelling) in enumerate(zip(names, spellings, strict=True))
        if counts[_folded(spelling)] > 1 or not spelling or "" in parts.get(name, ())
    }
    keys = [exact.get(name, f"~{spelling}") for name, spelling in zip(names, spellings, strict=True)]
    return keys, _row_keys(query, texts, kinds, exact)


def _kind_of(names: set[str]) -> Kind:
    words = {name.strip(" ").lower() for name in names}
    if words <= {"true", "false"} or words <= {"1", "0"} or words == {"t", "f"}:
        return "truth"
    if not all(re.match(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d", name) for name in names):
        return "other"
    try:
        zoned = {datetime.fromisoformat(name).tzinfo is not None for name in names}
    except ValueError:
        return "other"
    return "instant" if zoned == {True} else "clock" if zoned == {False} else "other"


def _plain_name(kind: Kind, name: str) -> str:
    if kind == "truth":
        return TRUTHS.get(name.strip(" ").lower(), name)
    if kind == "instant":
        return str((datetime.fromisoformat(name) - datetime.fromtimestamp(0, UTC)) // timedelta(milliseconds=1))
    if kind == "clock":
        return (name.rstrip("0").rstrip(".") if "." in name else name).replace("T", " ")
    return name


def _plain_text(dialect: SqlDialect, kind: Kind, text: str) -> str:
    if kind == "truth":
        choices = " ".join(f"WHEN '{word}' THEN '{digit}'" for word, digit in TRUTHS.items())
        return f"CASE LOWER(TRIM({text})) {choices} ELSE {text} END"
    if kind == "instant":
        return dialect.cast(dialect.as_instant.format(text), "text")
    if kind == "clock":
        cut = dialect.trim("RTRIM", dialect.trim("RTRIM", text, "0"), ".")
        return f"REPLACE(CASE WHEN {text} LIKE '%.%' THEN {cut} ELSE {text} END, 'T', ' ')"
    return text


def _spelling(name: str) -> str:
    code = re.sub(r"^([-0-9]+)\.0+$", r"\1", name.replace(MIDNIGHT, "").strip(" "))
    return f"0{code.lstrip('0')}" if re.fullmatch("[0-9]+", code) else code


def _folded(spelling: str) -> str:
    """Coarser than any database's LOWER, so that no row can join two groups."""
    letters = unicodedata.normalize("NFKD", spelling.upper().casefold())
    return "".join(each for each in letters if not unicodedata.combining(each))


def _row_keys(query: Query, texts: Sequence[str], kinds: Sequence[Kind], exact: dict[str, str]) -> str:
    trim, text = query.dialect.trim, query.dialect.text

    def without_decimals(value: str) -> str:
        cut = trim("RTRIM", value, "0")
        is_whole = f"{value} LIKE '_%.0%' AND {trim('LTRIM', cut, '-' + DIGITS)} = '.'"
        return f"CASE WHEN {is_whole} THEN {trim('RTRIM', cut, '.')} ELSE NULLIF({value}, '') END"

    def with_one_zero(code: str) -> str:
        return f"CASE WHEN {trim('LTRIM', code, DIGITS)} = '' THEN '0' || {trim('LTRIM', code, '0')} ELSE {code} END"

    plain = query.stage("text", [_plain_text(query.dialect, *each) for each in zip(kinds, texts, strict=True)])
    codes = query.stage("code", [without_decimals(f"TRIM(REPLACE({each}, '{MIDNIGHT}', ''))") for each in plain])
    joined = f" || {text(CROSSED_VALUES)} || ".join
    key = f"LOWER('~' || {joined(map(with_one_zero, codes))})"
    if exact:
        written = joined(f"TRIM({each})" for each in texts) if texts[1:] else texts[0]
        choices = " ".join(f"WHEN {text(name)} THEN {text(own)}" for name, own in exact.items())
        key = f"CASE {written} {choices} ELSE {key} END"
    return query.stage("group", [key])[0]
