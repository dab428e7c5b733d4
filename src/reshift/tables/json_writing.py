"""Writing JSON Lines. A row that was read as JSON keeps its text, but for the values that change."""

import json
from contextlib import suppress
from itertools import pairwise
from json.scanner import make_scanner
from math import isfinite
from typing import Any, BinaryIO

import numpy as np
import orjson
import pyarrow as pa

from reshift.core.arrays import Floats
from reshift.tables.json_lines import LIST_COLUMN, SPACE, decode_strictly
from reshift.tables.table import Changes, Edits, Table
from reshift.tables.values import as_json_values, changed_column, with_changes

BETWEEN = " ,:\t\r\n"
# By key or place, the JSON text of each new value, or the patch of a list or record within.
Patch = dict[Any, Any]
# Under this key, the patch of a list holds its items' new order, if they have one.
ORDER = None
# The parser gives the value at a position, and where it ends. Here that alone counts, so floats are not converted.
_scan = make_scanner(json.JSONDecoder(parse_float=len))  # type: ignore[arg-type]
_encode = json.JSONEncoder(ensure_ascii=False).encode


def write_json(stream: BinaryIO, edits: Edits) -> None:
    for piece, changes in edits:
        lines = _own_lines(piece.json_lines, piece.cells, changes) if piece.json_lines else _new_lines(piece, changes)
        stream.write("".join(lines).encode())


def _new_lines(piece: Table, changes: Changes) -> list[str]:
    cells = with_changes(piece, changes)
    names, rows = cells.column_names, zip(*map(as_json_values, cells.columns), strict=True)
    return [_encode(dict(zip(names, row, strict=True))) + "\n" for row in rows]


def _own_lines(lines: list[str], cells: pa.Table, changes: Changes) -> list[str]:
    patches: list[Patch] = [{} for _ in lines]
    for column, new in changes.items():
        name, old = cells.field(column).name, cells[column]
        if isinstance(new, np.ndarray):
            by_row: list[Any] = _changed_numbers(new, old)
        else:
            values = new if isinstance(new, list) else as_json_values(changed_column(old, new))
            is_new = old.null_count == len(old)
            by_row = [
                None if value is None else _difference(value, None if is_new else _value_in(line, name))
                for value, line in zip(values, lines, strict=True)
            ]
        for patch, change in zip(patches, by_row, strict=True):
            if change:
                patch[name] = change
    return list(map(_patched_line, lines, patches))


def _changed_numbers(new: Floats, old: pa.ChunkedArray) -> list[str]:
    """Their text, which is empty for those that stay."""
    if pa.types.is_floating(old.type) or pa.types.is_integer(old.type):
        new = np.where(new == old.to_numpy(), np.nan, new)
    listed = orjson.dumps(np.ascontiguousarray(new), option=orjson.OPT_SERIALIZE_NUMPY)
    return listed[1:-1].decode().replace("null", "").split(",")


def _value_in(line: str, name: str) -> Any:
    record = json.loads(line.strip(SPACE))
    return (record if isinstance(record, dict) else {LIST_COLUMN: record}).get(name)


def revised(text: str, old: Any, new: Any) -> str:
    """The JSON text of `old`, with the content of `new`. All that stays keeps its spelling, even if it moves."""
    if _encode(old) == text:
        # Python wrote it, so it has no spelling to lose. This is twice as fast.
        return _encode(new)
    try:
        change = _difference(new, decode_strictly(text)) or {}
    except (ValueError, RecursionError):
        # Of a key that is there twice, the patch would reach the first value, and a reader takes the last.
        return _encode(new)
    return change if isinstance(change, str) else _patched(text, 0, change)


def _difference(new: Any, old: Any) -> Patch | str:
    """Empty if there is none. A list may grow, as when a label that was left out gains some probability."""
    if isinstance(new, list) and isinstance(old, list) and len(new) >= len(old):
        order = _origins(new, old)
        patch: Patch = {} if order == sorted(order) else {ORDER: order}
        for place, item in zip(order, new, strict=True):
            if change := _difference(item, old[place]) if place < len(old) else _encode(item):
                patch[place] = change
        return patch
    if isinstance(new, list | dict) and isinstance(old, str):
        return _encode(revised(old.strip(), json.loads(old.strip()), new))
    if isinstance(new, dict) and isinstance(old, dict) and new.keys() >= old.keys():
        return {key: change for key, value in new.items() if (change := _difference(value, old.get(key)))}
    if new == old and isinstance(new, bool) == isinstance(old, bool):
        return ""
    # On numbers, orjson is ten times as fast as the encoder.
    return orjson.dumps(float(new)).decode() if isinstance(new, float) and isfinite(new) else _encode(new)


def _origins(new: list[Any], old: list[Any]) -> list[int]:
    """Where each item stood, with any that was added at the end. Records go by a label that tells them apart."""
    if old and all(isinstance(item, dict) for item in (*old, *new)):
        # Two scores may have changed places by chance, so floats are tried last.
        for key in sorted(old[0], key=lambda key: isinstance(old[0][key], float)):
            with suppress(KeyError, TypeError):
                places = {item[key]: place for place, item in enumerate(old)}
                if len(places) == len(old):
                    order = [places.setdefault(item[key], len(places)) for item in new]
                    if len(places) == len(set(order)) == len(new):
                        return order
    return list(range(len(new)))


def _patched_line(line: str, patch: Patch) -> str:
    start = len(line) - len(line.lstrip(SPACE))
    if line[start] == "{":
        return _patched(line, start, patch)
    listed = _patched(line, start, patch.pop(LIST_COLUMN, {}))
    if not patch:
        return listed
    # A list has no place for a decision, so it moves into an object.
    bare = listed.strip(SPACE)
    return listed.replace(bare, _patched(f"{{{_encode(LIST_COLUMN)}:{bare}}}", 0, patch), 1)


def _patched(text: str, start: int, patch: Patch) -> str:
    """Valid JSON, with the patch of the object or list that opens at `start`. That empties the patch."""
    if order := patch.pop(ORDER, None):
        return _reordered(_patched(text, start, patch), start, order)
    is_object, key = text[start] == "{", -1
    done, kept_from, end = "", 0, start + 1
    while patch:
        begin = end
        while text[begin] in BETWEEN:
            begin += 1
        if text[begin] in "]}":
            added = "".join(f",{_encode(key)}:{new}" if is_object else f",{new}" for key, new in patch.items())
            return done + text[kept_from:end] + (added if end > start + 1 else added[1:]) + text[end:]
        if is_object:
            key, begin = _scan(text, begin)
            while text[begin] in BETWEEN:
                begin += 1
        else:
            key += 1
        end = _scan(text, begin)[1]
        if new := patch.pop(key, None):
            done += text[kept_from:begin] + (new if type(new) is str else _patched(text[begin:end], 0, new))
            kept_from = end
    return done + text[kept_from:]


def _reordered(text: str, start: int, order: list[int]) -> str:
    """The items of the list that opens at `start` move whole. The commas and spaces between them stay."""
    edges = [start + 1]
    for _ in order:
        begin = edges[-1]
        while text[begin] in BETWEEN:
            begin += 1
        edges += [begin, _scan(text, begin)[1]]
    parts = [text[begin:end] for begin, end in pairwise([0, *edges[1:], len(text)])]
    items = parts[1::2]
    parts[1::2] = [items[place] for place in order]
    return "".join(parts)
