"""Shift and filter one dataset's folds."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.settings import Filters, Preparation, Shifting, Shifts
from reshift.storage.folds import read_dataset
from reshift.storage.results import write_results
from reshift.studies.thesis.sets import make_sets


def main(folds: Path, sets: Path, seed: int, predictions: Preparation, shifts: Shifts, filters: Filters) -> None:
    settings = Shifting(seed=seed, predictions=predictions, shifts=shifts, filters=filters)
    write_results(sets, make_sets(read_dataset(folds), settings))


run_script(main, globals()["snakemake"])
