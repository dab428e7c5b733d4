"""Races at 1,000 classes."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import reshift
from benchmarks import peers
from benchmarks.inputs import long_tailed, problem
from benchmarks.timing import LOSSES, Options, Result, agree, once, seconds
from reshift.core.arrays import Floats, Integers
from reshift.core.estimate.estimators import Estimate

PPA_PASSES = {"brier": 40, "log": 8}


def estimation_input() -> tuple[Floats, Integers, Floats]:
    # Overconfident. On underconfident predictions the peers' calibration stops at its start, so there is no race.
    return *long_tailed(5000, 1000, shifted=False, sharpness=4)[:2], long_tailed(5000, 1000, sharpness=4).probs


def adjusting(options: Options) -> Iterator[Result]:
    for kind, make in (("long-tailed", long_tailed), ("digits", problem)):
        probs, _, prior = make(10_000, 1000)
        for loss, name in LOSSES.items():
            ours = partial(reshift.adjust, probs, prior, loss=loss)
            agree(ours().mean(0), prior, 1e-9)
            times = seconds(ours, partial(peers.ppa_pass, probs, prior), rounds=3)
            target = 1 / PPA_PASSES[loss] if make is long_tailed else None
            yield Result(f"BGA-{name}, 10,000×1,000, {kind}", "one NumPy PPA pass", *times, target)


def estimating(options: Options) -> Iterator[Result]:
    data = estimation_input()
    estimate = partial(reshift.estimate_prior, *data, diagnose=False)
    ours, interval = seconds(estimate, partial(estimate().interval, method="analytic"), rounds=3)
    times = {}
    for name, peer in (("QuaPy", peers.quapy_em), ("abstention", peers.abstention_em)):
        shares, times[name] = once(partial(peer, *data))
        # Our estimate gives every class a floor, which the peers leave out.
        even = np.full(len(shares), 1 / len(shares))
        agree(estimate().prior, Estimate(shares / even, even).floored(len(data[-1])).prior, 1e-3)
    name = min(times, key=times.__getitem__)
    yield Result("BCTS and maximum likelihood, 5,000×1,000", f"{name}, the faster peer", ours, times[name], 1)
    yield Result("its analytic interval", "one estimate", interval, ours, 1 / 10)
