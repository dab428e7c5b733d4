"""How often the 95% interval of `estimate_prior` holds the true share, on the authors' real predictions.

Give it the folder that holds kaggle_dr.txt.gz.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import reshift
from reshift.core.arrays import Floats, class_shares
from reshift.core.seeds import random_stream
from reshift.sources.published import read_published
from reshift.storage.logits import Pools

# Rows in each sample, the healthy share, the estimator and the calibration.
CASES = (
    (1000, 0.5, "em", "bcts"),
    (1000, 0.9, "em", "bcts"),
    (1000, 0.2, "em", "bcts"),
    (200, 0.5, "em", "bcts"),
    (1000, 0.5, "em", "none"),
    (1000, 0.5, "bbse-soft", "bcts"),
)


def trial(pools: Pools, case: tuple[int, float, str, str], number: int) -> Floats | None:
    """For each class, whether it is covered and the interval's width. None if the estimate is refused."""
    rows, healthy, method, calibration = case
    rng, logits, labels = random_stream(0, "coverage", number), pools.valid_logits[0], pools.valid_labels
    valid, pool = np.split(rng.permutation(len(labels)), [rows])
    source = class_shares(labels, 5)
    truth = np.append(healthy, (1 - healthy) * source[1:] / source[1:].sum())
    target = rng.choice(pool, rows, p=(truth / np.bincount(labels[pool]))[labels[pool]])
    try:
        estimate = reshift.estimate_prior(
            logits[valid], labels[valid], logits[target], method=method, calibration=calibration, logits=True
        )
    except reshift.InputError:
        return None
    low, high = estimate.interval(seed=number)
    return np.array([(low <= truth) & (truth <= high), high - low])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trials", type=int, default=100)
    options = parser.parse_args()
    pools = read_published("retinopathy", options.folder, 1, None)
    print("| rows | healthy | method | covered | worst class | mean width | refused |\n" + "|---" * 7 + "|")
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as workers:
        for case in CASES:
            done = [
                each for each in workers.map(partial(trial, pools, case), range(options.trials)) if each is not None
            ]
            covered, width = np.mean(done, axis=0)
            cells = (
                f"{case[0]:,} | {case[1]:.0%} | `{case[2]}`, `{case[3]}` | {covered.mean():.1%} | {covered.min():.0%}"
            )
            print(f"| {cells} | {width.mean():.3f} | {options.trials - len(done)} |", flush=True)


if __name__ == "__main__":
    main()
