"""Rank all adjusters."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.storage.results import read_results, write_csv, write_results
from reshift.studies.thesis.leaderboard import leaderboard


def main(points: Path, table: Path, export: Path, resamples: int, seed: int) -> None:
    ranked = leaderboard(read_results(points), resamples, seed)
    write_results(table, ranked)
    write_csv(export, ranked)


run_script(main, globals()["snakemake"])
