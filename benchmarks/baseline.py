"""Races against reshift's first release. Both sides run the same lines, each in a process of its own."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.inputs import problem
from benchmarks.many_classes import estimation_input
from benchmarks.timing import LOSSES, Options, Result, agree
from reshift.core.arrays import Floats

PROGRAM = """
import timeit, numpy, reshift
data = list(numpy.load("input.npz").values())
{setup}
def work():
    global answer
    answer = {call}
print(timeit.timeit(work, number={repeats}) / {repeats})
numpy.save("answer.npy", answer)
"""


def race(baseline: Path, data: tuple[Floats, ...], setup: str, call: str, repeats: int, rounds: int) -> list[float]:
    program = PROGRAM.format(setup=setup, call=call, repeats=repeats)
    with TemporaryDirectory() as folder:
        np.savez(Path(folder, "input.npz"), *data)

        def run(python: Path | str) -> tuple[float, Floats]:
            printed = subprocess.check_output([python, "-I", "-W", "ignore", "-c", program], cwd=folder)
            return float(printed), np.load(Path(folder, "answer.npy"))

        times = []
        for _ in range(rounds):
            (ours, our_answer), (theirs, their_answer) = run(sys.executable), run(baseline.absolute())
            agree(our_answer, their_answer, 1e-7)
            times.append((ours, theirs))
    return [median(side) for side in zip(*times, strict=True)]


def against_first_release(options: Options) -> Iterator[Result]:
    if options.baseline is None:
        print("  skipped: it needs --baseline", file=sys.stderr)
        return
    probs, _, prior = problem(5000, 8)
    for loss, name in LOSSES.items():
        setup = f"adjuster, row = reshift.Adjuster(data[1], loss={loss!r}).fit(data[0]), data[0][:1]"
        times = race(options.baseline, (probs, prior), setup, "adjuster.transform(row)", repeats=10_000, rounds=3)
        yield Result(f"one row of 8 classes through an `Adjuster`, {name}", "the first release", *times, 4)
    times = race(options.baseline, estimation_input(), "", "reshift.estimate_prior(*data).prior", repeats=1, rounds=1)
    yield Result("`estimate_prior`, 5,000×1,000", "the first release", *times, 10)
