"""Tables of points in which the thesis is right, wrong, or either by dataset."""

from itertools import product

import pandas as pd

from reshift.studies.thesis.choices import every_way, with_readings
from reshift.studies.thesis.claims import ERRORS
from reshift.studies.thesis.evidence import Judging
from tests.support.data import settings


def reduction(right, loss, adjuster, prior, error, third):
    own = adjuster == {"brier": "bga-brier", "log_loss": "bga-log"}[loss]
    if not right and own and error == 0.04:
        return -0.1
    if not right:
        return (
            (0.3 if error == 0 else 0.02 if prior or third == 0 else 0.25) if adjuster == "ppa" else 0.1 if own else 0.2
        )
    if adjuster == "ppa":
        return 0.1
    if not own:
        return -0.4
    if prior:
        return 0.2 if error == 0 else -0.05
    return -0.3 if loss == "log_loss" and error == 0.08 else 0.5


def planted(rights, names=None):
    """One dataset for each entry of `rights`."""
    rows = []
    for (number, right), shifts, third, error, adjuster in product(
        enumerate(rights),
        ["prior", "concept", "prior+concept"],
        range(3),
        [0, 0.01, 0.02, 0.04, 0.06, 0.08],
        ["bga-brier", "bga-log", "ppa"],
    ):
        row = {
            "dataset": names[number] if names else f"d{number}",
            "model": "m",
            "fold": "0",
            "shifts": shifts,
            "rate": third / 4,
        }
        row |= {"classes": 2, "shift_size": 0.1 * (third + 1), "error": error, "adjuster": adjuster}
        for loss in ("brier", "log_loss"):
            after = 0.4 * (1 - reduction(right, loss, adjuster, shifts == "prior", error, third))
            row |= {f"{loss}_before": 0.4, loss: after, f"kept_{loss}": True}
        rows.append(row)
    return pd.DataFrame(rows)


def judged_every_way(points, at_the_rich_end=None, corpora=None):
    def with_ppa_mean(table):
        twin = table[table["adjuster"] == "ppa"].assign(adjuster="ppa-mean")
        return table if "ppa-mean" in set(table["adjuster"]) else pd.concat([table, twin], ignore_index=True)

    def points_under(reading):
        return with_ppa_mean(at_the_rich_end if at_the_rich_end is not None and reading.endswith("rich") else points)

    judged, _ = every_way(points_under, Judging(settings().analysis, ERRORS, 100, 0, corpora or {}), 0.02)
    configured = {"correlation": "signed", "covariate_end": "poor", "shift_measure": "sum", "non_prior": "other"}
    return with_readings(judged, configured)
