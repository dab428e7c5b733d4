"""What a user gives for each row of the predictions, brought into line with their checked rows."""

from typing import Any

import numpy as np

from reshift.core.arrays import Floats, Integers
from reshift.core.checks import check_weights
from reshift.core.errors import InputError
from reshift.inputs.frames import categories, is_pandas, numbers_and_names, rows_of
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.predictions import Predictions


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
    return given if given is None or present is None else rows_of(given, present, predictions.container.shape[0], what)


def read_categories(predictions: Predictions, given: Any, what: str) -> tuple[list[Any], Integers]:
    """The distinct values of a column, and each checked row's place among them. A row that it lacks has NO_LABEL."""
    container = predictions.container
    rows = _rows_by_index(predictions, given, what)
    found, codes = categories(given, container.shape[0] if rows is None else len(rows), what)
    if rows is not None:
        codes, own = np.full(container.shape[0], NO_LABEL), codes
        codes[rows] = own
    return found, codes if container.present is None else codes[container.present]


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
