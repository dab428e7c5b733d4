"""A correction in words."""

from collections.abc import Iterator
from decimal import ROUND_FLOOR, Context

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.correct.correction import Correction, Step
from reshift.core.correct.rescaling import Rescaling
from reshift.core.names import listed

SHOWN_NUMBERS = 6


def rounded_down(figure: float, digits: int) -> str:
    """A promised figure must still hold as it is printed. The solver's last digits are not held against it."""
    return f"{float(Context(digits, ROUND_FLOOR).create_decimal(f'{figure:.8g}')):.{digits}g}"


def lines_of(correction: Correction) -> Iterator[str]:
    classes = f"{correction.class_count} classes" if correction.classes is None else listed(correction.classes, 6)
    yield f"fitted on {'logits' if correction.logits else 'probabilities'} of {classes}"
    for place, step in enumerate(correction.steps, 1):
        yield f"{place}. {'; '.join(_facts(step))}"


def _facts(step: Step) -> Iterator[str]:
    groups = [f"{len(each.groups):,} groups of {each.by!r}" for each in step.groupings if each.by is not None]
    where = f" in {' and '.join(groups)}" if groups else ""
    if isinstance(step, Rescaling):
        source = "" if step.label_counts is None else f" from {sum(step.label_counts):,} labels"
        yield f"rescaling{source}{where}: scale {_numbers(step.scale)}"
        yield f"bias {_numbers(step.bias)}"
        if step.bend is not None:
            matrix = " with a matrix" if any(term.weights.ndim == 2 for term in step.bend.terms) else ""
            yield f"the logits first take a curve{matrix}"
        return
    multipliers = "" if groups else f": multipliers {_numbers(step.rule.multipliers)}"
    yield f"projection by {step.statement.method} for the loss {step.rule.divergence.name}{where}{multipliers}"
    if step.rule.floors is not None:
        yield f"an input's 0 is raised to {_numbers(step.rule.floors)}"
    if step.certificate is None or not step.certificate.gain >= -1e-12:
        yield "no gain is guaranteed"
    else:
        yield f"guaranteed gain {rounded_down(max(step.certificate.gain, 0), 4)}"


def _numbers(values: Floats | float) -> str:
    flat = np.ravel(values)
    return ", ".join(f"{each:.3g}" for each in flat[:SHOWN_NUMBERS]) + (", …" if len(flat) > SHOWN_NUMBERS else "")
