"""Frames and columns of any library, through narwhals. None of those libraries is imported for its own sake."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.checks import as_numbers, is_tensor
from reshift.core.errors import InputError

PLAIN = np.ndarray | list | tuple | float | int | dict | None


def is_pandas(value: Any, *kinds: str) -> bool:
    pandas = None if type(value) is np.ndarray else sys.modules.get("pandas")
    return pandas is not None and isinstance(value, tuple(getattr(pandas, kind) for kind in kinds))


def is_named(value: Any) -> bool:
    """Whether it gives one value for each of some names."""
    return isinstance(value, Mapping) or is_pandas(value, "Series")


def as_frame(value: Any) -> Any:
    """A narwhals frame, or None if the value is no frame."""
    if isinstance(value, PLAIN):
        return None
    import narwhals

    if is_pandas(value, "DataFrame"):
        distinct(value.columns, "the frame's columns")
    frame = narwhals.from_native(value, eager_only=True, pass_through=True)
    return frame if isinstance(frame, narwhals.DataFrame) else None


def columns_of(data: Any) -> list[tuple[Any, Any]] | None:
    """Each name and column of a dict or a frame. None for anything else."""
    if isinstance(data, Mapping) or is_pandas(data, "DataFrame"):
        return list(data.items())
    frame = as_frame(data)
    return None if frame is None else [(column.name, column.to_native()) for column in frame.iter_columns()]


def native(name: Any) -> Any:
    return name.item() if isinstance(name, np.generic) else name


def distinct(names: Any, what: str) -> list[Any]:
    natives = [native(name) for name in names]
    if len(set(natives)) < len(natives):
        raise InputError(f"{what}: {next(name for name in natives if natives.count(name) > 1)!r} appears twice")
    return natives


def name_of(column: Any) -> Any:
    name = getattr(column, "name", None)
    return None if isinstance(name, str) and not name else name


def numbers_and_names(data: Any, what: str) -> tuple[Floats, list[Any] | None]:
    """The values of a frame, column, array or list, with NaN for gaps; and a frame's column names."""
    if isinstance(data, Mapping):
        raise InputError(f"{what} is a mapping; pass columns as a DataFrame, and one record as [record]")
    if is_pandas(data, "DataFrame"):
        names, values = distinct(data.columns.tolist(), f"{what} columns"), data.to_numpy()
    elif (frame := as_frame(data)) is not None:
        is_numeric = all(kind.is_numeric() for kind in frame.schema.values())
        names, values = frame.columns, frame.to_numpy() if is_numeric else None
    else:
        return _numbers(data, what), None
    if values is None or values.dtype.kind not in "biuf":
        values = np.array([_numbers(column, f"{what}: column {name!r}") for name, column in columns_of(data) or ()]).T
    # These are the names that polars gives to the columns of an array.
    is_unnamed = not is_pandas(data, "DataFrame") and names == [f"column_{place}" for place in range(len(names))]
    return as_numbers(values, what), None if is_unnamed else names


def _numbers(column: Any, what: str) -> Floats:
    """pandas's own types have a gap of their own."""
    if not is_pandas(column, "Series"):
        return as_numbers(column, what)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return as_numbers(column.to_numpy(), what)
    return as_numbers(column.to_numpy(float if column.dtype.kind in "biuf" else object, na_value=np.nan), what)


def like(original: Any, values: Floats, *, own_kind: bool = False) -> Any:
    """The values in the original's kind of container. Frames other than pandas's give an array, unless `own_kind`."""
    if isinstance(original, np.ndarray):
        return values
    if isinstance(original, list | tuple):
        return values.tolist()
    if is_tensor(original):
        torch = sys.modules["torch"]
        kind = torch.float64 if original.dtype == torch.float64 else torch.float32
        return torch.tensor(np.ascontiguousarray(values), dtype=kind, device=original.device)
    if is_pandas(original, "DataFrame"):
        return type(original)(values, index=original.index, columns=original.columns, copy=False)
    if is_pandas(original, "Series"):
        return type(original)(values, index=original.index, name=original.name)
    if not own_kind:
        return values
    import narwhals

    given = narwhals.from_native(original, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(given, narwhals.DataFrame):
        return narwhals.from_numpy(values, given.columns, backend=given.implementation).to_native()
    if isinstance(given, narwhals.Series):
        return narwhals.new_series(given.name, values, backend=given.implementation).to_native()
    return values


def as_arrow(values: Any) -> Any:
    """Any column as one array. Values of mixed types become text."""
    import pyarrow as pa

    try:
        cells = values.to_arrow() if hasattr(values, "to_arrow") else values
        cells = cells if isinstance(cells, pa.Array | pa.ChunkedArray) else pa.array(cells, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):
        cells = pa.array([None if each is None else str(each) for each in values], pa.string())
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
