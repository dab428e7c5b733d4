"""The thesis's claims A to H. The thresholds are a reading of its words, and are not settings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats
from reshift.studies.thesis.reductions import LOSS_NAMES, MATCHING, reductions, select
from reshift.studies.verdicts import HARM, Claim, DatasetBootstrap, ratio

if TYPE_CHECKING:
    from reshift.settings import Analysis

ERRORS = (0, 0.01, 0.02, 0.04, 0.06, 0.08)
HIGH_ERROR = 0.08
MAIN_READING = "as configured"


def judge_claims(points: pd.DataFrame, analysis: Analysis, resamples: int, seed: int) -> pd.DataFrame:
    bootstrap = DatasetBootstrap(points["dataset"].unique(), resamples, seed)
    paired = {loss: reductions(points, loss) for loss in MATCHING}
    parts = [claim.judge(statistic) for claim, statistic in _claims(paired, analysis, bootstrap)]
    return pd.DataFrame(parts).sort_values("claim", ignore_index=True)


def at(rows: pd.DataFrame, error: float, third: int | None = None) -> pd.DataFrame:
    chosen = rows["error"] == error
    return rows[chosen if third is None else chosen & (rows["third"] == third)]


def _claims(
    paired: dict[str, pd.DataFrame], analysis: Analysis, bootstrap: DatasetBootstrap
) -> Iterator[tuple[Claim, Floats]]:
    def mean(rows: pd.DataFrame, adjuster: str) -> Floats:
        return bootstrap.mean(rows, rows[adjuster])

    def lead(rows: pd.DataFrame, adjuster: str, over: str = "ppa") -> Floats:
        return bootstrap.mean(rows, rows[adjuster] - rows[over])

    def harmed(rows: pd.DataFrame, adjuster: str) -> Floats:
        return bootstrap.mean(rows, rows[adjuster] < HARM)

    brier, log = paired["brier"], paired["log_loss"]
    yield (
        Claim("A", "By Brier score, BGA-Brier beats BGA-log", "mean difference", True, 0),
        lead(brier, "bga-brier", "bga-log"),
    )
    yield (
        Claim("B1", "By log loss, BGA-log beats BGA-Brier", "mean difference", True, 0),
        lead(log, "bga-log", "bga-brier"),
    )
    yield (
        Claim("B2", "By log loss, BGA-Brier harms a large share of points", "share harmed", True, 0.2),
        harmed(log, "bga-brier"),
    )
    better = np.maximum(mean(at(log, HIGH_ERROR), "bga-brier"), mean(at(log, HIGH_ERROR), "bga-log"))
    yield (
        Claim(
            "B3",
            "By log loss, both do poorly at high error",
            "the better mean at e = 0.08 over BGA-log's at e = 0",
            False,
            0.5,
        ),
        ratio(better, mean(at(log, 0), "bga-log")),
    )

    for loss, bga in MATCHING.items():
        prior = select(paired[loss], "prior", analysis)
        suffix, by = bga.removeprefix("bga"), f"({LOSS_NAMES[loss]})"
        yield (
            Claim(f"C{suffix}", f"Under prior shift with exact shares, BGA beats PPA {by}", "Δ at e = 0", True, 0),
            lead(at(prior, 0), bga),
        )
        yield (
            Claim(f"D{suffix}", f"That lead is gone at a small error {by}", "Δ at e = 0.02", False, 0),
            lead(at(prior, 0.02), bga),
        )
        yield (
            Claim(
                f"E1{suffix}",
                f"Under prior shift at high error, PPA still does well {by}",
                "its mean at e = 0.08 over that at e = 0",
                True,
                0.5,
            ),
            ratio(mean(at(prior, HIGH_ERROR), "ppa"), mean(at(prior, 0), "ppa")),
        )
        yield (
            Claim(
                f"E2{suffix}",
                f"Under prior shift at high error, BGA often harms {by}",
                "share harmed at e = 0.08",
                True,
                0.2,
            ),
            harmed(at(prior, HIGH_ERROR), bga),
        )

    brier, log = select(brier, "non-prior", analysis), select(log, "non-prior", analysis)
    yield (
        Claim(
            "F1", "Under other shifts, by Brier score, BGA beats PPA in every cell", "least Δ of the 18 cells", True, 0
        ),
        np.min([lead(at(brier, error, third), "bga-brier") for error in ERRORS for third in range(3)], axis=0),
    )
    yield (
        Claim("F2", "Under other shifts, by Brier score, BGA beats PPA by far", "Δ over all", True, 0.05),
        lead(brier, "bga-brier"),
    )
    yield (
        Claim(
            "G",
            "In the most shifted third, BGA cuts Brier score by nearly 40% even at high error",
            "mean reduction at e = 0.08",
            True,
            0.35,
        ),
        mean(at(brier, HIGH_ERROR, 2), "bga-brier"),
    )
    yield (
        Claim(
            "H1",
            "Under other shifts, by log loss, BGA is mostly better than PPA",
            "share of points that BGA wins",
            True,
            0.5,
        ),
        bootstrap.mean(log, log["bga-log"] > log["ppa"]),
    )
    yield (
        Claim(
            "H2",
            "By log loss, BGA is much worse at high error and low shift",
            "Δ in the bottom third at e = 0.08",
            False,
            -0.05,
        ),
        lead(at(log, HIGH_ERROR, 0), "bga-log"),
    )
