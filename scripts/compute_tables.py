"""Compute the thesis's Tables 2 and 3."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.storage.results import write_csv
from reshift.studies.thesis import toy


def main(table_2: Path, table_3: Path, errata: Path) -> None:
    write_csv(table_2, toy.table_3().drop(columns="BGA"))
    write_csv(table_3, toy.table_3())
    write_csv(errata, toy.errata())


run_script(main, globals()["snakemake"])
