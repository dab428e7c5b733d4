"""How often the 95% intervals of `estimate_prior` hold the true share, on the authors' real predictions.

Give it the folder that holds kaggle_dr.txt.gz.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import reshift
from reshift.core.arrays import Floats, class_shares
from reshift.core.seeds import random_stream
from reshift.studies.label_shift.data.published import read_published
from reshift.studies.label_shift.data.stored import Pools

# Rows in each sample, the healthy share, the estimator and the calibration.
CASES = (
    (1000, 0.5, "em", "bcts"),
    (1000, 0.9, "em", "bcts"),
    (1000, 0.2, "em", "bcts"),
    (200, 0.5, "em", "bcts"),
    (1000, 0.5, "em", "none"),
    (1000, 0.5, "bbse-soft", "bcts"),
)
INTERVALS = ["bootstrap", "analytic"]


def trial(pools: Pools, intervals: list[str], case: tuple[int, float, str, str], number: int) -> Floats | None:
    """For each interval and class, whether it is covered, and the width. None if the estimate is refused."""
    rows, healthy, method, calibration = case
    rng, logits, labels = random_stream(0, "coverage", number), pools.valid_logits[0], pools.valid_labels
    valid, pool = np.split(rng.permutation(len(labels)), [rows])
    source = class_shares(labels, 5)
    truth = np.append(healthy, (1 - healthy) * source[1:] / source[1:].sum())
    target = rng.choice(pool, rows, p=(truth / np.bincount(labels[pool]))[labels[pool]])
    try:
        options: dict[str, Any] = {"method": method, "calibration": calibration, "logits": True, "diagnose": False}
        estimate = reshift.estimate_prior(logits[valid], labels[valid], logits[target], **options)
    except reshift.InputError:
        return None
    ends = [estimate.interval(seed=number, method=interval) for interval in intervals]
    return np.array([[(low <= truth) & (truth <= high), high - low] for low, high in ends])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--intervals", nargs="+", choices=INTERVALS, default=INTERVALS)
    options = parser.parse_args()
    pools = read_published("retinopathy", options.folder, 1, None)
    print("| rows | healthy | method | interval | covered | worst class | mean width | refused |\n" + "|---" * 8 + "|")
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as workers:
        for case in CASES:
            trials = workers.map(partial(trial, pools, options.intervals, case), range(options.trials), chunksize=10)
            done = [each for each in trials if each is not None]
            described = f"{case[0]:,} | {case[1]:.0%} | `{case[2]}`, `{case[3]}`"
            for interval, (covered, width) in zip(options.intervals, np.mean(done, axis=0), strict=True):
                figures = f"{covered.mean():.1%} | {covered.min():.0%} | {width.mean():.3f}"
                print(f"| {described} | {interval} | {figures} | {options.trials - len(done)} |", flush=True)


if __name__ == "__main__":
    main()
