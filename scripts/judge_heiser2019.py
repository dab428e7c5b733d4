"""Judge the thesis's claims on the author's rows, and count the signs of how they were made."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.settings import Analysis
from reshift.storage.results import read_results, write_csv, write_results
from reshift.studies.thesis.authors_code import count_signs
from reshift.studies.thesis.authors_rows import judge_rows
from reshift.studies.verdicts import VERDICT_COLUMNS


def main(rows: Path, claims: Path, export: Path, signs: Path, analysis: Analysis, resamples: int, seed: int) -> None:
    table = read_results(rows)
    judged = judge_rows(table, analysis, resamples, seed)
    write_results(claims, judged)
    write_csv(export, judged[[*VERDICT_COLUMNS, "rows"]])
    write_csv(signs, count_signs(table))


run_script(main, globals()["snakemake"])
