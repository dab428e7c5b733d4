"""Lists, columns and frames whose cells are nested, as a list of rows and back."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reshift.core.checks import without_tensors
from reshift.inputs.frames import as_frame, columns_of, is_pandas
from reshift.inputs.records import NESTED, is_pair


def nested_rows(data: Any) -> Sequence[Any] | None:
    """None if the cells are plain. A frame's row is a dict of its nested columns."""
    if isinstance(data, list | tuple):
        first = next((row for row in data if row is not None), None)
        entry = first[0] if isinstance(first, list | tuple) and first else first
        return data if isinstance(entry, Mapping) or is_pair(entry) else None
    if not hasattr(data, "columns"):
        return _nested_cells(data)
    # Going through the columns would take longer than to read a small frame.
    if is_pandas(data, "DataFrame") and (data if len(data) < 1000 else data.head()).to_numpy().dtype != object:
        return None
    frame = None if is_pandas(data, "DataFrame") else as_frame(data)
    if frame is not None and all(kind.is_numeric() for kind in frame.schema.values()):
        return None
    nested = {name: cells for name, column in columns_of(data) or () if (cells := _nested_cells(column))}
    return [dict(zip(nested, row, strict=True)) for row in zip(*nested.values(), strict=True)] or None


def _nested_cells(column: Any) -> list[Any] | None:
    if hasattr(column, "to_pylist"):
        return column.to_pylist() if column.type.num_fields else None
    kind = getattr(column, "dtype", None)
    if hasattr(kind, "is_nested"):
        return column.to_list() if column.dtype.is_nested() else None
    if getattr(kind, "kind", None) != "O" or column.ndim != 1:
        return None
    cells = without_tensors(column.tolist())
    return cells if any(isinstance(cell, NESTED) for cell in cells) else None


def nested_like(original: Any, rows: list[Any]) -> Any:
    """New rows in the container that `nested_rows` took the old ones from."""
    if isinstance(original, list | tuple):
        return rows
    if not hasattr(original, "columns"):
        return _column_like(original, rows)
    import narwhals

    columns = {name: _column_like(original[name], [row[name] for row in rows]) for name in rows[0]}
    series = [narwhals.from_native(column, series_only=True).alias(name) for name, column in columns.items()]
    return as_frame(original).with_columns(series).to_native()


def _column_like(original: Any, cells: list[Any]) -> Any:
    if isinstance(original, np.ndarray):
        return np.fromiter(cells, object, len(cells))
    if is_pandas(original, "Series"):
        return type(original)(cells, index=original.index, name=original.name, dtype=object)
    if not hasattr(original, "to_pylist"):
        return type(original)(original.name, cells, strict=False)
    import pyarrow as pa

    array = pa.array(cells, pa.map_(original.type.key_type, pa.float64()) if pa.types.is_map(original.type) else None)
    return pa.chunked_array([array]) if isinstance(original, pa.ChunkedArray) else array
