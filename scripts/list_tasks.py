"""List OpenML's tasks."""

from pathlib import Path
from typing import Any

from reshift.pipeline.scripting import run_script
from reshift.settings import OpenML
from reshift.sources.openml.steps import list_tasks


def main(tasks: Path, limits: dict[str, Any], config: dict[str, Any]) -> None:
    list_tasks(OpenML(**config["openml"] | limits), tasks)


run_script(main, globals()["snakemake"])
