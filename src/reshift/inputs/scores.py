"""A model's numbers as probabilities or logits, and the signs that they are something else."""

from dataclasses import dataclass
from math import erf

import numpy as np

from reshift.core.arrays import Floats, softmax
from reshift.core.checks import LOG_OF_ZERO, ROUNDING, check_scores, scale_of, sum_slack
from reshift.core.errors import RowError
from reshift.inputs.classes import Classes
from reshift.inputs.words import words

# A misreading is looked for in this many rows, and then confirmed by the others.
SAMPLE_ROWS = 1000
# Later rows come in batches of any size and choice, so it takes this many to doubt them.
LATER_ROWS = 200
# Values that thin out evenly leave out so many by chance in one sample of a thousand.
CUT_OFF_ROWS = 10
TOP_SCORE_ADVICE = (
    "export every class's probability (PyCaret: raw_score=True; Hugging Face: top_k=None). "
    "If it is one class's, pass --same-class"
)
_ONE_MARGIN = (
    "each row sums to 1, so one column may be 1 minus the other's log-odds; "
    "pass that other alone, with --column and --logits, or in Python with logits=True"
)
_PROBABILITY = {"p", "prob", "probs", "proba", "probability"}
# The difference of two log-probabilities is log-odds.
_OF_ODDS = {"diff", "difference", "delta", "margin", "ratio", "odds"}


def is_named_for_log_probs(heading: object) -> bool:
    own = set(words(heading or ""))
    is_named = own & {"logprob", "logprobs", "logp"} or ("log" in own and own & _PROBABILITY)
    return bool(is_named) and not own & _OF_ODDS


@dataclass(frozen=True)
class Unit:
    """What the numbers are. Their first rows settle it for all."""

    logits: bool = False
    # Then the values are still what `logits` says.
    log_probs: bool = False
    # 100 for percentages.
    scale: float = 1.0

    @staticmethod
    def of(numbers: Floats, heading: object, *, logits: bool, log_probs: bool = False) -> "Unit":
        """A lone column holds log-probabilities if its `heading` says so, and it is never above 0."""
        if heading is not None and is_named_for_log_probs(heading) and not (numbers > ROUNDING).any():
            log_probs = True
        return Unit(logits, log_probs, 1.0 if logits or log_probs or numbers.shape[1] == 1 else scale_of(numbers))

    @property
    def logs(self) -> bool:
        return self.logits or self.log_probs

    def __str__(self) -> str:
        if self.log_probs:
            return "log-probabilities"
        return "logits" if self.logits else "percentages" if self.scale == 100 else "probabilities"

    def values_of(self, numbers: Floats, what: str) -> Floats:
        """n×1 or n×k numbers as n×k logits, if `logits`, and else as probabilities. A missing row is NaN."""
        if self.log_probs and (above := numbers > ROUNDING).any():
            row = int(above.any(1).argmax())
            raise RowError(what, f"{numbers[row].max():.6g} is above 0, so it is no log-probability", row)
        if self.log_probs and numbers.shape[1] == 1:
            own = np.minimum(numbers[:, 0], 0)
            with np.errstate(divide="ignore"):
                numbers = np.column_stack([np.log(-np.expm1(own)), own])
        if self.logs and (never := numbers == -np.inf).any():
            # A row in which no label was returned is missing.
            greatest = np.where(never.all(1), np.nan, numbers.max(1))[:, None] if numbers.shape[1] > 1 else 0
            numbers = np.where(never, greatest + LOG_OF_ZERO, numbers)
        if numbers.shape[1] == 1:
            try:
                return check_scores(numbers[:, 0], what, logits=self.logits)
            except RowError as error:
                error.problem += "" if self.logits else what_else(numbers)
                raise
        if self.log_probs and not self.logits:
            return softmax(numbers)
        return numbers if self.scale == 1 else numbers / self.scale


def what_else(numbers: Floats) -> str:
    """The end of a refusal: what numbers that are no probabilities may be."""
    sample = numbers[:SAMPLE_ROWS][np.isfinite(numbers[:SAMPLE_ROWS]).any(1)]
    if not len(sample):
        return ""
    if not (sample > 0).any() and numbers.shape[1] == 1:
        return "; for log-probabilities pass --log-probs, or in Python their np.exp"
    if _are_margins(sample):
        return f"; {_ONE_MARGIN}"
    if (sample < 0).any(1).mean() > 0.25:
        return "; for logits or log-probabilities pass --logits, or in Python logits=True"
    if numbers.shape[1] > 1 and sample.max() <= 1 and (abs(sample.sum(1) - 1) > 0.05).mean() > 0.5:
        return (
            "; if a row can have several labels, correct each label's column by itself (--column); "
            "if some classes were left out, export them all; for similarities pass --logits or logits=True"
        )
    return ""


def misreading(values: Floats, classes: Classes, *, logits: bool, later: bool = False) -> str | None:
    """Why checked values look like something else. `later` rows go to a correction that is fitted already."""
    if logits and not classes.one_column:
        return _doubt_of_logits(values) if len(values) >= (3 if later else 1) else None
    if len(values) < (LATER_ROWS if later else 1):
        return None
    if logits:
        return _doubt_of_log_odds(values)
    return _doubt_of_score(classes.heading, values[:, 1]) if classes.one_column else _doubt_of_order(values, classes)


def _doubt_of_logits(values: Floats) -> str | None:
    sample = values[:SAMPLE_ROWS]
    sums, slack = sample.sum(1), sum_slack(sample.shape[1])
    if sample.min() >= 0 and any((abs(sums / whole - 1) <= slack).all() for whole in (1, 100)):
        return "the logits look like probabilities; leave out --logits or logits=True, or pass their logarithms"
    return _ONE_MARGIN if _are_margins(sample) else None


def _are_margins(sample: Floats) -> bool:
    """Two true logits do not sum to 1 in row after row."""
    is_pair = sample.shape[1] == 2 and len(sample) > 2 and sample.min() < -0.05
    return bool(is_pair and (abs(sample.sum(1) - 1) <= sum_slack(2)).all())


def _doubt_of_log_odds(values: Floats) -> str | None:
    if values[:SAMPLE_ROWS, 0].any():
        return None
    scores, otherwise = values[:, 1], "if they are log-odds, pass their probabilities, 1 / (1 + exp(-x))"
    if scores.min() >= 0 and 0 < scores.max() <= 1 and _should_pass_0_or_1(scores):
        return f"the log-odds look like probabilities; leave out --logits or logits=True; {otherwise}"
    # The log-odds of a rare class are below 0 too, but thin out toward it.
    if scores.max() <= 0 and _is_cut_off(-scores, 0.25):
        return (
            "the log-odds crowd up to 0 and never pass it, as log-probabilities do; for those pass --log-probs, "
            f"or in Python their np.exp; {otherwise}"
        )
    return None


def _should_pass_0_or_1(scores: Floats) -> bool:
    """A few log-odds of a weak model may lie between them by chance."""
    mean, spread = scores.mean(), 2**0.5 * scores.std() + 1e-9
    between = (erf(mean / spread) + erf((1 - mean) / spread)) / 2
    return len(scores) >= 100 or between ** len(scores) < 0.02


def _doubt_of_score(heading: object, scores: Floats) -> str | None:
    name = " ".join(words(heading))
    if name not in ("prediction score", "confidence", "score") or len(scores) < 3 or scores.min() < 0.5:
        return None
    # So vague a name fits a common class too, whose scores thin out before they reach a half.
    if name == "score" and not _is_cut_off(scores - 0.5, 0.1):
        return None
    return (
        f"{heading!r} is never below 0.5, so it may be the score of each row's predicted label; {TOP_SCORE_ADVICE}, "
        "or in Python name it after that class"
    )


def _doubt_of_order(values: Floats, classes: Classes) -> str | None:
    """A common class may always come first too, but then by a wide margin. Named columns are not doubted."""
    if len(values) < 3 or (values[:8, 1:] > values[:8, :-1]).any() or not str(classes[-1])[-1:].isdigit():
        return None
    least = 2 if len(classes) > 2 else CUT_OFF_ROWS
    if (values[:, 1:] > values[:, :-1]).any() or not _is_cut_off(values[:, 0] - values[:, 1], 0.11, least):
        return None
    return (
        "every row is sorted downward, as a zero-shot pipeline sorts its scores, so a column may be another class "
        "from row to row; pass the records whole, with their labels. If each column is one class, pass --same-class, "
        "or in Python a frame with its columns in another order"
    )


def _is_cut_off(distances: Floats, width: float, least: int = CUT_OFF_ROWS) -> bool:
    """Whether many values should lie just beyond an edge, by how they thin out in the two bands before it."""
    sample = distances[:: max(len(distances) // SAMPLE_ROWS, 1)]
    near, far = np.histogram(np.unique(sample), [-np.inf, width, 2 * width])[0].tolist()
    return bool(near * near / max(near, far, 1) >= max(least, len(sample) / 100))
