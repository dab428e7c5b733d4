"""The claims of the authors' slides. The slides give no thresholds, so each test is a plain comparison."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats
from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.estimate.estimators import ESTIMATORS
from reshift.pipeline.bootstrap import ratio, resampled_counts, resampled_medians
from reshift.pipeline.verdicts import NOT_TESTED, Claim
from reshift.studies.label_shift.names import RIVAL_NAMES
from reshift.studies.label_shift.summary import CELL, by_trial

# An estimator and a calibration.
Method = tuple[str, str]
# Each method's median over a cell's trials: as they are, then in each resample of the units.
Medians = dict[Method, Floats]
# What a claim measures, given the rivals.
Effect = Callable[[Sequence[Method]], Floats]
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


def judge_claims(trials: pd.DataFrame, headline: tuple[Any, ...], resamples: int, seed: int) -> pd.DataFrame:
    """L1 to L4 in the headline cell, and L5 and L6 over all cells of its dataset."""
    dataset, kind, parameter, size = headline
    # A cell drawn as coded and one drawn as described belong to different experiments.
    twin = kind.removesuffix("-as-coded") if kind.endswith("-as-coded") else f"{kind}-as-coded"
    own = trials[(trials["dataset"] == dataset) & (trials["shift"] != twin)]
    counts = resampled_counts(own["unit"].nunique(), resamples, seed)
    cells = dict(iter(own.groupby(CELL)))
    errors = {key: _medians(cell, "mse", counts) for key, cell in cells.items()}
    accuracy = _medians(cells[headline], "accuracy_change", counts)
    rows = [_judged(claim, effect) for claim, effect in _claims(errors[headline], accuracy, list(errors.values()))]
    judged = pd.DataFrame(rows).assign(dataset=dataset, shift=kind, parameter=parameter, n=size)
    judged["claim"] += f"-{dataset}-{kind}"
    return judged


def _medians(cell: pd.DataFrame, metric: str, counts: Floats) -> Medians:
    table = by_trial(cell, metric)
    units = pd.factorize(table.index.get_level_values("unit"))[0]
    return {method: resampled_medians(counts, units, table[method].to_numpy()) for method in table.columns}


def _best(medians: Medians, methods: Sequence[Method]) -> Floats:
    run = [medians[method] for method in methods if method in medians]
    if not run:
        raise _NotRunError(f"{methods[0][0]} is not run with the calibration {methods[0][1]}")
    best = np.min(run, axis=0)
    return np.where(np.isfinite(best), best, np.nan)


def _over(medians: Medians, these: Sequence[Method], those: Sequence[Method]) -> Floats:
    return ratio(_best(medians, these), _best(medians, those))


def _judged(claim: Claim, effect: Effect) -> dict[str, Any]:
    """Against all methods, and beside that, against each choice of rivals."""
    rows, notes = {}, []
    for name, rivals in RIVALS.items():
        try:
            row = rows[name] = claim.judge(effect(rivals))
        except _NotRunError as reason:
            row = rows[name] = claim.untested(str(reason))
        notes.append(f"{RIVAL_NAMES[name]}: {row['verdict']}, {row['estimate']:.3g}")
    verdicts = {row["verdict"] for row in rows.values()} - {NOT_TESTED}
    return rows["all"] | {"depends_on": "rivals" if len(verdicts) > 1 else "", "by_rivals": "; ".join(notes)}


def _claims(error: Medians, accuracy: Medians, cells: list[Medians]) -> Iterator[tuple[Claim, Effect]]:
    measure = "its median MSE, divided by that of the best BBSE or RLLS variant that the authors ran"
    claim = Claim("L1", "EM with BCTS estimates the weights better than BBSE and RLLS", measure, False, 1)
    yield claim, lambda rivals: _over(error, [EM_BCTS], MOMENTS)

    claim = Claim("L2", "EM with VS estimates the weights better than BBSE and RLLS", measure, False, 1)
    yield claim, lambda rivals: _over(error, [EM_VS], MOMENTS)

    measure = "median MSE of EM with BCTS, divided by that of EM with TS"
    claim = Claim("L3", "Temperature scaling is not enough: bias terms matter", measure, False, 1)
    yield claim, lambda rivals: _over(error, [EM_BCTS], [EM_TS])

    measure = "the better of their median gains, less the best among all other methods"
    claim = Claim("L4", "EM with BCTS or VS gains the most accuracy", measure, True, 0)
    yield claim, lambda rivals: _best(accuracy, rivals) - _best(accuracy, FAVOURITES)

    measure = "median MSE of EM with TS, divided by that of plain EM, in the cell where this is largest"
    claim = Claim("L5", "Temperature scaling sometimes harms", measure, True, 1)
    yield claim, lambda rivals: np.max([_over(cell, [EM_TS], [EM]) for cell in cells], axis=0)

    def share_won(rivals: Sequence[Method]) -> Floats:
        leads = np.array([_over(cell, FAVOURITES, rivals) for cell in cells])
        return np.where(np.isnan(leads), np.nan, leads < 1).mean(0)

    measure = "share of cells in which EM with BCTS or VS has the least median MSE of all methods"
    yield Claim("L6", "Other shifts and sample sizes look alike", measure, True, 0.5), share_won
