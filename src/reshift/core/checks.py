"""Checks of numeric input. They run once, at the public door, and never modify their argument."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from reshift.core.arrays import Booleans, Floats
from reshift.core.errors import InputError, RowError
from reshift.core.names import is_missing, plain

MAX_CLASSES = 5_000
MAX_CELLS = 1_000_000_000
# How far past 0 or 1 a probability may be: what 1 - p - q leaves behind when p and q have four decimals.
ROUNDING = 1.001e-4
# A logit this far below its row's greatest is a probability of exactly 0, and unlike −∞ it can be calibrated.
LOG_OF_ZERO = -800.0


def sum_slack(classes: int) -> float:
    """How far from 1 a sum may be: each entry rounded to two decimals, and 0.05 at most."""
    return min(0.005 * classes, 0.05) + 1e-7


def check_size(rows: int, classes: int, what: str) -> None:
    if classes > MAX_CLASSES:
        raise InputError(f"{what} has {classes:,} classes; the limit is {MAX_CLASSES:,}")
    if rows * classes > MAX_CELLS:
        raise InputError(f"{what} has {rows:,} × {classes:,} values; the limit is {MAX_CELLS:,}")


def is_tensor(values: Any) -> bool:
    """PyTorch is never imported for its own sake."""
    return "torch" in sys.modules and isinstance(values, sys.modules["torch"].Tensor)


def without_tensors(values: Any) -> Any:
    """A tensor as an array, and a list of them as a list of arrays. NumPy has no bfloat16, and no gradients."""
    if isinstance(values, list | tuple) and values and is_tensor(values[0]):
        return [without_tensors(each)[()] if is_tensor(each) else each for each in values]
    if not is_tensor(values):
        return values
    is_narrow = values.is_floating_point() and values.element_size() < 4
    return (values.float() if is_narrow else values).numpy(force=True)


def number_of(cell: Any) -> float:
    """A number, also in quotes; 1 and 0 for a verdict of True or False; NaN for a gap."""
    if cell is None:
        return np.nan
    try:
        return float(cell.item() if is_tensor(cell) and not cell.ndim else cell)
    except ValueError:
        if plain(cell) in ("true", "false"):
            return float(plain(cell) == "true")
        if is_missing(cell):
            return np.nan
        raise ValueError(f"{cell!r:.60} is not a number") from None


def as_numbers(values: Any, what: str) -> Floats:
    """A float array. float32 stays as it is, since a converted copy would triple the memory."""
    if type(values) is np.ndarray and values.dtype == float:
        return values
    try:
        array = np.asarray(
            np.ma.filled(values.astype(float), np.nan) if np.ma.isMA(values) else without_tensors(values)
        )
        if array.dtype.kind in "cmM":
            raise TypeError(f"found {array.dtype}")
        if array.dtype.kind in "OU":
            return np.reshape(list(map(number_of, array.ravel().tolist())), array.shape)
        return array if array.dtype == np.float32 else array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be real numbers, in rows of one length ({error})") from None


def check_matrix(values: Any, what: str) -> Floats:
    matrix = as_numbers(values, what)
    if matrix.ndim > 2:
        raise InputError(
            f"{what} has the shape {matrix.shape}, and needs a row for each prediction and a column for each class: "
            "np.moveaxis(probs, class_axis, -1).reshape(-1, class_count). Correct a multi-label model label by label"
        )
    if matrix.ndim != 2 or matrix.shape[0] < 1 or matrix.shape[1] < 2:
        raise InputError(
            f"{what} must have one row or more and a column for each of two or more classes; "
            f"its shape is {matrix.shape}"
        )
    check_size(len(matrix), matrix.shape[1], what)
    return matrix


def check_logits(values: Any, what: str) -> Floats:
    logits = check_matrix(values, what).astype(float, copy=False)
    _refuse_first(~(np.abs(logits) < 1e100), logits, what, "is not a finite logit")
    return logits


def check_probs(values: Any, what: str = "probs") -> Floats:
    """Rows that are distributions up to rounding. `Rows` renormalises them as it copies."""
    probs = check_matrix(values, what)
    slack = sum_slack(probs.shape[1])
    smallest = probs.min()
    if not smallest >= 0:
        _refuse_first(~(probs >= -ROUNDING), probs, what, "is not a probability")
        probs = np.maximum(probs, 0)
    with np.errstate(over="ignore", invalid="ignore"):
        sums = np.einsum("ij->i", probs)
    if not (1 - slack <= sums.min() and sums.max() <= 1 + slack):
        _refuse_first(probs > 1 + slack, probs, what, "is not a probability")
        row = int(np.argmax(np.abs(sums - 1) > slack))
        raise RowError(what, f"the probabilities sum to {sums[row]:.6g}, not 1", row)
    return probs


def check_scores(scores: Floats, what: str, *, logits: bool = False) -> Floats:
    """One number a row, for the second of two classes, as n×2. A missing number makes a missing row."""
    outside = np.isinf(scores) if logits else np.abs(scores - 0.5) > 0.5 + ROUNDING
    _refuse_first(outside, scores, what, "is not a finite logit" if logits else "is not a probability")
    both = np.empty((len(scores), 2))
    both[:, 1] = scores if logits else scores.clip(0, 1)
    both[:, 0] = 0 * both[:, 1] if logits else 1 - both[:, 1]
    return both


def scale_of(values: Floats) -> float:
    """100 if the first complete row holds percentages, and else 1. `check_probs` holds the other rows to it."""
    for row in values:
        total = float(row.sum())
        if not np.isnan(total):
            return 100.0 if abs(total / 100 - 1) <= sum_slack(len(row)) else 1.0
    return 1.0


def _refuse_first(faults: Floats, values: Floats, what: str, problem: str) -> None:
    if faults.any():
        # Its row, and in a matrix its column.
        place = np.unravel_index(np.argmax(faults), faults.shape)
        raise RowError(what, f"{values[place]:.6g} {problem}", *map(int, place))


def check_per_class(values: Any, names: Sequence[Any], what: str) -> Floats:
    vector = as_numbers(values, what).astype(float)
    if vector.shape != (len(names),):
        raise InputError(f"{what} needs one number for each of {len(names)} classes; its shape is {vector.shape}")
    usable = (vector >= -1e-12) & (vector < np.inf)
    if not usable.all():
        fault = int(np.argmin(usable))
        raise InputError(f"{what}: class {names[fault]!r} has {vector[fault]:.6g}; it must be 0 or more")
    return np.maximum(vector, 0)


def are_shares(rows: Floats) -> Booleans:
    """Whether each row holds fractions that sum to 1, percentages that sum to 100, or whole counts."""
    totals, slack = rows.sum(-1), sum_slack(rows.shape[-1])
    counts = (totals > 0) & (rows == np.floor(rows)).all(-1)
    summed = (np.abs(totals - 1) <= slack) | (np.abs(totals / 100 - 1) <= slack)
    return (rows >= -1e-12).all(-1) & (totals < np.inf) & (summed | counts)


def check_shares(values: Any, names: Sequence[Any], what: str) -> Floats:
    shares = check_per_class(values, names, what)
    total = shares.sum()
    if abs(total - 1) > 1e-9 and not are_shares(shares):
        raise InputError(f"{what} sums to {total:.6g}, not 1; give fractions, percentages or whole counts")
    return shares / total


def check_weights(values: Any, rows: int, what: str = "sample_weight") -> Floats:
    weights = as_numbers(values, what).astype(float, copy=False)
    if weights.shape != (rows,):
        raise InputError(f"{what} needs one number for each of {rows} rows; its shape is {weights.shape}")
    check_each_weight(weights, what)
    if not weights.any():
        raise InputError(f"{what} is 0 in every row; some weight must be above zero")
    # Scaled first, so that huge weights cannot overflow their sum.
    return weights / weights.max()


def check_each_weight(weights: Floats, what: str) -> None:
    usable = (weights >= 0) & (weights < np.inf)
    _refuse_first(~usable, weights, what, "is not a finite weight of 0 or more")
