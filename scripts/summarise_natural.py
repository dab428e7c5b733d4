"""Gather and summarise the natural study."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.storage.results import gather_results, write_results
from reshift.studies.natural.summary import summarise


def main(
    parts: list[Path],
    counted: list[Path],
    own_parts: list[Path],
    scores: Path,
    summaries: list[Path],
    resamples: int,
    seed: int,
) -> None:
    rows = gather_results(parts + own_parts)
    write_results(scores, rows)
    tables = summarise(rows, gather_results(counted), resamples, seed)._asdict()
    for path in summaries:
        write_results(path, tables[path.stem])


run_script(main, globals()["snakemake"])
