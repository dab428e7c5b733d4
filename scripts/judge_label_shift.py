"""Gather the trials, summarise them, and judge the slides' claims."""

from pathlib import Path

import pandas as pd

from reshift.pipeline.scripting import run_script
from reshift.storage.results import gather_results, write_results
from reshift.studies.label_shift.claims import judge_claims
from reshift.studies.label_shift.summary import summarise


def main(
    parts: list[Path],
    trials: Path,
    summary: Path,
    claims: Path,
    headlines: list[tuple[str, str, float, int]],
    resamples: int,
    seed: int,
) -> None:
    gathered = gather_results(parts)
    write_results(trials, gathered)
    write_results(summary, summarise(gathered, headlines))
    write_results(claims, pd.concat([judge_claims(gathered, cell, resamples, seed) for cell in headlines]))


run_script(main, globals()["snakemake"])
