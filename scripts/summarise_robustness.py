"""Gather and summarise the robustness experiments."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.storage.results import gather_results, write_results
from reshift.studies.robustness.summary import SUMMARIES


def main(
    parts: list[Path], own_parts: list[Path], tables: list[Path], summaries: list[Path], resamples: int, seed: int
) -> None:
    for table, summary in zip(tables, summaries, strict=True):
        rows = gather_results(path for path in parts + own_parts if path.name.endswith(f".{table.name}"))
        write_results(table, rows)
        write_results(summary, SUMMARIES[table.stem](rows, resamples, seed))


run_script(main, globals()["snakemake"])
