"""Frames and columns of any library, through narwhals. None of those libraries is imported for its own sake."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.checks import as_numbers, is_tensor, without_tensors
from reshift.core.errors import InputError
from reshift.inputs.matching import NO_LABEL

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

    frame = narwhals.from_native(value, eager_only=True, pass_through=True)
    return frame if isinstance(frame, narwhals.DataFrame) else None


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
    if is_pandas(data, "Series"):
        return _numbers_of_column(data, what), None
    if is_pandas(data, "DataFrame"):
        names = distinct(data.columns.tolist(), f"{what} columns")
        if (values := data.to_numpy()).dtype.kind in "biuf":
            return as_numbers(values, what), names
        columns = {name: _numbers_of_column(column, f"{what}: column {name!r}") for name, column in data.items()}
        return np.array(list(columns.values())).T, names
    if isinstance(data, Mapping):
        raise InputError(f"{what} is a mapping; pass columns as a DataFrame, and one record as [record]")
    frame = as_frame(data)
    if frame is None:
        return as_numbers(data, what), None
    names = frame.columns
    if all(kind.is_numeric() for kind in frame.schema.values()):
        values = as_numbers(frame.to_numpy(), what)
    else:
        values = np.array([as_numbers(frame[name].to_list(), f"{what}: column {name!r}") for name in names]).T
    # These are the names that polars gives to the columns of an array.
    return values, None if names == [f"column_{place}" for place in range(len(names))] else names


def _numbers_of_column(column: Any, what: str) -> Floats:
    """pandas's own types have a gap of their own."""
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


def rows_of(data: Any, rows: Integers, count: int, what: str) -> Any:
    """Some of the `count` rows of a frame, a dict of columns or an array."""
    if isinstance(data, Mapping):
        return {name: rows_of(column, rows, count, what) for name, column in data.items()}
    length = data.shape[0] if hasattr(data, "shape") else len(data)
    if length != count:
        raise InputError(f"{what} has {length:,} rows, and its predictions have {count:,}")
    if isinstance(data, list | tuple):
        return [data[row] for row in rows]
    if is_pandas(data, "DataFrame", "Series"):
        return data.iloc[rows]
    return data.take(rows) if type(data).__module__.startswith("pyarrow") else data[rows]


def categories(values: Any, rows: int, what: str) -> tuple[list[Any], Integers]:
    """The distinct values of a column, and each row's place among them: NO_LABEL for None and NaN."""
    values = without_tensors(values)
    if isinstance(values, np.ndarray) or not hasattr(values, "__len__") or as_frame(values) is not None:
        values = np.asarray(values)
        values = values[:, 0] if values.ndim == 2 and values.shape[1] == 1 else values
    elif isinstance(values, list | tuple | range):
        values = np.array(values, object)
    if isinstance(values, str):
        raise InputError(f"{what} needs one value for each of {rows} rows; got the text {values!r}, not a column")
    shape = values.shape if hasattr(values, "shape") else (len(values),)
    if shape != (rows,):
        advice = "; of one-hot rows, pass their argmax(1)" if len(shape) == 2 else ""
        raise InputError(f"{what} needs one value for each of {rows} rows; its shape is {shape}{advice}")
    if isinstance(getattr(values, "dtype", None), np.dtype) and values.dtype.kind in "biuf":
        return _numeric_categories(np.asarray(values))
    if is_pandas(values, "Series", "Index", "Categorical"):
        # Arrow would take apart pandas's own kinds of value, such as the intervals of `cut`.
        codes, found = sys.modules["pandas"].factorize(values)
        return list(map(native, found.tolist())), codes
    return _arrow_categories(values)


def _numeric_categories(numbers: Floats) -> tuple[list[Any], Integers]:
    if numbers.dtype.kind in "iu" and numbers.min() >= 0 and numbers.max() < len(numbers):
        # Counting is many times faster than sorting.
        seen = np.bincount(numbers.astype(np.intp, copy=False)) > 0
        return np.flatnonzero(seen).tolist(), (seen.cumsum() - 1)[numbers]
    found, codes = np.unique(numbers, return_inverse=True)
    if found.dtype.kind == "f" and np.isnan(found[-1]):
        return found[:-1].tolist(), np.where(codes == len(found) - 1, NO_LABEL, codes)
    return found.tolist(), codes


def as_arrow(values: Any) -> Any:
    """Any column as one array. Values of mixed types become text."""
    import pyarrow as pa

    try:
        cells = values.to_arrow() if hasattr(values, "to_arrow") else values
        cells = cells if isinstance(cells, pa.Array | pa.ChunkedArray) else pa.array(cells, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):
        cells = pa.array([None if each is None else str(each) for each in values], pa.string())
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _arrow_categories(values: Any) -> tuple[list[Any], Integers]:
    cells = as_arrow(values)
    if cells.type.num_fields:
        cells = as_arrow([None if each is None else str(each) for each in cells.to_pylist()])
    encoded = cells.dictionary_encode()
    codes = encoded.indices.cast("int64").fill_null(NO_LABEL).to_numpy()
    # A categorical column also lists values that no row has.
    found = encoded.dictionary
    used = np.bincount(codes + 1, minlength=len(found) + 1)[1:] > 0
    used &= ~found.is_null(nan_is_null=True).to_numpy(zero_copy_only=False)
    renumbered = np.append(np.where(used, used.cumsum() - 1, NO_LABEL), NO_LABEL)
    return found.filter(used).to_pylist(), renumbered[codes]
