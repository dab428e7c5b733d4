"""The pipeline's time and memory as the folds grow, on tables written from a finished study's folds."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from reshift.pipeline.folds.stored import Dataset, read_dataset

# The default number from OpenML.
FOLDS = 1500


def as_table(dataset: Dataset) -> pd.DataFrame:
    rows = np.concatenate([fold.rows for fold in dataset.folds])
    table = pd.DataFrame(np.concatenate([fold.probs for fold in dataset.folds])).add_prefix("p_")
    names = np.repeat(
        [f"{fold.model} {fold.name}" for fold in dataset.folds], [len(fold.rows) for fold in dataset.folds]
    )
    feature = max(dataset.features.T, key=lambda column: len(np.unique(column)), default=np.zeros(len(dataset.labels)))
    return table.assign(label=dataset.labels[rows], fold=names, x=feature[rows])


def measure(name: str, tables: dict[str, pd.DataFrame]) -> None:
    with TemporaryDirectory() as folder:
        Path(folder, "tables").mkdir()
        for stem, table in tables.items():
            table.to_parquet(Path(folder, "tables", f"{stem}.parquet"))
        targets = ["figures", "judge_thesis", "robustness"]
        config = ["--config", "source=files", "files={folder: tables, features: [x]}"]
        process = subprocess.Popen([sys.executable, "-m", "reshift", "run", *targets, *config], cwd=folder)
        # This covers every descendant: their processor time in sum, and the memory of the largest.
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"the run on {name} failed")
        points = pd.read_parquet(Path(folder, "results/files/thesis/points.parquet"))["adjuster"].eq("ppa").sum()
    print(
        f"| {name} | {points:,} | {usage.ru_utime + usage.ru_stime:.0f} s | {usage.ru_maxrss / 1e6:.2f} GB |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=Path("results"))
    folds = parser.parse_args().results / "folds"
    tables, count = {}, 0
    for path in sorted(folds.glob("*.npz")):
        if count < FOLDS:
            dataset = read_dataset(path)
            tables[path.stem], count = as_table(dataset), count + len(dataset.folds)
    print("| input | points | processor time | largest process |\n|---|---|---|---|")
    large = as_table(read_dataset(folds / "ggplot2-diamonds.npz")).query("fold.str.startswith('boosting')")
    for rows in (100_000, 1_000_000):
        measure(f"one dataset of {rows:,} rows", {"large": large.sample(rows, replace=True, random_state=0)})
    for copies in (1, 10):
        # A copy has a fold name of its own, and so its own shifts.
        repeated = {
            stem: pd.concat([table.assign(fold=table["fold"] + f" {copy}") for copy in range(copies)]).astype(
                {"fold": "category"}
            )
            for stem, table in tables.items()
        }
        measure(f"{count * copies:,} folds", repeated)


if __name__ == "__main__":
    main()
