"""Score the library's adjusters on one dataset's kept sets."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.settings import Grid, Preparation, Scoring, Shifts
from reshift.storage.folds import read_dataset
from reshift.storage.results import read_results, write_csv, write_results
from reshift.studies.thesis.scores import score_sets


def main(
    folds: Path,
    sets: Path,
    points: Path,
    discarded: Path,
    times: Path,
    adjusters: list[str],
    predictions: Preparation,
    shifts: Shifts,
    scores: Grid,
) -> None:
    settings = Scoring(predictions=predictions, shifts=shifts, scores=scores)
    scored = score_sets(read_dataset(folds), read_results(sets), settings, adjusters)
    write_results(points, scored.points)
    write_results(discarded, scored.discarded)
    write_csv(times, scored.times)


run_script(main, globals()["snakemake"])
