"""From probabilities to decisions."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.checks import as_numbers
from reshift.core.errors import InputError
from reshift.core.names import listed
from reshift.inputs.containers import Predictions
from reshift.inputs.frames import is_named, is_pandas, numbers_and_names


def decide(probs: Any, costs: Any = None, *, classes: Sequence[Any] | None = None, logits: bool = False) -> Any:
    """Choose for each row the likeliest class, or the decision with the least expected cost.

    Args:
        probs: predictions, as for `adjust`.
        costs: what each decision costs when each class is the true one: `{true class: {decision: cost}}`, a
            pandas frame with a row for each true class and a column for each decision, or such a matrix.
            A decision need not be a class: it may be "review".
        classes: the class of each column, where the predictions do not name them.
        logits: whether `probs` are logits.

    Returns:
        One decision a row, and None for a missing row: a Series for pandas input, a list for a list, or else an
        array. A tie goes to the first.

    >>> decide([[0.9, 0.1], [0.99, 0.01]], classes=["ok", "fraud"])
    ['ok', 'ok']
    >>> costs = {"ok": {"pay": 0, "block": 1}, "fraud": {"pay": 20, "block": 0}}
    >>> decide([[0.9, 0.1], [0.99, 0.01]], costs, classes=["ok", "fraud"])
    ['block', 'pay']
    """
    predictions = Predictions.of(probs, "probs", classes, logits=logits)
    if costs is None:
        decisions, chosen = predictions.names, predictions.probs.argmax(1)
    else:
        decisions, matrix = _cost_matrix(predictions, costs)
        chosen = (predictions.probs @ matrix).argmin(1)
    one_type = len(set(map(type, decisions))) == 1 and predictions.present is None
    result = np.array(decisions, None if one_type else object)[chosen]
    if predictions.present is not None:
        result, made = np.full(predictions.shape[0], None), result
        result[predictions.present] = made
    if is_pandas(probs, "DataFrame", "Series"):
        return sys.modules["pandas"].Series(result, index=probs.index, name="decision")
    return result.tolist() if isinstance(probs, list | tuple) else result


def _cost_matrix(predictions: Predictions, costs: Any) -> tuple[list[Any], Floats]:
    """The decisions, and the k×m costs in the order of the classes."""
    if is_pandas(costs, "DataFrame"):
        costs = dict(costs.iterrows())
    if is_named(costs):
        rows = predictions.in_class_order(costs, "costs")
        if not all(map(is_named, rows)) or any(set(row.keys()) != set(rows[0].keys()) for row in rows):
            raise InputError(f"costs needs the same decisions for each of the classes {listed(predictions.names)}")
        decisions = list(rows[0].keys())
        matrix = as_numbers([[row[decision] for decision in decisions] for row in rows], "costs")
    else:
        matrix, names = numbers_and_names(costs, "costs")
        square = matrix.shape == (len(predictions.names),) * 2
        decisions = names or (predictions.names if square else list(range(matrix.shape[-1] if matrix.ndim else 0)))
    if matrix.shape != (len(predictions.names), len(decisions)) or not (matrix.size and np.isfinite(matrix).all()):
        raise InputError(f"costs needs a row of finite numbers for each of {len(predictions.names)} true classes")
    return decisions, matrix
