"""Score one adjuster of the user's own, at each of its settings, on the kept sets of some datasets."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.settings import Grid, Preparation, Scoring, Shifts
from reshift.storage.folds import read_dataset
from reshift.storage.results import read_results, stacked, write_csv, write_results
from reshift.studies.entries import Entry
from reshift.studies.thesis.scores import score_sets


def main(
    folds: list[Path],
    sets: list[Path],
    points: Path,
    times: Path,
    entries: list[Entry],
    predictions: Preparation,
    shifts: Shifts,
    scores: Grid,
) -> None:
    settings = Scoring(predictions=predictions, shifts=shifts, scores=scores)
    scored = [
        score_sets(read_dataset(of_folds), read_results(of_sets), settings, entries)
        for of_folds, of_sets in zip(folds, sets, strict=True)
    ]
    write_results(points, stacked([each.points for each in scored]))
    write_csv(times, stacked([each.times for each in scored]))


run_script(main, globals()["snakemake"])
