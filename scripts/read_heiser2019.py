"""Fetch or find the author's result rows, and read them."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.settings import Heiser2019
from reshift.sources.heiser2019 import obtain_rows
from reshift.storage.results import write_results


def main(rows: Path, heiser2019: Heiser2019, downloads: Path) -> None:
    write_results(rows, obtain_rows(heiser2019, downloads))


run_script(main, globals()["snakemake"])
