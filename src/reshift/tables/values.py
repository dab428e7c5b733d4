"""Cells on their way from one format into another."""

import json
from base64 import b64encode
from itertools import chain
from math import isfinite, isnan
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reshift.tables.table import QUOTED, Changes, Table, is_text, unquoted


def with_changes(piece: Table, changes: Changes) -> pa.Table:
    """The cells as a typed format holds them: with no marks of quotes, and with a name of its own for each column."""
    fields, columns = list(piece.cells.schema), piece.cells.columns
    if piece.dialect is not None:
        names = _distinct([name.lstrip(QUOTED) for name in piece.cells.column_names])
        fields = [pa.field(name, pa.string()) for name in names]
        columns = [
            each if isinstance(changes.get(place), np.ndarray) else unquoted(each) for place, each in enumerate(columns)
        ]
    for place, new in changes.items():
        columns[place] = changed_column(columns[place], new)
        fields[place] = fields[place].with_type(columns[place].type)
    return pa.Table.from_arrays(columns, schema=pa.schema(fields, piece.cells.schema.metadata))


def changed_column(old: pa.ChunkedArray, new: Any) -> pa.Array:
    if isinstance(new, np.ndarray):
        gaps = np.isnan(new)
        if not gaps.any():
            return pa.array(new)
        # A missing number is NaN or null, and stays whichever it was.
        return pa.array(new, mask=gaps & old.is_null().to_numpy() if pa.types.is_floating(old.type) else gaps)
    if not isinstance(new, list):
        return _decisions_like(old.combine_chunks(), pc.dictionary_encode(new))
    if is_text(old):
        return pc.coalesce(pa.array(map(value_as_text, new), old.type), old.combine_chunks())
    cells = pa.array(new, _holding_floats(old.type, new))
    return pc.coalesce(cells, old.combine_chunks().cast(cells.type)) if cells.null_count > old.null_count else cells


def _holding_floats(kind: pa.DataType, values: list[Any]) -> pa.DataType:
    """The type, with floats of at least 32 bits wherever these values have floats."""
    values = [value for value in values if value is not None]
    if isinstance(kind, pa.BaseExtensionType):
        stored = _holding_floats(kind.storage_type, values)
        return kind if stored == kind.storage_type else stored
    if pa.types.is_struct(kind):
        inner = {field: [value.get(field.name) for value in values] for field in kind}
        return pa.struct([field.with_type(_holding_floats(field.type, own)) for field, own in inner.items()])
    if pa.types.is_map(kind):
        items = [item for value in values for item in dict(value).values()]
        return pa.map_(kind.key_field, kind.item_field.with_type(_holding_floats(kind.item_type, items)))
    if pa.types.is_nested(kind):
        item = kind.value_field.with_type(_holding_floats(kind.value_type, list(chain.from_iterable(values))))
        return pa.large_list(item) if pa.types.is_large_list(kind) else pa.list_(item, getattr(kind, "list_size", -1))
    return pa.float64() if kind != pa.float32() and any(isinstance(value, float) for value in values) else kind


def _decisions_like(old: pa.Array, new: pa.DictionaryArray) -> pa.Array:
    """In the type of the column that they replace, if that can hold every decision there could be."""
    is_categorical = pa.types.is_dictionary(old.type)
    cells = old.dictionary_decode() if is_categorical else old
    choices = new.dictionary.cast(pa.string())
    if _can_hold(cells, choices):
        choices = choices.cast(cells.type)
    decisions = choices.take(new.indices)
    if decisions.null_count:
        decisions = pc.coalesce(decisions, cells if cells.type == choices.type else as_text(cells))
    if not is_categorical or cells.type != choices.type:
        return decisions
    categories = pc.unique(pa.concat_arrays([old.dictionary, choices]))
    codes = pc.index_in(decisions, categories)
    return pa.DictionaryArray.from_arrays(codes, categories, ordered=old.type.ordered)


def _can_hold(cells: pa.Array, choices: pa.Array) -> bool:
    if is_text(cells):
        return True
    if not pa.types.is_primitive(cells.type) or pa.types.is_null(cells.type):
        return False
    try:
        typed = choices.cast(cells.type)
    except pa.ArrowException:
        return False
    # As an integer, the class 007 would lose its zeros.
    return not pa.types.is_integer(cells.type) or typed.cast(pa.string()).equals(choices)


def _distinct(names: list[str]) -> list[str]:
    """Only unnamed columns can share a name. All but the first are named as pandas would name them."""
    taken: dict[str, None] = {}
    for place, name in enumerate(names):
        while name in taken:
            name += f"Unnamed: {place}"
        taken[name] = None
    return list(taken)


def as_text(cells: pa.Array) -> pa.Array:
    """Lists and records become JSON, and bytes become Base64."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    kind = cells.type
    if is_text(cells) or pa.types.is_primitive(kind) or pa.types.is_decimal(kind):
        return cells.cast(pa.string())
    return pa.array([value_as_text(value) for value in as_json_values(cells)], pa.string())


def value_as_text(value: Any) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def as_json_values(cells: pa.Array | pa.ChunkedArray) -> list[Any]:
    kind = _within_python(cells.type)
    values = (cells if kind == cells.type else cells.cast(kind)).to_pylist()
    is_plain = is_text(cells) or pa.types.is_integer(kind) or pa.types.is_boolean(kind)
    return values if is_plain else [_json_value(value) for value in values]


def _json_value(value: Any) -> Any:
    if isinstance(value, float):
        # JSON has no such numbers.
        return value if isfinite(value) else None if isnan(value) else json.dumps(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list | tuple):
        return [_json_value(each) for each in value]
    if isinstance(value, dict):
        return {key: _json_value(each) for key, each in value.items()}
    return b64encode(value).decode() if isinstance(value, bytes) else str(value)


def _within_python(kind: pa.DataType) -> pa.DataType:
    """Python's own times end at microseconds."""
    if getattr(kind, "unit", None) == "ns":
        return pa.int64() if pa.types.is_duration(kind) else pa.string()
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_within_python(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_within_python(kind.key_type), _within_python(kind.item_type))
    if not hasattr(kind, "value_type") or (inner := _within_python(kind.value_type)) == kind.value_type:
        return kind
    return inner if pa.types.is_dictionary(kind) else pa.large_list(inner)
