"""How often the interval of `track`'s gain holds on the natural tasks that shift over time.

Run it as `python -m benchmarks.natural_gain`, after the natural study.
"""

import argparse
from pathlib import Path

import numpy as np

import reshift
from reshift.core.arrays import one_hot
from reshift.studies.natural.data.stored import NaturalDataset, read_natural

PERIODS = 6


def holds(dataset: NaturalDataset, count: int, rng: np.random.Generator) -> bool:
    """For a random learner and run of periods, with so many random labels in each."""
    first = rng.integers(max(len(dataset.targets) - PERIODS, 0) + 1)
    rows = np.flatnonzero((dataset.places >= first) & (dataset.places < first + PERIODS))
    probs, truth, periods = (
        dataset.probs[rng.choice(list(dataset.probs))][rows],
        dataset.labels[rows],
        dataset.places[rows],
    )
    labels = np.full(len(rows), np.nan)
    for period in np.unique(periods):
        known = rng.permutation(np.flatnonzero(periods == period))[:count]
        labels[known] = truth[known]
    history = reshift.track(probs, labels, period=periods, trust_labels=True)
    outcomes = one_hot(truth, len(dataset.classes))
    before, after = (((each - outcomes)[periods > first] ** 2).sum() for each in (probs, history.probs))
    return history.gain is not None and history.gain.low <= 1 - after / before <= history.gain.high


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--predictions", type=Path, default=Path("results/natural/predictions"))
    parser.add_argument("--labels", type=int, default=30, help="in each period")
    parser.add_argument("--draws", type=int, default=200)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    for dataset in map(read_natural, sorted(options.predictions.glob("*.npz"))):
        if dataset.kind == "time" and len(dataset.targets) > 1:
            held = sum(holds(dataset, options.labels, rng) for _ in range(options.draws))
            print(f"{dataset.name}: {held} of {options.draws}", flush=True)


if __name__ == "__main__":
    main()
