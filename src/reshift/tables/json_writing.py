"""Writing JSON Lines. A row that was read as JSON keeps its text, but for the values that change."""

import json
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import orjson
import pyarrow as pa

from reshift.core.arrays import Floats
from reshift.tables.json_lines import LIST_COLUMN, past_space
from reshift.tables.table import Changes, Table
from reshift.tables.values import as_json_values, changed_column, with_changes

_decode = json.JSONDecoder().raw_decode
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def write_json(stream: BinaryIO, piece: Table, changes: Changes) -> None:
    lines = _new_lines(piece, changes) if piece.json_lines is None else _own_lines(piece, changes)
    stream.write("".join(lines).encode())


def _new_lines(piece: Table, changes: Changes) -> list[str]:
    cells = with_changes(piece, changes)
    names, rows = cells.column_names, zip(*map(as_json_values, cells.columns), strict=True)
    return [_encode(dict(zip(names, row, strict=True))) + "\n" for row in rows]


def _own_lines(piece: Table, changes: Changes) -> list[str]:
    assert piece.json_lines is not None
    lines = piece.json_lines.to_pylist()
    numbers = {column: new for column, new in changes.items() if isinstance(new, np.ndarray)}
    if lines and numbers and (replaced := _with_numbers(lines, piece, numbers)):
        lines, changes = replaced, {column: new for column, new in changes.items() if column not in numbers}
    if not changes:
        return lines
    names = [piece.cells.column_names[column] for column in changes]
    columns = [
        new if isinstance(new, list) else as_json_values(changed_column(piece.cells[column], new))
        for column, new in changes.items()
    ]
    rows = zip(lines, *columns, strict=True)
    return [_changed_line(line, dict(zip(names, values, strict=True))) for line, *values in rows]


def _with_numbers(lines: list[str], piece: Table, numbers: dict[int, Floats]) -> list[str] | None:
    """All at once, which is ten times as fast. None unless a search finds the old numbers alone, in one order."""
    columns = {_encode(piece.cells.column_names[column]): column for column in numbers}
    pattern = rf"({'|'.join(map(re.escape, columns))})(\s*:\s*)(-?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)"
    # JSON holds no NUL.
    parts = re.split(pattern, "\0".join(lines))
    keys = parts[1 : 4 * len(columns) : 4]
    if set(keys) != set(columns) or parts[1::4] != keys * len(lines):
        return None
    old = np.column_stack([piece.numbers(columns[key], missing_allowed=True) for key in keys]).ravel()
    new = np.column_stack([numbers[columns[key]] for key in keys]).ravel()
    if np.isnan(new).any() or not np.array_equal(pa.array(parts[3::4]).cast(pa.float64()), old):
        return None
    parts[3::4] = orjson.dumps(new, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode().split(",")
    return "".join(parts).split("\0")


def _changed_line(line: str, new: dict[str, Any]) -> str:
    start = past_space(line, 0)
    if line[start] == "{":
        return _spliced(line, start, new)
    listed = _spliced(line, start, dict(enumerate(new.pop(LIST_COLUMN, None) or ())))
    if not new:
        return listed
    # A list has no place for a decision, so it moves into an object.
    bare = listed[start:].rstrip()
    return listed.replace(bare, _spliced(f"{{{_encode(LIST_COLUMN)}:{bare}}}", 0, new), 1)


def _spliced(text: str, start: int, new: dict[Any, Any]) -> str:
    """The text with these values in the object or list that opens at `start`. None leaves a value as it is."""
    unwritten = {key: value for key, value in new.items() if value is not None}
    parts: list[str] = []
    kept_from, end = 0, start + 1
    for key, old, begin, end in _members(text, start):
        value = unwritten.pop(key, None)
        if value is None or (value == old and isinstance(value, bool) == isinstance(old, bool)):
            continue
        if isinstance(value, dict | list) and type(old) is type(value):
            written = _spliced(text[begin:end], 0, value if isinstance(value, dict) else dict(enumerate(value)))
        else:
            written = repr(value) if isinstance(value, float) else _encode(value)
        parts += text[kept_from:begin], written
        kept_from = end
    # A list may grow, as when a label that was left out gains some probability.
    is_list = text[start] == "["
    added = "".join(
        f",{_encode(value)}" if is_list else f",{_encode(key)}:{_encode(value)}" for key, value in unwritten.items()
    )
    return "".join([*parts, text[kept_from:end], added if end > start + 1 else added[1:], text[end:]])


def _members(text: str, start: int) -> Iterator[tuple[str | int, Any, int, int]]:
    """Each key or place in valid JSON, with its value and where that begins and ends."""
    position, place = past_space(text, start + 1), 0
    while text[position] not in "]}":
        key = place
        if text[start] == "{":
            key, position = _decode(text, position)
            position = past_space(text, text.index(":", position) + 1)
        value, end = _decode(text, position)
        yield key, value, position, end
        position, place = past_space(text, end), place + 1
        if text[position] == ",":
            position = past_space(text, position + 1)
