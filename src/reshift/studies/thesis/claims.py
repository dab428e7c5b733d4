"""The thesis's claims A to I. The thresholds are a reading of its words, and are not settings."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.evaluate.losses import HARM
from reshift.pipeline.bootstrap import ratio
from reshift.studies.thesis.columns import LOSS_NAMES, MATCHING, Selection

ERRORS = (0, 0.01, 0.02, 0.04, 0.06, 0.08)
MODERATE_ERROR, HIGH_ERROR = 0.04, 0.08
LEAST_SHIFTED, MOST_SHIFTED = 0, 2
# What is averaged over the points, from the reductions in loss by an adjuster and by its rival.
QUANTITIES: dict[str, Callable[[Any, Any], Any]] = {
    "reduction": lambda own, rival: own,
    "lead": lambda own, rival: own - rival,
    "wins": lambda own, rival: rival - own < HARM,
    "harms": lambda own, rival: own < HARM,
    "improves": lambda own, rival: -own < HARM,
}


class Mean(NamedTuple):
    """A mean over points. An error or a third of None takes them all."""

    loss: str
    selection: Selection
    quantity: str
    adjuster: str
    error: float | None = None
    third: int | None = None
    rival: str = "ppa"

    def against(self, ppa: str) -> "Mean":
        """With another adjuster in the place of PPA."""
        adjuster, rival = (ppa if name == "ppa" else name for name in (self.adjuster, self.rival))
        return self._replace(adjuster=adjuster, rival=rival)


class Part(NamedTuple):
    statement: str
    # What is measured, and on which side of which threshold the thesis puts it.
    test: tuple[str, Literal[">", "<"], float]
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


def parts_over(errors: Sequence[float]) -> dict[str, Part]:
    """By name, for an experiment that was designed with these errors."""
    parts = {
        "A": Part(
            "By Brier score, BGA-Brier beats BGA-log",
            ("mean lead in reduction", ">", 0),
            [Mean("brier", "all", "lead", "bga-brier", rival="bga-log")],
        ),
        "B1": Part(
            "By log loss, BGA-log beats BGA-Brier",
            ("mean lead in reduction", ">", 0),
            [Mean("log_loss", "all", "lead", "bga-log", rival="bga-brier")],
        ),
        "B2": Part(
            "By log loss, BGA-Brier harms a large share of points",
            ("share of points harmed", ">", 0.2),
            [Mean("log_loss", "all", "harms", "bga-brier")],
        ),
        "B3": Part(
            "By log loss, both do poorly at high error",
            ("the better mean reduction at e = 0.08, divided by BGA-log's at e = 0", "<", 0.5),
            [
                Mean("log_loss", "all", "reduction", "bga-brier", HIGH_ERROR),
                Mean("log_loss", "all", "reduction", "bga-log", HIGH_ERROR),
                Mean("log_loss", "all", "reduction", "bga-log", 0),
            ],
            lambda one, other, exact: ratio(np.maximum(one, other), exact),
        ),
        "F1": Part(
            "Under other shifts, by Brier score, BGA beats PPA at every error and size of shift",
            (f"the least Δ among {len(errors)} errors × 3 thirds", ">", 0),
            [Mean("brier", "non-prior", "lead", "bga-brier", error, third) for error in errors for third in range(3)],
            lambda *cells: np.min(cells, axis=0),
        ),
        "F2": Part(
            "Under other shifts, by Brier score, BGA beats PPA by far",
            ("Δ", ">", 0.05),
            [Mean("brier", "non-prior", "lead", "bga-brier")],
        ),
        "G": Part(
            "In the most shifted third of other shifts, BGA cuts Brier score by nearly 40% even at high error",
            ("mean reduction at e = 0.08", ">", 0.35),
            [Mean("brier", "non-prior", "reduction", "bga-brier", HIGH_ERROR, MOST_SHIFTED)],
        ),
        "H1": Part(
            "Under other shifts, by log loss, BGA is mostly better than PPA",
            ("share of points at which BGA is better", ">", 0.5),
            [Mean("log_loss", "non-prior", "wins", "bga-log")],
        ),
        "H2": Part(
            "Under other shifts, by log loss, BGA is much worse than PPA at high error and low shift",
            ("Δ in the least shifted third at e = 0.08", "<", -0.05),
            [Mean("log_loss", "non-prior", "lead", "bga-log", HIGH_ERROR, LEAST_SHIFTED)],
        ),
    }
    for loss, bga in MATCHING.items():
        suffix, by = bga.removeprefix("bga"), f"({LOSS_NAMES[loss]})"
        parts[f"C{suffix}"] = Part(
            f"Under prior shift with exact shares, BGA beats PPA {by}",
            ("Δ at e = 0", ">", 0),
            [Mean(loss, "prior", "lead", bga, 0)],
        )
        parts[f"D{suffix}"] = Part(
            f"That lead is gone at a small error {by}",
            (f"Δ at e = 0.02, given that C{suffix} holds", "<", 0),
            [Mean(loss, "prior", "lead", bga, 0.02)],
            premise=f"C{suffix}",
        )
        parts[f"E1{suffix}"] = Part(
            f"Under prior shift at high error, PPA still does well {by}",
            ("its mean reduction at e = 0.08, divided by that at e = 0", ">", 0.5),
            [Mean(loss, "prior", "reduction", "ppa", HIGH_ERROR), Mean(loss, "prior", "reduction", "ppa", 0)],
            ratio,
        )
        parts[f"E2{suffix}"] = Part(
            f"Under prior shift at high error, BGA often harms {by}",
            ("share of points harmed at e = 0.08", ">", 0.2),
            [Mean(loss, "prior", "harms", bga, HIGH_ERROR)],
        )
        parts[f"I{suffix}"] = Part(
            f"Even with a moderate error in the shares, BGA reduces the loss in most cases {by}",
            ("share of points improved at e = 0.04", ">", 0.5),
            [Mean(loss, "all", "improves", bga, MODERATE_ERROR)],
        )
    return dict(sorted(parts.items()))


PARTS = parts_over(ERRORS)
