"""A model's numbers as probabilities or logits, and the signs that they are something else."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from reshift.core.arrays import Floats, softmax
from reshift.core.checks import LOG_OF_ZERO, ROUNDING, check_logits, check_probs, check_scores, sum_slack
from reshift.core.errors import RowError, warn
from reshift.inputs.classes import Classes
from reshift.inputs.words import words

# The warnings are judged by this many rows.
SAMPLE_ROWS = 1000
_PROBABILITY = {"p", "prob", "probs", "proba", "probability"}
# The difference of two log-probabilities is log-odds.
_OF_ODDS = {"diff", "difference", "delta", "margin", "ratio", "odds"}


def is_named_for_log_probs(heading: object) -> bool:
    own = set(words(heading or ""))
    is_named = own & {"logprob", "logprobs", "logp"} or ("log" in own and own & _PROBABILITY)
    return bool(is_named) and not own & _OF_ODDS


def holds_log_probs(heading: object, numbers: Floats, *, logits: bool) -> bool:
    """Whether a lone column is named for log-probabilities, and is never above 0."""
    if not is_named_for_log_probs(heading) or (numbers > ROUNDING).any():
        return False
    if logits:
        warn(f"{heading!r} is read as log-probabilities, as its name says, and not as log-odds")
    return True


def as_values(numbers: Floats, what: str, *, logits: bool, log_probs: bool = False) -> Floats:
    """n×1 or n×k numbers as n×k logits, if `logits`, and else as probabilities. A missing row is NaN."""
    if log_probs and (above := numbers > ROUNDING).any():
        row = int(above.any(1).argmax())
        raise RowError(what, f"{numbers[row].max():.6g} is above 0, so it is no log-probability", row)
    if log_probs and numbers.shape[1] == 1:
        own = np.minimum(numbers[:, 0], 0)
        with np.errstate(divide="ignore"):
            numbers = np.column_stack([np.log(-np.expm1(own)), own])
    if (logits or log_probs) and (never := numbers == -np.inf).any():
        # A row in which no label was returned is missing.
        greatest = np.where(never.all(1), np.nan, numbers.max(1))[:, None] if numbers.shape[1] > 1 else 0
        numbers = np.where(never, greatest + LOG_OF_ZERO, numbers)
    if numbers.shape[1] == 1:
        with _with_advice(numbers, logits):
            return check_scores(numbers[:, 0], what, logits=logits)
    return softmax(numbers) if log_probs and not logits else numbers


def checked(values: Floats, what: str, *, logits: bool) -> Floats:
    with _with_advice(values, logits):
        return (check_logits if logits else check_probs)(values, what)


@contextmanager
def _with_advice(numbers: Floats, logits: bool) -> Iterator[None]:
    """Add to a refusal what else the numbers may be."""
    try:
        yield
    except RowError as error:
        sample = numbers[:SAMPLE_ROWS][np.isfinite(numbers[:SAMPLE_ROWS]).any(1)]
        if logits or not len(sample):
            raise
        if not (sample > 0).any() and numbers.shape[1] == 1:
            error.problem += "; for log-probabilities pass --log-probs, or in Python their np.exp"
        elif (sample < 0).any(1).mean() > 0.25:
            error.problem += "; for logits or log-probabilities pass --logits, or in Python logits=True"
        elif numbers.shape[1] > 1 and sample.max() <= 1 and (abs(sample.sum(1) - 1) > 0.05).mean() > 0.5:
            error.problem += (
                "; if a row can have several labels, correct each label's column by itself (--column); "
                "if some classes were left out, export them all; for similarities pass --logits or logits=True"
            )
        raise


def warn_of_misreadings(values: Floats, classes: Classes, *, logits: bool) -> None:
    """The warnings name no argument or file, so that Python and the command give the same."""
    sample = values[:SAMPLE_ROWS]
    if logits and _look_like_probabilities(sample, classes.one_column):
        warn("the predictions are read as logits, but look like probabilities")
    elif logits and classes.one_column and _look_like_log_probs(sample):
        warn(
            "the predictions are read as log-odds, but crowd up to 0 and never pass it, as log-probabilities do; "
            "for those pass --log-probs, or in Python their np.exp"
        )
    elif not logits and classes.heading is not None and _may_be_top_score(classes.heading, values[:, 1]):
        warn_of_top_score(classes.heading)
    elif not (logits or classes.one_column) and _may_be_sorted(values, classes):
        warn(
            "every row is sorted downward, as a zero-shot pipeline sorts its scores, so a column may be another "
            "class from row to row; pass the records whole, with their labels"
        )


def warn_of_top_score(heading: object) -> None:
    warn(
        f"{heading!r} is never below 0.5, so it may be the score of each row's predicted label, as PyCaret and "
        "Hugging Face give it. If it is one class's probability, name it after that class, or pass --same-class"
    )


def _look_like_probabilities(sample: Floats, one_column: bool) -> bool:
    if not len(sample) or sample.min() < 0:
        return False
    if one_column:
        return len(sample) >= 5 and sample.max() <= 1
    return any((abs(sample.sum(1) / whole - 1) <= sum_slack(sample.shape[1])).all() for whole in (1, 100))


def _look_like_log_probs(sample: Floats) -> bool:
    """The log-odds of a rare class are below 0 too, but thin out toward it."""
    are_log_odds, near_zero = not sample[:, 0].any(), (sample[:, 1] > -0.1).sum()
    return are_log_odds and not (sample[:, 1] > 0).any() and near_zero >= max(2, len(sample) / 20)


def _may_be_top_score(heading: object, scores: Floats) -> bool:
    # The vaguer the name, the more rows it takes.
    enough = {"prediction score": 3, "confidence": 3, "score": 20}.get(" ".join(words(heading)))
    return enough is not None and len(scores) >= enough and not (scores < 0.5).any()


def _may_be_sorted(values: Floats, classes: Classes) -> bool:
    """A common class may always come first too, but then by a wide margin. Named columns are not doubted."""
    if len(values) < 3 or (values[:8, 1:] > values[:8, :-1]).any() or not str(classes[-1])[-1:].isdigit():
        return False
    sample = values[:SAMPLE_ROWS]
    margins = sample[:, 0] - sample[:, 1]
    close = len(np.unique(margins[margins < 0.11]))
    is_close_often = close >= max(2 if len(classes) > 2 else 5, len(sample) / 100)
    return is_close_often and not (values[:, 1:] > values[:, :-1]).any()
