"""Cross-validate the learners on one of the user's raw tables."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.settings import CrossValidation, Datasets
from reshift.sources.cross_validation import cross_validate
from reshift.sources.datasets import read_raw
from reshift.storage.folds import write_dataset


def main(
    path: Path, folds: Path, datasets: Datasets, cross_validation: CrossValidation, seed: int, name: str | None = None
) -> None:
    raw = read_raw(path, datasets)
    write_dataset(folds, cross_validate(raw._replace(name=name or raw.name), cross_validation, seed))


run_script(main, globals()["snakemake"])
