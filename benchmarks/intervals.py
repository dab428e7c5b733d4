"""How often the 95% intervals of `count`, `assess` and `track` hold, and how often sound labels are refused.

Run it as `python -m benchmarks.intervals`. Each draw is a new simulated population, with new labels.
"""

import argparse
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

import reshift
from reshift.core.arrays import one_hot, softmax
from reshift.core.calibrate.assessing import METRICS, assess_decisions
from reshift.core.calibrate.doubts import refuse_misleading
from reshift.core.calibrate.drawing import count_shares
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.evaluate.quality import wilson_interval

ROWS = 2_000
Random = np.random.Generator


class World(NamedTuple):
    scores: Any
    truth: Any
    weights: Any = None
    # Each row's relative chance of a label.
    rates: Any = None
    # Group 0 is the one that is judged.
    groups: Any = None


def _moved(rng: Random, centre: float, move: Callable[[Any], Any], rows: int = ROWS) -> World:
    """The true log odds are a function of the model's."""
    odds = rng.normal(centre, 1.5, rows)
    return World(expit(odds), rng.random(rows) < expit(move(odds)))


def _by_amount(rng: Random) -> World:
    world = _moved(rng, -3.5, lambda odds: odds)
    return world._replace(weights=rng.lognormal(size=ROWS) * np.where(world.truth, 10, 1))


def _strata(rng: Random) -> World:
    heavy = np.arange(ROWS) < ROWS / 2
    world = _moved(rng, -0.5, lambda odds: odds + np.where(heavy, -1.5, 1))
    return world._replace(weights=np.where(heavy, 8, 1), rates=np.where(heavy, 1, 10))


def _odd_group(rng: Random) -> World:
    groups = np.arange(ROWS) % 5
    return _moved(rng, -1, lambda odds: odds + 2 * (groups == 0))._replace(groups=groups)


def _tied(rng: Random) -> World:
    world = _moved(rng, -5, lambda odds: odds)
    return world._replace(scores=world.scores.round(1))


def _sure(rng: Random, ceiling: float = 1) -> World:
    """Many rows get a high score, but none is positive with a chance above the ceiling."""
    scores = expit(rng.normal(-1, 3, ROWS))
    return World(scores, rng.random(ROWS) < scores.clip(max=ceiling))


WORLDS: dict[str, Callable[[Random], World]] = {
    "no shift": lambda rng: _moved(rng, -1, lambda odds: odds),
    "a large shift": lambda rng: _moved(rng, -1, lambda odds: 0.5 * odds + 2),
    "a vanished class": lambda rng: _moved(rng, -2, lambda odds: odds - 5),
    "a rare class that grew": lambda rng: _moved(rng, -7, lambda odds: odds + 3.5),
    "high scores gone wrong": lambda rng: _moved(rng, -1, lambda odds: np.where(odds > 1, -0.5, odds)),
    "weights that go with the class": _by_amount,
    "strata labelled at different rates": _strata,
    "one odd group of five": _odd_group,
}
# The mean of the model's log odds, and how far the true ones lie above them in each period.
HISTORIES: dict[str, tuple[float, Callable[[Random], Any]]] = {
    "a rare class, no shift": (-5.5, lambda rng: np.zeros(6)),
    "a rare class that grew": (-5.5, lambda rng: np.linspace(0, 2, 6)),
    "a slow drift": (0, lambda rng: rng.normal() + 0.4 * rng.normal(size=12).cumsum()),
    "swings": (-1, lambda rng: 1.5 * (-1) ** np.arange(8)),
}


def _labels(rng: Random, world: World, count: int) -> Any:
    chances = None if world.rates is None else world.rates / world.rates.sum()
    known = np.isin(np.arange(len(world.truth)), rng.choice(len(world.truth), count, replace=False, p=chances))
    return np.where(known, world.truth, np.nan)


def _for_the_core(rng: Random, world: World, count: int) -> FewLabels:
    labels = np.nan_to_num(_labels(rng, world, count), nan=-1).astype(int)
    return FewLabels.of(np.column_stack([1 - world.scores, world.scores]), labels, world.weights)


def _holds(low: float, truth: float, high: float) -> float:
    return np.nan if np.isnan(truth) else float(low - 1e-9 <= truth <= high + 1e-9)


def judge_world(rng: Random, world: World, count: int) -> dict[str, float]:
    given = _for_the_core(rng, world, count)
    counted, assessed = count_shares(given, world.groups), assess_decisions(given, world.groups).metrics
    weights = np.ones(ROWS) if world.weights is None else world.weights
    weights = weights if world.groups is None else weights * (world.groups == 0)
    flagged = world.scores >= 0.5
    hits, decided, actual = (weights @ each / weights.sum() for each in (flagged & world.truth, flagged, world.truth))
    with np.errstate(invalid="ignore"):
        truths = {"accuracy": 1 - decided - actual + 2 * hits, "precision": hits / decided, "recall": hits / actual}
        truths["f1"] = 2 * hits / (decided + actual)
    low, high = counted[1:, 0, 1]
    found = {"count": _holds(low, actual, high)}
    for place, name in enumerate(METRICS):
        found[name] = _holds(assessed[1, 0, place], truths[name], assessed[2, 0, place])
    # Wilson's interval knows nothing of weights or groups.
    plain = world.weights is None and world.groups is None
    wilson = np.ptp(wilson_interval((given.labels == 1).sum() / count, count * (ROWS - 1) / (ROWS - count)))
    return found | {"count's width over Wilson's": (high - low) / wilson if plain else np.nan}


def judge_classes(rng: Random, count: int) -> dict[str, float]:
    """Eight classes, of which some have grown rare or gone. The model is too sure, and expects other shares."""
    truth = rng.choice(8, ROWS, p=rng.dirichlet(np.full(8, 0.7)))
    probs = softmax(4 * (rng.normal(size=(ROWS, 8)) + 2.5 * one_hot(truth, 8)) + 3 * rng.normal(size=8))
    _, low, high = assess_decisions(FewLabels.of(probs, np.where(np.arange(ROWS) < count, truth, -1))).metrics[:, 0]
    table = one_hot(probs.argmax(1), 8).T @ one_hot(truth, 8)
    hits, decided, actual = table.diagonal(), table.sum(1), table.sum(0)
    with np.errstate(invalid="ignore"):
        means = np.nanmean([hits / decided, hits / actual, 2 * hits / (decided + actual)], axis=1)
    return dict(zip(METRICS, map(_holds, low, [hits.sum() / ROWS, *means], high), strict=True))


def judge_history(rng: Random, centre: float, moves: Any, count: int) -> dict[str, float]:
    """With so many labels in each period."""
    periods = np.repeat(np.arange(len(moves)), 500)
    world = _moved(rng, centre, lambda odds: odds + moves[periods], len(periods))
    labels = np.where(np.arange(len(periods)) % 500 < count, world.truth, np.nan)
    history = reshift.track(world.scores, labels, period=periods, trust_labels=True)
    before, after = (((each - world.truth)[periods > 0] ** 2).sum() for each in (world.scores, history.probs))
    assert history.gain is not None
    return {
        "gain": _holds(history.gain.low, 1 - after / before, history.gain.high),
        "wrongly said to help": history.gain.low > 0 and after >= before,
    }


def judge_threshold(rng: Random, world: World, count: int) -> dict[str, float]:
    """The search for a precision of 0.8, and the precision's interval among the surest rows."""
    labels, sure = _labels(rng, world, count), world.scores >= 0.99
    threshold = reshift.assess(world.scores, labels, precision=0.8, trust_labels=True).threshold
    _, low, high = assess_decisions(_for_the_core(rng, world, count), threshold=0.99).metrics[:, 0, 1]
    return {
        "a threshold was found": threshold is not None,
        "it fell short": threshold is not None and world.truth[world.scores >= threshold].mean() < 0.8,
        "precision from 0.99": _holds(low, world.truth[sure].mean(), high),
    }


def judge_refusal(rng: Random, world: World, count: int) -> dict[str, float]:
    strata = np.zeros(len(world.truth), int) if world.groups is None else world.groups
    try:
        refuse_misleading(_for_the_core(rng, world, count), strata, [0, 1])
    except reshift.InputError:
        return {"refused": True}
    return {"refused": False}


def _situations(part: str) -> Iterator[tuple[str, Callable[[Random, int], dict[str, float]]]]:
    if part == "classes":
        yield "eight classes", judge_classes
        return
    if part == "track":
        for name, (centre, moves) in HISTORIES.items():
            yield name, lambda rng, count, centre=centre, moves=moves: judge_history(rng, centre, moves(rng), count)
        return
    judge = {"count": judge_world, "threshold": judge_threshold, "refusals": judge_refusal}[part]
    worlds = {
        "count": WORLDS,
        "threshold": {"a good model": _sure, "no score better than 0.78": lambda rng: _sure(rng, 0.78)},
        "refusals": {name: world for name, world in WORLDS.items() if world is not _strata}
        | {"scores that say nothing": lambda rng: _moved(rng, -1, lambda odds: logit(0.2)), "tied scores": _tied},
    }[part]
    for name, world in worlds.items():
        yield name, lambda rng, count, world=world: judge(rng, world(rng), count)


def main() -> None:
    parts = ["count", "classes", "track", "threshold", "refusals"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--labels", nargs="+", type=int, default=[30, 100])
    parser.add_argument("--draws", type=int, default=200, help="refusals get ten times as many")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for part in options.only:
        draws = options.draws * (10 if part == "refusals" else 1)
        for place, (name, judge) in enumerate(_situations(part)):
            for count in options.labels:
                rng = np.random.default_rng([options.seed, place, count])
                found = [judge(rng, count) for _ in range(draws)]
                means = {key: np.ma.masked_invalid([1.0 * each[key] for each in found]).mean() for key in found[0]}
                figures = (f"{key} {mean:.2%}" for key, mean in means.items() if mean is not np.ma.masked)
                print(f"{name}, {count} labels: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    main()
