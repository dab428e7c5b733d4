"""Races on totals by group."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import reshift
from benchmarks import peers
from benchmarks.inputs import group_means, grouped
from benchmarks.timing import LOSSES, Options, Result, agree, once, seconds
from reshift.core.adjust import cvxpy_solver
from reshift.core.adjust.tasks import Task
from reshift.core.adjust.totals import Totals
from reshift.core.bregman.generators import DIVERGENCES

# As many groups as states, age bands and races.
GROUPINGS = (50, 6, 5)


def disjoint_groups(options: Options) -> Iterator[Result]:
    probs, (codes,), (totals,) = grouped(1_000_000, 8, [10_000])
    overall = totals.mean(0)
    names = [f"digit{digit}" for digit in range(8)]
    with TemporaryDirectory() as folder:
        source, shares, output = (Path(folder, name) for name in ("in.csv", "shares.csv", "out.csv"))
        pd.DataFrame(probs, columns=names).assign(group=codes).to_csv(source, index=False)
        pd.DataFrame(totals, columns=names).to_csv(shares, index_label="group")
        typed = ",".join(f"{name}={share}" for name, share in zip(names, overall, strict=True))
        for loss, name in LOSSES.items():
            command = [sys.executable, "-m", "reshift", "adjust", source, "--loss", loss, "-o", output]
            by_group, together = (
                partial(subprocess.run, [*command, *prior], check=True, capture_output=True)
                for prior in (["--prior", shares, "--by", "group"], ["--prior", typed])
            )
            by_group()
            agree(group_means(pd.read_csv(output)[names].to_numpy(), codes), totals, 1e-8)
            times = seconds(by_group, together, rounds=3)
            yield Result(f"`reshift adjust`, {name}, 1,000,000×8 in 10,000 groups", "no groups", *times, 1 / 1.5)
    for loss, name in LOSSES.items():
        by_group = partial(reshift.adjust, probs, pd.DataFrame(totals), by=codes, loss=loss)
        agree(group_means(by_group(), codes), totals, 1e-9)
        times = seconds(by_group, partial(reshift.adjust, probs, overall, loss=loss), rounds=3)
        yield Result(f"BGA-{name} in Python, 1,000,000×8 in 10,000 groups", "no groups", *times, 1 / 1.5)


def overlapping_groups(options: Options) -> Iterator[Result]:
    probs, codes, totals = grouped(1_000_000, 8, GROUPINGS)
    ours = partial(reshift.adjust, probs, list(map(pd.DataFrame, totals)), by=codes, loss="log")
    raked, theirs = once(partial(peers.raking, probs, codes, totals))
    agree(ours(), raked, 1e-6)
    yield Result("BGA-log, 3 groupings, 1,000,000×8", "tuned raking (IPF)", *seconds(ours, rounds=3), theirs, 1)

    probs, codes, totals = grouped(20_000, 8, GROUPINGS)
    groupings = [Totals(shares, shares, groups) for shares, groups in zip(totals, codes, strict=True)]
    for loss, name in LOSSES.items():
        ours = partial(reshift.adjust, probs, list(map(pd.DataFrame, totals)), by=codes, loss=loss)
        solved, theirs = once(partial(cvxpy_solver.adjust, Task(probs, groupings), DIVERGENCES[loss]))
        agree(ours(), solved, 2e-3)
        yield Result(f"BGA-{name}, 3 groupings, 20,000×8", "cvxpy with Clarabel", *seconds(ours), theirs, 100)
