"""The thesis's claims A to I. The thresholds are a reading of its words, and are not settings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.evaluate.bootstrap import ratio
from reshift.pipeline.verdicts import Claim
from reshift.studies.thesis.comparisons import Selection
from reshift.studies.thesis.reductions import LOSS_NAMES, MATCHING

ERRORS = (0, 0.01, 0.02, 0.04, 0.06, 0.08)
MODERATE_ERROR, HIGH_ERROR = 0.04, 0.08
LEAST_SHIFTED, MOST_SHIFTED = 0, 2


class Mean(NamedTuple):
    """A mean over points. An error or a third of None takes them all."""

    loss: str
    selection: Selection
    # Of the adjuster: its reduction, its lead over the rival, or whether it leads, harms or improves.
    quantity: Literal["reduction", "lead", "wins", "harms", "improves"]
    adjuster: str
    error: float | None = None
    third: int | None = None
    rival: str = "ppa"

    def against(self, ppa: str) -> "Mean":
        """With another adjuster in the place of PPA."""
        if self.adjuster == "ppa":
            return self._replace(adjuster=ppa)
        return self._replace(rival=ppa) if self.rival == "ppa" and self.quantity in ("lead", "wins") else self


@dataclass(frozen=True)
class Part:
    claim: Claim
    means: list[Mean]
    # From the means to the effect.
    combine: Callable[..., Floats] = lambda only: only
    # The name of a part that must hold for this one to.
    premise: str | None = None

    @property
    def baseline(self) -> Mean | None:
        """The mean reduction that the effect is a lead over, or a share of."""
        first, *others = self.means
        if first.quantity == "lead" and not others:
            return first._replace(quantity="reduction", adjuster=first.rival)
        return others[-1] if first.quantity == "reduction" and others else None


def _between_the_two_bgas() -> Iterator[Part]:
    yield Part(
        Claim("A", "By Brier score, BGA-Brier beats BGA-log", "mean lead in reduction", True, 0),
        [Mean("brier", "all", "lead", "bga-brier", rival="bga-log")],
    )
    yield Part(
        Claim("B1", "By log loss, BGA-log beats BGA-Brier", "mean lead in reduction", True, 0),
        [Mean("log_loss", "all", "lead", "bga-log", rival="bga-brier")],
    )
    yield Part(
        Claim("B2", "By log loss, BGA-Brier harms a large share of points", "share of points harmed", True, 0.2),
        [Mean("log_loss", "all", "harms", "bga-brier")],
    )
    yield Part(
        Claim(
            "B3",
            "By log loss, both do poorly at high error",
            "the better mean reduction at e = 0.08, divided by BGA-log's at e = 0",
            False,
            0.5,
        ),
        [
            Mean("log_loss", "all", "reduction", "bga-brier", HIGH_ERROR),
            Mean("log_loss", "all", "reduction", "bga-log", HIGH_ERROR),
            Mean("log_loss", "all", "reduction", "bga-log", 0),
        ],
        lambda one, other, exact: ratio(np.maximum(one, other), exact),
    )


def _under_prior_shift(loss: str) -> Iterator[Part]:
    bga = MATCHING[loss]
    suffix, by = bga.removeprefix("bga"), f"({LOSS_NAMES[loss]})"
    yield Part(
        Claim(f"C{suffix}", f"Under prior shift with exact shares, BGA beats PPA {by}", "Δ at e = 0", True, 0),
        [Mean(loss, "prior", "lead", bga, 0)],
    )
    yield Part(
        Claim(
            f"D{suffix}",
            f"That lead is gone at a small error {by}",
            f"Δ at e = 0.02, given that C{suffix} holds",
            False,
            0,
        ),
        [Mean(loss, "prior", "lead", bga, 0.02)],
        premise=f"C{suffix}",
    )
    yield Part(
        Claim(
            f"E1{suffix}",
            f"Under prior shift at high error, PPA still does well {by}",
            "its mean reduction at e = 0.08, divided by that at e = 0",
            True,
            0.5,
        ),
        [Mean(loss, "prior", "reduction", "ppa", HIGH_ERROR), Mean(loss, "prior", "reduction", "ppa", 0)],
        ratio,
    )
    yield Part(
        Claim(
            f"E2{suffix}",
            f"Under prior shift at high error, BGA often harms {by}",
            "share of points harmed at e = 0.08",
            True,
            0.2,
        ),
        [Mean(loss, "prior", "harms", bga, HIGH_ERROR)],
    )


def _under_other_shifts(errors: Sequence[float]) -> Iterator[Part]:
    yield Part(
        Claim(
            "F1",
            "Under other shifts, by Brier score, BGA beats PPA at every error and size of shift",
            f"the least Δ among {len(errors)} errors × 3 thirds",
            True,
            0,
        ),
        [Mean("brier", "non-prior", "lead", "bga-brier", error, third) for error in errors for third in range(3)],
        lambda *cells: np.min(cells, axis=0),
    )
    yield Part(
        Claim("F2", "Under other shifts, by Brier score, BGA beats PPA by far", "Δ", True, 0.05),
        [Mean("brier", "non-prior", "lead", "bga-brier")],
    )
    yield Part(
        Claim(
            "G",
            "In the most shifted third of other shifts, BGA cuts Brier score by nearly 40% even at high error",
            "mean reduction at e = 0.08",
            True,
            0.35,
        ),
        [Mean("brier", "non-prior", "reduction", "bga-brier", HIGH_ERROR, MOST_SHIFTED)],
    )
    yield Part(
        Claim(
            "H1",
            "Under other shifts, by log loss, BGA is mostly better than PPA",
            "share of points at which BGA is better",
            True,
            0.5,
        ),
        [Mean("log_loss", "non-prior", "wins", "bga-log")],
    )
    yield Part(
        Claim(
            "H2",
            "Under other shifts, by log loss, BGA is much worse than PPA at high error and low shift",
            "Δ in the least shifted third at e = 0.08",
            False,
            -0.05,
        ),
        [Mean("log_loss", "non-prior", "lead", "bga-log", HIGH_ERROR, LEAST_SHIFTED)],
    )


def _of_the_abstract(loss: str) -> Part:
    bga = MATCHING[loss]
    return Part(
        Claim(
            f"I{bga.removeprefix('bga')}",
            f"Even with a moderate error in the shares, BGA reduces the loss in most cases ({LOSS_NAMES[loss]})",
            "share of points improved at e = 0.04",
            True,
            0.5,
        ),
        [Mean(loss, "all", "improves", bga, MODERATE_ERROR)],
    )


def parts_over(errors: Sequence[float]) -> list[Part]:
    """For an experiment that was designed with these errors."""
    parts = [*_between_the_two_bgas(), *_under_other_shifts(errors)]
    for loss in LOSS_NAMES:
        parts += [*_under_prior_shift(loss), _of_the_abstract(loss)]
    return sorted(parts, key=lambda part: part.claim.name)


PARTS = parts_over(ERRORS)
BY_NAME = {part.claim.name: part for part in PARTS}
