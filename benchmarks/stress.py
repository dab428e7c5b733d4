"""Seeded hard problems for the solvers. Each must end in an answer that is verified here, or a clear error.

Run `python -m benchmarks.stress 100000`. The tests run the first few hundred.
"""

import argparse
import sys
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import coo_array
from scipy.special import softmax
from threadpoolctl import threadpool_limits

import reshift
from benchmarks.adversary import promise_case
from benchmarks.inputs import group_means
from reshift.core.adjust.adjusters import METHODS, Task
from reshift.core.adjust.certificate import certify
from reshift.core.adjust.constraints import UnreachableError
from reshift.core.adjust.rules import Rule
from reshift.core.adjust.totals import InconsistentTotalsError, Totals
from reshift.core.arrays import Floats
from reshift.core.bregman.generators import DIVERGENCES
from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.errors import RowError
from reshift.core.estimate.estimators import ESTIMATORS
from reshift.inputs.predictions import Predictions

# Seeds from here on put the public promises to the worst labels.
PROMISES = 10**9
# Problems that earlier solvers failed on. Every run includes them.
HARD_SEEDS = (
    *(547, 708, 731, 852, 1600, 2817, 6625, 6830, 9600, 12032, 13888, 26869, 33149, 39682, 53002, 66364, 80480),
    *(82176, 85282, 97748, -1649, -1891, -6927, -10159, -16323, PROMISES + 10418),
)


def hard_predictions(rng: np.random.Generator, rows: int, classes: int, zeros: bool) -> Floats:
    sharpness = rng.choice([0.01, 1, 3, 10, 50, 300] if zeros else [0.01, 1, 3])
    probs = softmax(sharpness * (rng.normal(size=(rows, classes)) + rng.normal(size=classes)), axis=1)
    if rng.random() < 0.2:
        probs = probs[rng.integers(min(rows, 3), size=rows)] * (1 + 1e-12 * rng.random((rows, classes)))
    if zeros and rng.random() < 0.3:
        probs[(rng.random(probs.shape) < rng.choice([0.1, 0.5, 1])) & (probs < probs.max(1, keepdims=True))] = 0
    else:
        probs = np.maximum(probs, 1e-300 if zeros else 1e-5)
    return probs / probs.sum(1, keepdims=True)


def hard_prior(rng: np.random.Generator, classes: int, zeros: bool) -> Floats:
    prior = rng.dirichlet(np.full(classes, rng.choice([0.05, 0.5, 5])))
    if rng.random() < 0.15:
        prior *= 10.0 ** -rng.integers(3, 13)
        prior[rng.integers(classes)] = 1
    if zeros and rng.random() < 0.2:
        prior[(rng.random(classes) < 0.4) & (prior < prior.max())] = 0
    prior = prior if zeros else np.maximum(prior, 1e-4)
    return prior / prior.sum()


def optimality_gap(probs: Floats, adjusted: Floats, multipliers: Floats, loss: str) -> float:
    """How far the rows are from ∇φ(a) − ∇φ(p) = λ + a constant, with >= at entries that are 0."""
    gradient = DIVERGENCES[loss].gradient
    # Logarithms of entries at the edge of the floating-point range have lost their digits.
    judged = np.isfinite(multipliers) & ((adjusted > 1e-290) | (loss == "brier"))
    with np.errstate(invalid="ignore"):
        excess = gradient(adjusted) - gradient(probs) - multipliers
        excess -= np.take_along_axis(excess, adjusted.argmax(1)[:, None], 1)
        size = 1 + np.abs(gradient(probs)) + np.abs(multipliers[np.isfinite(multipliers)]).max()
        return float(np.where(judged, np.where(adjusted > 0, np.abs(excess), -excess) / size, 0).max())


def as_raised(probs: Floats, adjuster: reshift.Adjuster) -> Floats:
    """The rows that an adjuster without groups projects."""
    floors = adjuster._correction.projection.rule.floors
    return probs if floors is None else np.where(probs > 0, probs, floors)


def reachable_share(probs: Floats, weights: Floats, lower: Floats, upper: Floats) -> float:
    """By linear programming, the share of the needed mass that the non-zero entries can carry."""
    patterns, which = np.unique(probs > 0, axis=0, return_inverse=True)
    row, column = patterns.nonzero()
    entries = np.arange(len(row))
    places = np.append(row, len(patterns) + column), np.tile(entries, 2)
    matrix = coo_array((np.ones(2 * len(row)), places), shape=(len(patterns) + probs.shape[1], len(row)))
    supply = np.bincount(which, weights / weights.sum())

    def flow(limits: Floats) -> float:
        return -linprog(-np.ones(len(row)), A_ub=matrix, b_ub=1e6 * np.append(supply, limits)).fun / 1e6

    return min(flow(upper), 1 + flow(lower) - lower.sum())


def adjustment_case(rng: np.random.Generator) -> str:
    loss = str(rng.choice(list(DIVERGENCES), p=[0.47, 0.47, 0.06]))
    classes = int(rng.choice([2, 3, 5, 8, 20, 100, 1000], p=[0.25, 0.25, 0.2, 0.17, 0.11, 0.0195, 0.0005]))
    rows = int(rng.choice([1, 2, 10, 100, 1000 if classes <= 20 else 50]))
    zeros = DIVERGENCES[loss].allows_zero or loss == "log"
    probs, prior = hard_predictions(rng, rows, classes, zeros), hard_prior(rng, classes, zeros)
    weights = rng.lognormal(sigma=rng.choice([0, 1, 5]), size=rows) * (rng.random(rows) < rng.choice([0.7, 1]))
    weights[0] += 0.01
    tolerance = rng.choice([0, 0, 0.04]) * rng.choice([1, 5]) * rng.choice([0, 0.3, 1], size=classes)
    try:
        # Some of these rows happen to be sorted, which the reader would refuse.
        given = Predictions.of(probs, "probs", trusted=True)
        adjuster = reshift.Adjuster(prior, loss=loss, tolerance=tolerance).fit(given, sample_weight=weights)
        adjusted = adjuster.transform(given)
    except UnreachableError:
        bounds = np.maximum(prior - tolerance, 0), prior + tolerance
        assert reachable_share(probs, weights, *bounds) < 1 - 1e-10, "a reachable prior was refused"
        return "refused: unreachable prior"
    except reshift.InputError:
        assert loss == "log" and not (probs @ (prior > 0)).all(), "a usable problem was refused"
        return "refused: unreachable prior"
    assert adjusted.min() >= 0 and np.abs(adjusted.sum(1) - 1).max() < 1e-9, "not distributions"
    missed = np.abs(np.average(adjusted, axis=0, weights=weights) - prior) - tolerance
    assert missed.max() <= 1e-9, f"shares missed by {missed.max()}"
    assert optimality_gap(as_raised(probs, adjuster), adjusted, adjuster.multipliers_, loss) < 1e-8, "not optimal"
    assert not tolerance.any() or adjuster.guaranteed_gain_ >= -1e-12, "not safe"
    return f"verified: {loss}{', safe' if tolerance.any() else ''}"


def hard_totals(rng: np.random.Generator, probs: Floats, weights: Floats, counts: list[int], loss: str) -> list[Totals]:
    """The totals of some soft labels that the loss can reach, so they agree. Some become ranges or unknown."""
    rows, classes = probs.shape
    truth = hard_predictions(rng, rows, classes, zeros=rng.random() < 0.5)
    if loss == "log":
        truth = np.where((truth * (probs > 0)).sum(1, keepdims=True) > 1e-100, truth * (probs > 0), probs)
    truth /= truth.sum(1, keepdims=True)
    blur = rng.choice([0, 0, 0.3, 1])
    groupings = []
    for count in counts:
        drawn = rng.choice(count, rows, p=rng.dirichlet(np.full(count, rng.choice([0.3, 5]))))
        codes = np.unique(drawn, return_inverse=True)[1]
        weights[np.unique(codes, return_index=True)[1]] += 0.01
        groupings.append(codes)
    totals = []
    for codes in groupings:
        shares = group_means(truth, codes, weights)
        below, above = rng.choice([0, 1e-4, 0.05, 1], (2, *shares.shape)) * (rng.random(shares.shape) < blur)
        totals.append(Totals(np.maximum(shares - below, 0), np.minimum(shares + above, 1), codes))
    return totals


def totals_case(rng: np.random.Generator) -> str:
    """Ranges, groups and overlapping groups. Overlapping totals are sometimes rounded, or made to contradict."""
    loss = str(rng.choice(["brier", "log"]))
    classes, rows = int(rng.choice([2, 3, 5, 12], p=[0.35, 0.3, 0.25, 0.1])), int(rng.choice([5, 40, 400]))
    kind = str(rng.choice(["ranges", "groups", "overlapping groups"]))
    counts = {"ranges": [1], "groups": [int(rng.choice([2, 20]))]}.get(kind) or rng.choice(
        [1, 2, 3, 8], rng.integers(2, 4)
    )
    probs = hard_predictions(rng, rows, classes, zeros=rng.random() < 0.5)
    weights = rng.lognormal(sigma=rng.choice([0, 1, 3]), size=rows) * (rng.random(rows) < rng.choice([0.7, 1]))
    groupings = hard_totals(rng, probs, weights, list(counts), loss)
    spoilt = rng.choice([0, 0, 1e-4, 0.1]) if len(groupings) > 1 else 0
    if spoilt:
        noise = rng.dirichlet(np.ones(classes), len(groupings[0]))
        ends = [(1 - spoilt) * end + spoilt * noise for end in (groupings[0].lower, groupings[0].upper)]
        groupings[0] = Totals(*ends, groupings[0].codes)
    tolerance = float(rng.choice([0, 0, 0.04]))

    def solve() -> tuple[Task, Rule]:
        task = Task(probs, groupings, None, weights, np.full(classes, tolerance) if tolerance else None)
        return task, METHODS["bga"].rule(task, DIVERGENCES[loss])

    try:
        task, rule = solve()
    except InconsistentTotalsError as error:
        assert tolerance < error.tolerance <= 1.05 * spoilt and spoilt > 0.005, "usable totals were refused"
        tolerance, kind = error.tolerance, "contradictory groups at the tolerance named"
        task, rule = solve()
    except RowError as error:
        assert loss == "log" and weights[error.row] == 0, "a usable problem was refused"
        return "refused: a row of weight 0 has no class left"
    except UnreachableError:
        assert loss == "log" and not probs[weights == 0].all(), "a usable problem was refused"
        # The rows that count must be solved, so the others were the cause.
        kept = weights > 0
        probs, weights = probs[kept], weights[kept]
        groupings = [Totals(totals.lower, totals.upper, totals.codes[kept]) for totals in groupings]
        solve()
        return "refused: a row of weight 0 has no class left"
    adjusted = rule.apply(probs, task.codes)
    assert adjusted.min() >= 0 and np.abs(adjusted.sum(1) - 1).max() < 1e-9, "not distributions"
    assert rule.disagreement <= (0.0052 if spoilt else 0), "consistent totals were moved"
    for totals, table in zip(groupings, rule.tables, strict=True):
        means = group_means(adjusted, totals.codes, weights)
        missed = np.abs(means - totals.stated.nearest(means)).max() - max(tolerance, rule.disagreement)
        assert missed <= 1e-9, f"shares missed by {missed}"
        if not tolerance and not rule.disagreement:
            # Optimal in a box: no means in it are cheaper at the prices that the multipliers set.
            can_fall, can_rise = means > totals.lower + 1e-7, means < totals.upper - 1e-7
            dearest, cheapest = np.where(can_fall, table, -np.inf).max(1), np.where(can_rise, table, np.inf).min(1)
            assert (dearest <= cheapest + 1e-7).all(), "moved further than the ranges ask"
    assert optimality_gap(probs, adjusted, rule.shifts(task.codes, slice(None)).T, loss) < 1e-8, "not optimal"
    assert not tolerance or certify(task, rule).gain >= -1e-9, "not safe"
    return f"verified: {kind}"


def estimation_case(rng: np.random.Generator) -> str:
    classes, rows = int(rng.choice([2, 3, 5, 12])), int(rng.choice([20, 100, 500]))
    method = str(rng.choice(["em", "em", "em", *ESTIMATORS]))
    calibration = str(rng.choice([name for name in CALIBRATIONS if name != "matrix" or classes <= 3]))
    skill, sharpness, cut = rng.choice([0.3, 2, 5]), rng.choice([0.1, 1, 5, 40]), rng.choice([0, 0, 0.02])

    def predict(labels: Any) -> Floats:
        probs = softmax(sharpness * (skill * np.eye(classes)[labels] + rng.normal(size=(rows, classes))), axis=1)
        probs[probs < cut] = 0
        return probs / probs.sum(1, keepdims=True)

    labels = np.append(np.arange(classes), rng.choice(classes, rows - classes, p=rng.dirichlet(np.ones(classes))))
    valid, target = predict(labels), predict(rng.choice(classes, rows, p=hard_prior(rng, classes, True)))
    try:
        estimate = reshift.estimate_prior(valid, labels, target, method=method, calibration=calibration)
    except reshift.InputError as error:
        return "refused: " + next(cause for cause in ("separated", "singular", "one-hot") if cause in str(error))
    assert estimate.prior.min() > 0 and abs(estimate.prior.sum() - 1) < 1e-9, "not a distribution"
    if calibration in ("bcts", "vs"):
        bias_gradient = estimate.calibrator.transform(valid).mean(0) - np.bincount(labels) / rows
        assert np.abs(bias_gradient).max() < 1e-7, "the calibrator is not optimal"
    if method == "em":
        ratios = estimate.calibrator.transform(target) / estimate.source_prior
        unfloored = estimate._estimation.estimate.prior
        slopes = (ratios / (ratios @ unfloored)[:, None]).mean(0)
        assert slopes.max() < 1 + 1e-7, "not the maximum likelihood"
    return "verified: estimate"


def outcome(seed: int) -> str:
    """Seeds below 0 draw ranges and groups."""
    rng = np.random.default_rng(abs(seed))
    try:
        with warnings.catch_warnings(action="ignore"):
            warnings.simplefilter("error", RuntimeWarning)
            if seed >= PROMISES:
                return promise_case(rng)
            if seed < 0:
                return totals_case(rng)
            return estimation_case(rng) if seed % 8 == 7 else adjustment_case(rng)
    except reshift.ConvergenceError as error:
        return f"no convergence: seed {seed}: {error}"
    except Exception as error:
        return f"FAILED: seed {seed}: {error!r}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=int)
    cases = parser.parse_args().cases
    quarter = cases // 4
    seeds = sorted({*range(-quarter, cases - 2 * quarter), *range(PROMISES, PROMISES + quarter), *HARD_SEEDS})
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        outcomes = Counter(pool.map(outcome, seeds, chunksize=100))
    for name, count in sorted(outcomes.items()):
        print(f"{count:8,} {name}")
    sys.exit(any(not name.startswith(("verified", "refused")) for name in outcomes))


if __name__ == "__main__":
    main()
