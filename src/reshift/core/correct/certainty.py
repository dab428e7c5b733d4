"""Exact zeros and ones that a correction makes. Whatever the method, this one check finds them and says what to do."""

from collections.abc import Sequence

import numpy as np

from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Booleans, Floats
from reshift.core.bregman.divergences import Divergence
from reshift.core.correct.correction import Correction
from reshift.core.correct.projection import Projection, Statement
from reshift.core.errors import warn

# A probability this near to 1 is 1 but for rounding. No row holds a 1 unless it holds a number this small.
ROUNDING = 1e-15
SAMPLE_ROWS = 2048

FOR_CLOSED = (
    "A share of 0 means never, in later rows too. Unless the class is impossible, give it a small share, such as "
    "half a row's"
)
FOR_CLIPPED = (
    'That loses their ranking, and one such mistake makes log loss infinite. Use {method}loss="log" (--loss log) to '
    'avoid it, or state loss="brier" to accept it'
)
FOR_ROUNDED = "They have grown too extreme for floating-point numbers. Clip the result before you take its logarithm"


def advice_for(statement: Statement, divergence: Divergence) -> str | None:
    """How to avoid an adjustment's zeros. None if the user has accepted them."""
    remedies = []
    if not all(Totals(box.lower, box.upper).box.upper.all() for box in statement.shares):
        remedies.append(FOR_CLOSED)
    if divergence.allows_zero and divergence.name != "log":
        if statement.accepts_zeros:
            return remedies[0] if remedies else None
        rival = statement.method.replace("brier", "log") if "brier" in statement.method else "bga"
        remedies.append(FOR_CLIPPED.format(method="" if rival == statement.method else f"the method {rival!r} with "))
    return ". ".join(remedies) or FOR_ROUNDED


def advice_of(correction: Correction) -> str | None:
    last = correction.steps[-1]
    return advice_for(last.statement, last.rule.divergence) if isinstance(last, Projection) else FOR_ROUNDED


def ruled_out(before: Floats, after: Floats) -> Booleans:
    """n×k: the classes that were possible, and now have 0 or stand beside a 1."""
    newly_sure = (after >= 1) & (before < 1 - ROUNDING)
    found = (after <= 0) & (before > 0)
    return found | (newly_sure.any(1, keepdims=True) & (before > 0) & (after < 1)) if newly_sure.any() else found


def warn_of_certainty(
    before: Floats, after: Floats, classes: Sequence[object], advice: str | None, *, counted: bool = True
) -> None:
    """Unless `counted`, the text is always the same, so that a service which corrects many batches is told once."""
    if advice is None or after.min() > ROUNDING:
        return
    # An odd stride misses no alternating class.
    for stride in dict.fromkeys([len(after) // SAMPLE_ROWS | 1, 1]):
        found = ruled_out(before[::stride], after[::stride])
        if found.any():
            share = np.format_float_positional(100 * found.any(1).mean(), 2, fractional=False, trim="-")
            where = f"about {share}% of the rows, most often to the class {classes[int(found.sum(0).argmax())]!r}"
            zero = "less than 0 or exactly 0" if after.min() < 0 else "exactly 0"
            warn(f"the correction gives a probability of {zero} in {where if counted else 'some rows'}. {advice}")
            return
