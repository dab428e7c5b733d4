"""Writing JSON Lines. A row that was read as JSON keeps its text, but for the values that change."""

import json
from collections.abc import Iterator
from itertools import count
from math import isfinite
from typing import Any, BinaryIO

from reshift.tables.json_lines import LIST_COLUMN, past_space
from reshift.tables.table import Changes, Table
from reshift.tables.values import as_json_values, changed_column, with_changes

BETWEEN = " ,:\t\r\n"
_decode = json.JSONDecoder().raw_decode
_encode = json.JSONEncoder(ensure_ascii=False).encode


def write_json(stream: BinaryIO, piece: Table, changes: Changes) -> None:
    lines = _new_lines(piece, changes) if piece.json_lines is None else _own_lines(piece, changes)
    stream.write("".join(lines).encode())


def _new_lines(piece: Table, changes: Changes) -> list[str]:
    cells = with_changes(piece, changes)
    names, rows = cells.column_names, zip(*map(as_json_values, cells.columns), strict=True)
    return [_encode(dict(zip(names, row, strict=True))) + "\n" for row in rows]


def _own_lines(piece: Table, changes: Changes) -> list[str]:
    assert piece.json_lines is not None
    names = [piece.cells.column_names[column] for column in changes]
    columns = [
        new if isinstance(new, list) else as_json_values(changed_column(piece.cells[column], new))
        for column, new in changes.items()
    ]
    rows = zip(piece.json_lines.to_pylist(), *columns, strict=True)
    return [
        _changed_line(line, {name: value for name, value in zip(names, values, strict=True) if value is not None})
        for line, *values in rows
    ]


def _changed_line(line: str, new: dict[str, Any]) -> str:
    start = past_space(line, 0)
    if line[start] == "{":
        return _spliced(line, start, new)
    listed = _spliced(line, start, dict(enumerate(new.pop(LIST_COLUMN, ()))))
    if not new:
        return listed
    # A list has no place for a decision, so it moves into an object.
    bare = listed[start:].rstrip()
    return listed.replace(bare, _spliced(f"{{{_encode(LIST_COLUMN)}:{bare}}}", 0, new), 1)


def _spliced(text: str, start: int, new: dict[Any, Any]) -> str:
    """The text with these values in the object or list that opens at `start`. It takes them out of `new`."""
    parts: list[str] = []
    kept_from, end = 0, start + 1
    for key, old, begin, end in _members(text, start):
        if key in new:
            parts += text[kept_from:begin], _written(new.pop(key), old, text[begin:end])
            kept_from = end
        if not new:
            return "".join(parts) + text[kept_from:]
    # A list may grow, as when a label that was left out gains some probability. A record's gaps stay gaps.
    if text[start] == "[":
        added = "".join(f",{_encode(value)}" for value in new.values())
    else:
        added = "".join(f",{_encode(key)}:{_encode(value)}" for key, value in new.items() if value is not None)
    return "".join([*parts, text[kept_from:end], added if end > start + 1 else added[1:], text[end:]])


def _written(value: Any, old: Any, old_text: str) -> str:
    if isinstance(value, dict) and isinstance(old, dict):
        return _spliced(old_text, 0, dict(value))
    if isinstance(value, list) and isinstance(old, list) and len(value) >= len(old):
        return _spliced(old_text, 0, dict(enumerate(value)))
    if value == old and isinstance(value, bool) == isinstance(old, bool):
        return old_text
    # Five times as fast as the encoder.
    return repr(float(value)) if isinstance(value, float) and isfinite(value) else _encode(value)


def _members(text: str, start: int) -> Iterator[tuple[str | int, Any, int, int]]:
    """Each key or place in valid JSON, with its value and where the parser found that to begin and end."""
    position, is_object = start + 1, text[start] == "{"
    for key in count():
        while text[position] in BETWEEN:
            position += 1
        if text[position] in "]}":
            return
        if is_object:
            key, position = _decode(text, position)
            while text[position] in BETWEEN:
                position += 1
        value, end = _decode(text, position)
        yield key, value, position, end
        position = end
