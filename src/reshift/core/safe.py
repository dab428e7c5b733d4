"""Safe BGA: as close to plain BGA as can be without risk of harm, if the true shares lie in a box."""

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.blocks import Rows
from reshift.core.divergences import Separable
from reshift.core.guarantee import Guarantee, box
from reshift.core.solver import Projection, UnreachableError, project

# The search ends when the box's scale is known to this, or the margin left is as small a part of the box.
PRECISION = 1e-3


def _already_inside(rows: Rows, prior: Floats, tolerance: Floats) -> bool:
    return bool((np.abs(rows.mean() - prior) <= tolerance).all())


def _onto_box(
    rows: Rows, divergence: Separable, prior: Floats, tolerance: Floats, near: Projection | None = None
) -> Projection:
    if len(prior) == 2 or not tolerance.any():
        # With two classes the box is a segment, and its nearer end is known beforehand.
        reach = tolerance.min()
        nearest = rows.mean().clip(prior - reach, prior + reach)[None] if reach else prior[None]
        return project(rows, divergence, nearest, nearest, near)
    return project(rows, divergence, *box(prior[None], tolerance), near)


def tolerant_multipliers(rows: Rows, divergence: Separable, prior: Floats, tolerance: Floats) -> Floats:
    """Tolerant BGA: the projection onto the whole box."""
    if _already_inside(rows, prior, tolerance):
        return np.zeros(len(prior))
    return _onto_box(rows, divergence, prior, tolerance).multipliers[0]


def safe_multipliers(rows: Rows, divergence: Separable, prior: Floats, tolerance: Floats) -> Floats:
    """The projection onto the smallest box prior ± t·tolerance whose gain is guaranteed over the full box."""
    unchanged = np.zeros(len(prior))
    if _already_inside(rows, prior, tolerance):
        return unchanged
    latest: Projection | None = None

    def attempt(scale: float) -> tuple[float, Floats]:
        """The guaranteed gain over the multipliers' spread, which is nearly linear in the scale."""
        nonlocal latest
        try:
            latest = _onto_box(rows, divergence, prior, scale * tolerance, latest)
        except UnreachableError:
            if scale == 1:
                raise
            return -np.inf, unchanged
        multipliers = latest.multipliers[0]
        spread = np.ptp(multipliers[np.isfinite(multipliers)]) or 1.0
        return Guarantee.of(rows, divergence, multipliers).gain(prior, tolerance) / spread, multipliers

    unsafe_margin, plain = attempt(0.0)
    if unsafe_margin >= 0:
        return plain
    safe_margin, best = attempt(1.0)
    if safe_margin < 0:
        # Only rounding can do this, when the mean is a hair outside the box.
        return unchanged

    # The margin is not proved monotone, so keep a bracket whose upper end qualifies (Illinois rule).
    unsafe, safe = 0.0, 1.0
    enough = PRECISION * min(safe_margin - unsafe_margin, float(tolerance.max()))
    left_over, last_was_safe = safe_margin, None
    while safe - unsafe > PRECISION and left_over > enough:
        part = (enough / 2 - unsafe_margin) / (safe_margin - unsafe_margin) if unsafe_margin > -np.inf else 0.5
        scale = unsafe + (safe - unsafe) * (part if 0 < part < 1 else 0.5)
        margin, multipliers = attempt(scale)
        if margin >= 0:
            unsafe_margin /= 2 if last_was_safe is True else 1
            safe, safe_margin, left_over, best = scale, margin, margin, multipliers
        else:
            safe_margin /= 2 if last_was_safe is False else 1
            unsafe, unsafe_margin = scale, margin
        last_was_safe = bool(margin >= 0)
    return best
