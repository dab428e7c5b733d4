"""Every promise of an `Adjuster`, put to the worst labels that fit what the user stated.

It goes through the public names only, and finds those labels by linear programming.
"""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.optimize import linprog
from scipy.special import softmax

import reshift
from benchmarks.inputs import group_means
from reshift.core.arrays import Floats, Integers

SLACK = 1e-6
# Chances that a share is exact, a range or unknown.
KINDS = np.array([[1, 0, 0], [0.7, 0, 0.3], [0.4, 0.4, 0.2]])
SAFE = ("bga", "bga", "bga", "safe-bga-brier", "safe-bga-log")
OTHERS = ("tolerant-bga-brier", "tolerant-bga-log", "uga", "multiplicative")


@dataclass(frozen=True)
class Stated:
    """One grouping as the user gave it. `codes` is None for all the rows, and the bounds are G×k."""

    codes: Integers | None
    lower: Floats
    upper: Floats

    def prior(self) -> Any:
        def share(low: float, high: float) -> Any:
            return low if low == high else None if (low, high) == (0, 1) else (low, high)

        rows = [
            dict(enumerate(map(share, *ends))) for ends in zip(self.lower.tolist(), self.upper.tolist(), strict=True)
        ]
        return rows[0] if self.codes is None else {f"g{group}": row for group, row in enumerate(rows)}


def gains_by_label(loss: str, before: Floats, after: Floats) -> Floats:
    """n×k: how far a row's loss falls if that is its label. NaN where it is infinite both times."""
    if loss == "brier":
        return (before**2 - after**2).sum(1, keepdims=True) - 2 * (before - after)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(after) - np.log(before)


def least_gain(gains: Floats, weights: Floats, stated: list[Stated], margin: Floats | float, counted: Any = 1) -> float:
    """Over all soft labels whose shares are within the margin of what was stated. Infinite if there are none."""
    rows, classes = gains.shape
    means, least, most = [], [], []
    for each in stated:
        codes = np.zeros(rows, int) if each.codes is None else each.codes
        members = (codes == np.arange(len(each.lower))[:, None]) * weights
        kept = members.any(1)
        means.append(np.kron(members[kept] / members[kept].sum(1, keepdims=True), np.eye(classes)))
        least.append((each.lower - margin)[kept].ravel())
        most.append((each.upper + margin)[kept].ravel())
    scored = (weights * counted / (weights * counted).sum())[:, None]

    def cheapest(costs: Floats, allowed: Floats) -> float:
        result = linprog(
            (scored * costs).ravel(),
            A_ub=np.vstack([*means, -np.vstack(means)]),
            b_ub=np.concatenate([*most, -np.concatenate(least)]),
            A_eq=np.kron(np.eye(rows), np.ones(classes)),
            b_eq=np.ones(rows),
            bounds=np.column_stack([np.zeros(gains.size), (allowed | (scored == 0)).ravel()]),
            options={"primal_feasibility_tolerance": 1e-10},
        )
        assert result.status in (0, 2), result.message
        return float(result.fun) if result.success else np.inf

    ruinous = gains == -np.inf
    if ruinous.any() and cheapest(-1.0 * ruinous, ~np.isnan(gains)) < -1e-8:
        return -np.inf
    return cheapest(np.where(np.isfinite(gains), gains, 0), np.isfinite(gains))


def _stated(rng: np.random.Generator, truth: Floats, weights: Floats, codes: Integers | None, rounded: bool) -> Stated:
    own = np.zeros(len(truth), int) if codes is None else codes
    shares = group_means(truth, own, weights + 1e-300).clip(0, 1)
    if rounded:
        shares = np.diff(shares.cumsum(1).round(3), prepend=0).clip(0)
    kinds = rng.choice(3, shares.shape, p=rng.choice(KINDS))
    below, above = (np.choose(kinds, [0, rng.choice([0, 0.02, 0.2], shares.shape), 1]) for _ in range(2))
    return Stated(codes, np.maximum(shares - below, 0), np.minimum(shares + above, 1))


def promise_case(rng: np.random.Generator) -> str:
    """A mixture of ranges, unknowns, tolerances, zeros, weights, groups and a calibrator."""
    rows, classes = int(rng.choice([4, 12, 30])), int(rng.choice([2, 3, 4]))
    method = str(rng.choice(SAFE if rng.random() < 0.8 else OTHERS))
    probs = softmax(rng.choice([0.3, 2]) * rng.normal(size=(rows, classes)), axis=1)
    probs[(rng.random(probs.shape) < rng.choice([0, 0, 0.3])) & (probs < probs.max(1, keepdims=True))] = 0
    probs /= probs.sum(1, keepdims=True)
    # Sharp labels give shares of 0, and labels near the predictions leave little gain to spare.
    # Some labels fall on the zeros, which may put their shares out of the zeros' reach.
    truth = (probs + rng.choice([0, 0, 0.3])) * rng.lognormal(sigma=rng.choice([0.3, 1]), size=classes)
    if rng.random() < 0.3:
        truth = np.eye(classes)[(truth * rng.random(truth.shape)).argmax(1)]
    truth /= truth.sum(1, keepdims=True)
    weights = rng.lognormal(sigma=rng.choice([0, 1]), size=rows) * (rng.random(rows) < rng.choice([0.7, 1, 1]))
    weights[0] += 0.1

    counts = [[0], [0], [3], [3], [2, 3], [0, 3]][rng.integers(6)]
    columns = [rng.permutation(rows) % count if count else None for count in counts]
    rounded = len(counts) > 1 and rng.random() < 0.3
    stated = [_stated(rng, truth, weights, codes, rounded) for codes in columns]
    by = [None if codes is None else [f"g{code}" for code in codes] for codes in columns] if any(counts) else None
    tolerance: Any = [0.0, 0.02, 0.1, rng.choice([0, 0.03, 0.1], classes)][rng.integers(4)] if "bga" in method else 0.0
    calibrator = None
    if rng.random() < 0.2:
        calibrator = reshift.Recalibrator().fit(probs, (probs * rng.random(probs.shape)).argmax(1))

    loss: Any = "log" if "log" in method or (method == "bga" and rng.random() < 0.5) else "brier"
    prior = stated[0].prior() if by is None else [each.prior() for each in stated]
    fitted = reshift.Adjuster(prior, method=method, loss=loss, tolerance=tolerance, calibrator=calibrator)
    try:
        fitted.fit(probs, sample_weight=weights, by=by)
    except reshift.InputError:
        assert fitted.get_params()["loss"] == "log" or method == "multiplicative", "a usable problem was refused"
        assert not probs.all() or rounded, "a usable problem was refused"
        return "refused: shares that log loss cannot reach"
    with TemporaryDirectory() as folder:
        fitted.save(Path(folder, "saved.json"))
        loaded: Any = reshift.load(Path(folder, "saved.json"))
    adjusted = fitted.transform(probs, by=by)
    assert np.array_equal(loaded.transform(probs, by=by), adjusted), "saving changed the rows"
    for figure in ("guaranteed_gain_", "breakdown_tolerance_", "group_guarantees_", "disagreement_", "tolerance_"):
        assert np.all(getattr(loaded, figure) == getattr(fitted, figure)), f"saving changed {figure}"

    gains = gains_by_label(loaded.loss_, probs if calibrator is None else calibrator.transform(probs), adjusted)
    assert np.ndim(tolerance) == 0 or np.array_equal(loaded.tolerance_, tolerance), "another tolerance was used"
    _check_figures(gains, weights, stated, loaded.tolerance_, loaded.guaranteed_gain_, loaded.breakdown_tolerance_)
    for group, (gain, breakdown) in loaded.group_guarantees_.items():
        members = columns[0] == int(group[1:])
        if weights[members].any():
            _check_figures(gains, weights, stated, loaded.tolerance_, gain, breakdown, members)
    if not method.startswith("tolerant") and not loaded.disagreement_:
        assert loaded.guaranteed_gain_ >= -1e-8, "harm is not ruled out"
    return "verified: the promises, against the worst labels"


def _check_figures(
    gains: Floats, weights: Floats, stated: list[Stated], widths: Floats, gain: float, breakdown: float, rows: Any = 1
) -> None:
    worst = least_gain(gains, weights, stated, widths, rows)
    assert worst >= gain - SLACK, f"a gain of {gain} was promised, but it can be {worst}"
    if breakdown > 1e-7:
        worst = least_gain(gains, weights, stated, 0.9999 * breakdown, rows)
        assert worst >= -SLACK, f"no harm was promised up to {breakdown}, but the gain can be {worst}"
