"""From probabilities to decisions."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from reshift.inputs.costs import read_costs
from reshift.inputs.frames import is_pandas
from reshift.inputs.predictions import Predictions


def decide(probs: Any, costs: Any = None, *, classes: Sequence[Any] | None = None, logits: bool = False) -> Any:
    """Choose for each row the likeliest class, or the decision with the least expected cost.

    Args:
        probs: predictions, as for `adjust`.
        costs: what each decision costs when each class is the true one: `{true class: {decision: cost}}`, a
            frame with a row for each true class and a column for each decision, or such a matrix. A frame whose
            headings say otherwise is read by them. A decision need not be a class: it may be "review".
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
        decisions, chosen = list(predictions.classes), predictions.probs.argmax(1)
    else:
        table = read_costs(costs, predictions.classes)
        decisions, chosen = table.decisions, table.cheapest(predictions.probs)
    one_type = len(set(map(type, decisions))) == 1 and predictions.container.present is None
    result = np.array(decisions, None if one_type else object)[chosen]
    if predictions.container.present is not None:
        result, made = np.full(predictions.container.shape[0], None), result
        result[predictions.container.present] = made
    if is_pandas(probs, "DataFrame", "Series"):
        return sys.modules["pandas"].Series(result, index=probs.index, name="decision")
    return result.tolist() if isinstance(probs, list | tuple) else result
