"""What a user gives for each row of the predictions, brought into line with their checked rows."""

import sys
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.checks import check_weights, without_tensors
from reshift.core.errors import InputError
from reshift.inputs.frames import as_arrow, as_frame, is_pandas, native, numbers_and_names
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.predictions import Predictions

# The distinct values of a column, and each row's place among them: NO_LABEL for a gap.
Categories = tuple[list[Any], Integers]


def read_weights(predictions: Predictions, given: Any, what: str = "sample_weight") -> Floats | None:
    if given is None:
        return None
    container = predictions.container
    weights = numbers_and_names(_in_row_order(predictions, given, what), what)[0]
    if container.present is not None and weights.shape == container.shape[:1]:
        weights = weights[container.present]
    with predictions.located():
        return check_weights(weights, len(predictions.values), what)


def read_features(predictions: Predictions, given: Any, what: str) -> Any:
    """A frame, dict of columns or array, cut down to the checked rows."""
    given, present = _in_row_order(predictions, given, what), predictions.container.present
    if given is None or present is None:
        return given
    if isinstance(given, Mapping):
        return {name: read_features(predictions, column, what) for name, column in given.items()}
    length, count = given.shape[0] if hasattr(given, "shape") else len(given), predictions.container.shape[0]
    if length != count:
        raise InputError(f"{what} has {length:,} rows, and its predictions have {count:,}")
    if isinstance(given, list | tuple):
        return [given[row] for row in present]
    takes = is_pandas(given, "DataFrame", "Series") or type(given).__module__.startswith("pyarrow")
    return given.take(present) if takes else given[present]


def read_categories(predictions: Predictions, given: Any, what: str) -> Categories:
    """Of the checked rows only."""
    container = predictions.container
    rows = _rows_by_index(predictions, given, what)
    values, codes = _encoded(_column(given, container.shape[0] if rows is None else len(rows), what))
    if rows is not None:
        codes, own = np.full(container.shape[0], NO_LABEL), codes
        codes[rows] = own
    codes = codes if container.present is None else codes[container.present]
    used = np.bincount(codes + 1, minlength=len(values) + 1)[1:] > 0
    renumbered = codes if used.all() else np.append(used.cumsum() - 1, NO_LABEL)[codes]
    return list(compress(values, used.tolist())), renumbered


def _column(given: Any, rows: int, what: str) -> Any:
    values = without_tensors(given)
    if isinstance(values, str):
        raise InputError(f"{what} needs one value for each of {rows} rows; got the text {values!r}, not a column")
    if isinstance(values, list | tuple | range):
        values = np.array(values, object)
    elif isinstance(values, np.ndarray) or not hasattr(values, "__len__") or as_frame(values) is not None:
        values = np.asarray(values)
        values = values[:, 0] if values.shape[1:] == (1,) else values
    shape = values.shape if hasattr(values, "shape") else (len(values),)
    if shape != (rows,):
        advice = "; of one-hot rows, pass their argmax(1)" if len(shape) == 2 else ""
        raise InputError(f"{what} needs one value for each of {rows} rows; its shape is {shape}{advice}")
    return values


def _encoded(column: Any) -> tuple[Sequence[Any], Integers]:
    """Some values, and each row's place among them. None and NaN have NO_LABEL."""
    if isinstance(getattr(column, "dtype", None), np.dtype) and column.dtype.kind in "biuf":
        numbers = np.asarray(column)
        # Small whole numbers are their own codes, which is many times faster than sorting.
        if numbers.dtype.kind in "iu" and numbers.min() >= 0 and numbers.max() < len(numbers):
            return range(int(numbers.max()) + 1), numbers.astype(np.intp)
        values, codes = np.unique(numbers, return_inverse=True)
        return values.tolist(), np.where(np.isnan(numbers), NO_LABEL, codes)
    if is_pandas(column, "Series", "Index", "Categorical"):
        # Arrow would take apart pandas's own kinds of value, such as the intervals of `cut`.
        codes, values = sys.modules["pandas"].factorize(column)
        return list(map(native, values.tolist())), codes
    cells = as_arrow(column)
    if cells.type.num_fields:
        cells = as_arrow([None if each is None else str(each) for each in cells.to_pylist()])
    encoded = cells.dictionary_encode()
    # In NumPy, since Arrow is slow to hand back the memory that it has used.
    codes = np.array(encoded.indices.fill_null(0), np.intp)
    codes[np.asarray(cells.is_null(nan_is_null=True))] = NO_LABEL
    return encoded.dictionary.to_pylist(), codes


def _in_row_order(predictions: Predictions, given: Any, what: str) -> Any:
    rows = _rows_by_index(predictions, given, what)
    return given if rows is None else given.iloc[rows.argsort()]


def _rows_by_index(predictions: Predictions, given: Any, what: str) -> Integers | None:
    """Where a pandas column's rows stand among the predictions', if it has their index or a part of it."""
    original = predictions.container.original
    if not (is_pandas(given, "Series", "DataFrame") and is_pandas(original, "Series", "DataFrame")):
        return None
    if original.index.equals(given.index) or not (original.index.is_unique and given.index.is_unique):
        return None
    if given.empty or not given.index.isin(original.index).all():
        return None
    # An index of 0, 1, 2, … may say nothing of the rows, as in a frame made from predict_proba.
    is_counter = [np.array_equal(each.index, np.arange(len(each))) for each in (given, original)]
    if is_counter[0] or (is_counter[1] and len(given) == len(original)):
        raise InputError(
            f"{what}: the index is not the predictions', and one of the two only counts the rows. To go by the index, "
            f"pass {what}.reindex(probs.index); to go by position, pass one for every row, as {what}.to_numpy()"
        )
    return original.index.get_indexer(given.index)
