"""Choose OpenML runs, download them, and write the manifest."""

from pathlib import Path
from typing import Any

from reshift.pipeline.scripting import run_script
from reshift.settings import OpenML
from reshift.sources.openml.steps import select_runs


def main(
    tasks: list[Path],
    manifest: Path,
    skipped: Path,
    limits: dict[str, Any],
    choice: dict[str, Any],
    store: Path,
    seed: int,
    config: dict[str, Any],
) -> None:
    settings = OpenML(**config["openml"] | limits | choice)
    given = Path(settings.manifest).expanduser() if settings.manifest else None
    select_runs(settings, seed, store, tasks[0] if tasks else None, given, manifest, skipped)


run_script(main, globals()["snakemake"])
