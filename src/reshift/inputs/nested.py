"""Lists, columns and frames whose cells are nested, as a list of rows and back."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reshift.core.checks import without_tensors
from reshift.inputs.frames import as_frame, is_pandas
from reshift.inputs.records import NESTED, is_pair


def nested_rows(data: Any) -> Sequence[Any] | None:
    """None if the cells are plain. A frame's row is a dict of its nested columns."""
    if isinstance(data, list | tuple):
        first = next((row for row in data if row is not None), None)
        entry = first[0] if isinstance(first, list | tuple) and first else first
        return data if isinstance(entry, Mapping) or is_pair(entry) else None
    if not hasattr(data, "columns"):
        return _nested_cells(data)
    if is_pandas(data, "DataFrame"):
        # Listing the types would take a quarter of the time that a small frame takes to read.
        if len(data) < 1000 and data.to_numpy().dtype != object:
            return None
        places = [place for place, kind in enumerate(data.dtypes.tolist()) if kind.kind == "O"]
        columns = {data.columns[place]: data.iloc[:, place] for place in places}
    elif (frame := as_frame(data)) is not None:
        columns = {name: frame[name].to_native() for name, kind in frame.schema.items() if not kind.is_numeric()}
    else:
        return None
    nested = {name: cells for name, column in columns.items() if (cells := _nested_cells(column))}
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
    frame = None if is_pandas(original, "DataFrame") else as_frame(original)
    if frame is None and not is_pandas(original, "DataFrame"):
        return _column_like(original, rows)
    columns = {name: _column_like(original[name], [row[name] for row in rows]) for name in rows[0]}
    if frame is None:
        result = original.copy()
        for name, column in columns.items():
            result[name] = column
        return result
    import narwhals

    series = [narwhals.from_native(column, series_only=True).alias(name) for name, column in columns.items()]
    return frame.with_columns(series).to_native()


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
