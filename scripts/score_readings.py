"""Score one dataset under each reading of covariate shift."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.settings import Experiment, Filters, Grid, Preparation, Shifts
from reshift.storage.folds import read_dataset
from reshift.storage.results import read_results, write_results
from reshift.studies.thesis.readings import score_readings


def main(
    folds: Path,
    sets: Path,
    scored: Path,
    points: Path,
    seed: int,
    predictions: Preparation,
    shifts: Shifts,
    filters: Filters,
    scores: Grid,
) -> None:
    settings = Experiment(seed=seed, predictions=predictions, shifts=shifts, filters=filters, scores=scores)
    write_results(points, score_readings(read_dataset(folds), read_results(sets), read_results(scored), settings))


run_script(main, globals()["snakemake"])
