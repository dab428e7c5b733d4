"""The command from start to exit, in processor time: on large files against polars, and on a tiny one."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import reshift
from benchmarks.timing import Options, Result, agree

ROWS = 3_000_000
PRIOR = {"cat": 0.2, "dog": 0.3, "eel": 0.5}
# The least that does the job. Unlike the command, it checks no cell and sums nothing up.
POLARS = """
import sys, polars as pl
source, output, *factors = sys.argv[1:]
rows = pl.scan_csv(source) if source.endswith(".csv") else pl.scan_parquet(source)
scaled = [pl.col(name) * float(factor) for name, factor in zip(("cat", "dog", "eel"), factors)]
rows = rows.with_columns(each / pl.sum_horizontal(scaled) for each in scaled)
rows.sink_csv(output) if output.endswith(".csv") else rows.sink_parquet(output)
"""


def processor_seconds(*commands: list[object], rounds: int) -> list[float]:
    """Medians. Each command is Python's arguments, and they take turns."""

    def run(arguments: list[object]) -> float:
        before = os.times()
        subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
        after = os.times()
        return after.children_user + after.children_system - before.children_user - before.children_system

    times = [list(map(run, commands)) for _ in range(rounds)]
    return list(map(median, zip(*times, strict=True)))


def against_polars(options: Options) -> Iterator[Result]:
    rng = np.random.default_rng(0)
    probs = rng.dirichlet(np.ones(len(PRIOR)), ROWS)
    regions = pl.Series(["north", "south", "east", "west"]).gather(rng.integers(4, size=ROWS))
    table = pl.DataFrame({"id": np.arange(ROWS), "region": regions, **dict(zip(PRIOR, probs.T, strict=True))})
    adjuster = reshift.Adjuster(PRIOR, loss="log", classes=list(PRIOR)).fit(probs[:10_000])
    factors = adjuster.transform(np.full((1, len(PRIOR)), 1 / len(PRIOR)))[0]
    formats = {"CSV": (table.write_csv, pl.read_csv), "Parquet": (table.write_parquet, pl.read_parquet)}
    for name, (write, read) in formats.items():
        with TemporaryDirectory() as folder:
            source, ours, theirs = (Path(folder, f"{each}.{name.lower()}") for each in ("in", "ours", "theirs"))
            model = Path(folder, "model.json")
            write(source)
            adjuster.save(model)
            times = processor_seconds(
                ["-m", "reshift", "apply", model, source, "-o", ours],
                ["-c", POLARS, source, theirs, *factors],
                rounds=3,
            )
            agree(*(read(each, columns=list(PRIOR)).to_numpy() for each in (ours, theirs)), 1e-12)
        yield Result(f"`reshift apply`, {name} of {ROWS:,} rows", "a streaming polars script", *times, 1 / 1.25)


def against_imports(options: Options) -> Iterator[Result]:
    with TemporaryDirectory() as folder:
        source = Path(folder, "in.csv")
        source.write_text("a,b\n0.2,0.8\n0.6,0.4\n")
        times = processor_seconds(
            ["-m", "reshift", "adjust", source, "--prior", "a=0.5,b=0.5"], ["-c", "import numpy, pyarrow"], rounds=9
        )
    yield Result("`reshift adjust`, CSV of two rows", "importing NumPy and pyarrow", *times, 1 / 2.5)
