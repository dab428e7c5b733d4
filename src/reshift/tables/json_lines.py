"""JSON Lines. A first pass finds every key and its type; each row keeps its own text, for writing back."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import orjson
import pyarrow as pa

from reshift.core.errors import InputError, one_line
from reshift.tables.table import MAX_LINE, Pieces, Table, any_match, counted_from, rows_per_piece
from reshift.tables.values import value_as_text

MAX_KEYS = 10_000
# Anything nested deeper is read as text.
MAX_DEPTH = 8
# The one column of a file whose lines are lists of labels with their scores.
LIST_COLUMN = "scores"
SPACE = " \t\r\n\ufeff"
# An integer that orjson may round, or a colon that is spelt as an escape.
BEYOND_ORJSON = r"[\s:,[](\d{20}|-\d{19})|\\u003[aA]"


@dataclass
class Kinds:
    """What has been seen under one key, which decides the type of its column."""

    types: set[type] = field(default_factory=set)
    count: int = 0
    least: int = 0
    most: int = 0
    # Under each key of its records, or under None for the items of its lists.
    inner: dict[str | None, "Kinds"] = field(default_factory=lambda: defaultdict(Kinds))

    def add(self, values: list[Any], depth: int = 0) -> None:
        types = set(map(type, values)) - {type(None)}
        self.types |= types
        self.count += len(values) - values.count(None)
        if int in types:
            whole = [value for value in values if type(value) is int]
            self.least, self.most = min(self.least, min(whole)), max(self.most, max(whole))
        if depth > MAX_DEPTH or len(self.inner) > MAX_KEYS:
            self.types.add(object)
        elif self.types == {list}:
            self.inner[None].add(list(chain.from_iterable(filter(None, values))), depth + 1)
        elif self.types == {dict}:
            by_key = defaultdict(list)
            for record in filter(None, values):
                for key, value in record.items():
                    by_key[key].append(value)
            for key, found in by_key.items():
                self.inner[key].add(found, depth + 1)

    def column_type(self) -> pa.DataType | None:
        """None if no type holds all the values exactly."""
        if self.types == {int}:
            if self.least >= -(2**63) and self.most < 2**63:
                return pa.int64()
            return pa.uint64() if self.least == 0 and self.most < 2**64 else None
        if self.types in ({float}, {int, float}):
            return pa.float64() if max(-self.least, self.most) <= 2**53 else None
        if self.types not in ({list}, {dict}):
            simple = {(): pa.null(), (str,): pa.string(), (bool,): pa.bool_()}
            return simple.get(tuple(self.types))
        inner = {key: kinds.column_type() for key, kinds in self.inner.items()}
        if None in inner.values():
            return None
        if self.types == {list}:
            return pa.list_(inner[None])
        # Records that seldom share their keys would make a table of gaps.
        filled = sum(kinds.count for kinds in self.inner.values())
        is_dense = len(inner) <= min(max(8 * filled / self.count, 64), MAX_KEYS)
        return pa.struct({_encodable(key): kind for key, kind in inner.items()}) if inner and is_dense else None


def json_pieces(texts: Callable[[], Iterator[str]], source: str) -> Pieces:
    seen = Kinds()
    for _, _, records in _records(texts(), source):
        seen.add(records)
        if len(seen.inner) > MAX_KEYS:
            raise InputError(f"{source} has more than the limit of {MAX_KEYS:,} different keys")
    keys = {str(key): kinds.column_type() for key, kinds in seen.inner.items()}
    step, names = rows_per_piece(len(keys)), _encodable(list(keys))

    def pieces() -> Iterator[Table]:
        for first, lines, records in _records(texts(), source):
            for start in range(0, len(records), step):
                some, own_text = records[start : start + step], lines[start : start + step]
                columns = [_column([record.get(key) for record in some], kind) for key, kind in keys.items()]
                cells = pa.table(columns, names)
                yield Table(source, cells, row_number=counted_from(first + start), json_lines=own_text)

    return pieces


def _column(values: list[Any], kind: pa.DataType | None) -> pa.Array:
    if kind is None:
        values, kind = [value_as_text(value) for value in values], pa.string()
    try:
        return pa.array(values, kind)
    except UnicodeEncodeError:
        return pa.array(_encodable(values), kind)


def _encodable(value: Any) -> Any:
    """JSON can spell half of a surrogate pair, as in a text that was cut short. UTF-8 cannot."""
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def _with_distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {repeated!r:.60} is there twice")
    return record


decode_strictly = json.JSONDecoder(object_pairs_hook=_with_distinct_keys).decode


def _records(texts: Iterator[str], source: str) -> Iterator[tuple[int, list[str], list[dict[str, Any]]]]:
    """In pieces: the number of the first row, and the text and the value of each."""
    text, first = "", 1
    for more in chain(texts, [""]):
        end = "\n" if "\n" in text else "\r"
        # Each has the blank lines around it, so that they are written back. The last may go on.
        lines = re.findall(f"[{SPACE}]*+[^{end}]+[{SPACE}]*", text)[: -1 if more else None]
        if lines:
            records = _plain_records(lines) or [_record(line, source, row) for row, line in enumerate(lines, first)]
            yield first, lines, records
        text, first = text[sum(map(len, lines)) :], first + len(lines)
        if len(text) > MAX_LINE:
            raise InputError(
                f"{source}: row {first:,} is over the limit of {MAX_LINE:,} characters; JSON needs one object a line"
            )
        text += more


def _plain_records(lines: list[str]) -> list[dict[str, Any]] | None:
    """The usual case, which orjson reads five times as fast. None if it cannot read them all."""
    text = "".join(lines)
    if any_match(pa.array([text]), BEYOND_ORJSON):
        return None
    try:
        records = list(map(orjson.loads, lines))
        # It keeps only the last value of a repeated key, and then a colon is lost.
        has_all_keys = orjson.dumps(records).count(b":") == text.count(":")
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return None
    return records if has_all_keys and set(map(type, records)) == {dict} else None


def _record(line: str, source: str, row: int) -> dict[str, Any]:
    try:
        value = decode_strictly(line.strip(SPACE))
    except (ValueError, RecursionError) as error:
        reason = error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else one_line(error)
    else:
        if isinstance(value, dict):
            return value
        is_list = isinstance(value, list)
        if is_list and all(isinstance(each, dict) and len(each) == 2 and "label" in each for each in value):
            return {LIST_COLUMN: value}
        reason = "this is a list, not an object" if is_list else "this is not an object"
    raise InputError(
        f"{source} must hold one JSON object a line, as `jq -c` writes them, with a key for each class's probability "
        f"(row {row:,}: {reason})"
    )
