"""Run one adjuster of the user's own on estimated shares."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.settings import Filters, Preparation, Robustness, Shifts, Stressing
from reshift.storage.folds import read_dataset
from reshift.storage.results import read_results, write_results
from reshift.studies.entries import Entry
from reshift.studies.robustness.estimated_shares import estimated_shares


def main(
    folds: Path,
    sets: Path,
    table: Path,
    entries: list[Entry],
    seed: int,
    predictions: Preparation,
    shifts: Shifts,
    filters: Filters,
    share_limits: tuple[float, float],
    robustness: Robustness,
) -> None:
    settings = Stressing(
        seed=seed,
        predictions=predictions,
        shifts=shifts,
        filters=filters,
        share_limits=share_limits,
        robustness=robustness,
    )
    write_results(table, estimated_shares(read_dataset(folds), read_results(sets), settings, entries))


run_script(main, globals()["snakemake"])
