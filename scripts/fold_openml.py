"""Make folds of one dataset's downloaded runs."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.sources.openml.folds import stored_dataset
from reshift.storage.folds import write_dataset
from reshift.storage.manifest import DatasetEntry


def main(folds: Path, entry: DatasetEntry, store: Path) -> None:
    write_dataset(folds, stored_dataset(store, entry))


run_script(main, globals()["snakemake"])
