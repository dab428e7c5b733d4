"""The claims of the authors' slides. The slides give no thresholds, so each test is a plain comparison."""

from typing import Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats
from reshift.studies.label_shift.summary import CELL, by_trial
from reshift.studies.verdicts import Claim, ratio, resampled_counts

# The BBSE and RLLS variants that the authors ran.
RIVALS = [
    *((name, "none") for name in ("bbse-hard", "rlls-hard")),
    *((name, each) for name in ("bbse-soft", "rlls-soft") for each in ("none", "ts", "nbvs", "bcts", "vs")),
]


class _Medians:
    """Each method's median over a cell's trials: as they are, then in each resample of the units."""

    def __init__(self, cell: pd.DataFrame, metric: str, counts: Floats) -> None:
        self._table = by_trial(cell, metric)
        self._weights = counts[:, pd.factorize(self._table.index.get_level_values("unit"))[0]]
        self._one_unit = counts.shape[1] < 2

    def best(self, *methods: tuple[str, str]) -> Floats:
        medians = [self._median(self._table[method].to_numpy()) for method in methods if method in self._table]
        best = np.min(medians, axis=0) if medians else np.full(len(self._weights), np.nan)
        best[~np.isfinite(best)] = np.nan
        if self._one_unit:
            best[1:] = np.nan
        return best

    def _median(self, values: Floats) -> Floats:
        order = values.argsort()
        below = self._weights[:, order].cumsum(1)
        half = below[:, -1:] / 2
        return (values[order][(below >= half).argmax(1)] + values[order][(below > half).argmax(1)]) / 2


def judge_claims(trials: pd.DataFrame, headline: tuple[Any, ...], resamples: int, seed: int) -> pd.DataFrame:
    """L1 to L4 in the headline cell, and L5 and L6 over all cells of its dataset."""
    dataset, kind, parameter, size = headline
    # A cell drawn as coded and one drawn as described belong to different experiments.
    twin = kind.removesuffix("-as-coded") if kind.endswith("-as-coded") else f"{kind}-as-coded"
    own = trials[(trials["dataset"] == dataset) & (trials["shift"] != twin)]
    counts = resampled_counts(own["unit"].nunique(), resamples, seed)
    cells = dict(iter(own.groupby(CELL)))
    errors = {key: _Medians(cell, "mse", counts) for key, cell in cells.items()}
    error, accuracy = errors[headline], _Medians(cells[headline], "accuracy_change", counts)
    em, ts, bcts, vs = (("em", calibration) for calibration in ("none", "ts", "bcts", "vs"))
    leads = np.array([ratio(each.best(bcts, vs), each.best(*RIVALS)) for each in errors.values()])
    parts = [
        (
            Claim(
                "L1",
                "EM with BCTS estimates the weights better than BBSE and RLLS",
                "median MSE over their best",
                False,
                1,
            ),
            ratio(error.best(bcts), error.best(*RIVALS)),
        ),
        (
            Claim("L2", "So does EM with vector scaling", "median MSE over their best", False, 1),
            ratio(error.best(vs), error.best(*RIVALS)),
        ),
        (
            Claim(
                "L3",
                "Temperature scaling is not enough: bias terms matter",
                "median MSE of EM with BCTS over EM with TS",
                False,
                1,
            ),
            ratio(error.best(bcts), error.best(ts)),
        ),
        (
            Claim(
                "L4",
                "EM with BCTS or VS gains the most accuracy",
                "median gain less that of the best BBSE or RLLS",
                True,
                0,
            ),
            accuracy.best(*RIVALS) - accuracy.best(bcts, vs),
        ),
        (
            Claim(
                "L5",
                "Temperature scaling sometimes harms",
                "median MSE of EM with TS over without, in its worst cell",
                True,
                1,
            ),
            np.max([ratio(each.best(ts), each.best(em)) for each in errors.values()], axis=0),
        ),
        (
            Claim(
                "L6",
                "Other shifts and sample sizes look alike",
                "share of cells in which EM with BCTS or VS has the least median MSE",
                True,
                0.5,
            ),
            np.where(np.isnan(leads), np.nan, leads < 1).mean(0),
        ),
    ]
    judged = pd.DataFrame([claim.judge(statistic) for claim, statistic in parts])
    return judged.assign(
        claim=judged["claim"] + f"-{dataset}-{kind}", dataset=dataset, shift=kind, parameter=parameter, n=size
    )
