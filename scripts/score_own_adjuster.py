"""Score one adjuster of the user's own on one dataset's kept sets."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.settings import Grid, Preparation, Scoring, Shifts
from reshift.storage.folds import read_dataset
from reshift.storage.results import read_results, write_results
from reshift.studies.thesis.scores import score_sets


def main(
    folds: Path, sets: Path, points: Path, entry: str, predictions: Preparation, shifts: Shifts, scores: Grid
) -> None:
    settings = Scoring(predictions=predictions, shifts=shifts, scores=scores)
    scored, _ = score_sets(read_dataset(folds), read_results(sets), settings, [entry])
    write_results(points, scored)


run_script(main, globals()["snakemake"])
