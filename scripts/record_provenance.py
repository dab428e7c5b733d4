"""Record the commit, the seed, the versions and the checksums of the user's own files."""

from pathlib import Path
from typing import Any

from reshift.pipeline.origins import record
from reshift.pipeline.scripting import run_script
from reshift.storage.versions import write_json


def main(recorded: Path, commit: dict[str, Any], settings: dict[str, Any], files: list[Path]) -> None:
    write_json(recorded, "provenance", record(commit, settings, files))


run_script(main, globals()["snakemake"])
