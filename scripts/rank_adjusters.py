"""Rank all entrants, compare every pair, and typeset the tables."""

from pathlib import Path

import pandas as pd

from reshift.pipeline.scripting import run_script
from reshift.report.findings import Results
from reshift.report.latex import typeset
from reshift.storage.atomic import write_bytes
from reshift.storage.results import read_results, stacked, write_csv, write_results
from reshift.studies.thesis.leaderboard import Standings, times_for_a_set


def main(
    points: Path,
    times: list[Path],
    own_times: list[Path],
    tables: list[Path],
    exports: list[Path],
    timings: Path,
    latex: list[Path],
    resamples: int,
    seed: int,
) -> None:
    standings = Standings(read_results(points), resamples, seed)
    made = {
        "leaderboard": standings.leaderboard(),
        "comparisons": standings.comparisons(),
        "by_dataset": standings.by_dataset(),
    }
    for table, export in zip(tables, exports, strict=True):
        write_results(table, made[table.stem])
        write_csv(export, made[export.stem])
    write_csv(timings, times_for_a_set(stacked([pd.read_csv(path) for path in times + own_times])))
    findings = Results({}, timings.parent, [*tables, timings])
    for path in latex:
        write_bytes(path, typeset(path.stem, findings).encode())


run_script(main, globals()["snakemake"])
