"""Run the robustness experiments on one dataset."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.settings import Filters, Preparation, Robustness, Shifts, Stressing
from reshift.storage.folds import read_dataset
from reshift.storage.results import read_results, write_results
from reshift.studies.robustness.estimated_shares import estimated_shares
from reshift.studies.robustness.labelled_rows import labelled_rows
from reshift.studies.robustness.ranking import ranking
from reshift.studies.robustness.wrong_estimates import wrong_estimates


def main(
    folds: Path,
    sets: Path,
    tables: list[Path],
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
    dataset, its_sets = read_dataset(folds), read_results(sets)
    for experiment, table in zip((wrong_estimates, estimated_shares, labelled_rows, ranking), tables, strict=True):
        write_results(table, experiment(dataset, its_sets, settings))


run_script(main, globals()["snakemake"])
