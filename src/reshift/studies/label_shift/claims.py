"""The claims of the authors' slides. The slides give no thresholds, so each test is a plain comparison."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats
from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.estimate.estimators import ESTIMATORS
from reshift.pipeline.bootstrap import ratio, resampled_counts, resampled_medians
from reshift.pipeline.verdicts import CHOICES, Claim, deciding_choices
from reshift.studies.label_shift.summary import CELL, by_trial

# An estimator and a calibration.
Method = tuple[str, str]
EM, EM_TS, EM_NBVS, EM_BCTS, EM_VS = (("em", name) for name in ("none", "ts", "nbvs", "bcts", "vs"))
FAVOURITES = [EM_BCTS, EM_VS]
# The BBSE and RLLS variants that the authors ran.
MOMENTS = [
    *((name, "none") for name in ("bbse-hard", "rlls-hard")),
    *((name, each) for name in ("bbse-soft", "rlls-soft") for each in ("none", "ts", "nbvs", "bcts", "vs")),
]
# Among which methods "best" is meant. The verdict is by the first; users' own methods have no part in it.
RIVALS = {
    "all": [(name, each) for name in ESTIMATORS for each in CALIBRATIONS if (name, each) not in FAVOURITES],
    "authors": [EM, EM_TS, EM_NBVS, *MOMENTS],
    "moments": MOMENTS,
}


class _NotRunError(Exception):
    """The config leaves out the methods that a claim is about."""


class _Medians:
    """Each method's median over a cell's trials: as they are, then in each resample of the units."""

    def __init__(self, cell: pd.DataFrame, metric: str, counts: Floats) -> None:
        table = by_trial(cell, metric)
        self._values = dict(zip(table.columns, table.to_numpy().T, strict=True))
        self._counts, self._units = counts, pd.factorize(table.index.get_level_values("unit"))[0]
        self._known: dict[Method, Floats] = {}

    def best(self, *methods: Method) -> Floats:
        medians = [self._median(method) for method in methods if method in self._values]
        if not medians:
            raise _NotRunError(f"{methods[0][0]} is not run with the calibration {methods[0][1]}")
        best = np.min(medians, axis=0)
        best[~np.isfinite(best)] = np.nan
        return best

    def _median(self, method: Method) -> Floats:
        if method not in self._known:
            self._known[method] = resampled_medians(self._counts, self._units, self._values[method])
        return self._known[method]


def judge_claims(trials: pd.DataFrame, headline: tuple[Any, ...], resamples: int, seed: int) -> pd.DataFrame:
    """L1 to L4 in the headline cell, and L5 and L6 over all cells of its dataset."""
    dataset, kind, parameter, size = headline
    # A cell drawn as coded and one drawn as described belong to different experiments.
    twin = kind.removesuffix("-as-coded") if kind.endswith("-as-coded") else f"{kind}-as-coded"
    own = trials[(trials["dataset"] == dataset) & (trials["shift"] != twin)]
    counts = resampled_counts(own["unit"].nunique(), resamples, seed)
    cells = dict(iter(own.groupby(CELL)))
    errors = {key: _Medians(cell, "mse", counts) for key, cell in cells.items()}
    accuracy = _Medians(cells[headline], "accuracy_change", counts)
    rows = []
    for claim, effect in _claims(errors[headline], accuracy, list(errors.values())):
        by_rivals = pd.DataFrame(_judged(claim, effect, rivals) | {"rivals": name} for name, rivals in RIVALS.items())
        main = by_rivals.drop(columns="rivals").iloc[0].to_dict()
        named = by_rivals.replace({"rivals": CHOICES["rivals"].values})
        others = "; ".join(f"{row.rivals}: {row.verdict}, {row.estimate:.3g}" for row in named.itertuples())
        rows.append(main | {"depends_on": deciding_choices(by_rivals, ["rivals"]), "by_rivals": others})
    judged = pd.DataFrame(rows)
    return judged.assign(
        claim=judged["claim"] + f"-{dataset}-{kind}", dataset=dataset, shift=kind, parameter=parameter, n=size
    )


Effect = Callable[[Sequence[Method]], Floats]


def _judged(claim: Claim, effect: Effect, rivals: Sequence[Method]) -> dict[str, Any]:
    try:
        return claim.judge(effect(rivals))
    except _NotRunError as reason:
        return claim.untested(str(reason))


def _claims(error: _Medians, accuracy: _Medians, cells: list[_Medians]) -> Iterator[tuple[Claim, Effect]]:
    over_moments = "its median MSE, divided by that of the best BBSE or RLLS variant that the authors ran"
    yield (
        Claim("L1", "EM with BCTS estimates the weights better than BBSE and RLLS", over_moments, False, 1),
        lambda rivals: ratio(error.best(EM_BCTS), error.best(*MOMENTS)),
    )
    yield (
        Claim("L2", "EM with VS estimates the weights better than BBSE and RLLS", over_moments, False, 1),
        lambda rivals: ratio(error.best(EM_VS), error.best(*MOMENTS)),
    )
    measure = "median MSE of EM with BCTS, divided by that of EM with TS"
    yield (
        Claim("L3", "Temperature scaling is not enough: bias terms matter", measure, False, 1),
        lambda rivals: ratio(error.best(EM_BCTS), error.best(EM_TS)),
    )
    measure = "the better of their median gains, less the best among all other methods"
    yield (
        Claim("L4", "EM with BCTS or VS gains the most accuracy", measure, True, 0),
        lambda rivals: accuracy.best(*rivals) - accuracy.best(*FAVOURITES),
    )
    measure = "median MSE of EM with TS, divided by that of plain EM, in the cell where this is largest"
    yield (
        Claim("L5", "Temperature scaling sometimes harms", measure, True, 1),
        lambda rivals: np.max([ratio(cell.best(EM_TS), cell.best(EM)) for cell in cells], axis=0),
    )

    def share_won(rivals: Sequence[Method]) -> Floats:
        leads = np.array([ratio(cell.best(*FAVOURITES), cell.best(*rivals)) for cell in cells])
        return np.where(np.isnan(leads), np.nan, leads < 1).mean(0)

    measure = "share of cells in which EM with BCTS or VS has the least median MSE of all methods"
    yield Claim("L6", "Other shifts and sample sizes look alike", measure, True, 0.5), share_won
