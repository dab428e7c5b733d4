"""Run one model's trials."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.settings import Trials
from reshift.storage.logits import read_pools
from reshift.storage.results import write_results
from reshift.studies.label_shift.trials import run_trials


def main(
    item: str, model: int, pools: Path, trials: Path, study: Trials, sizes: list[int], shifts: dict[str, list[float]]
) -> None:
    write_results(trials, run_trials(read_pools(pools), study, item, model, sizes, shifts))


run_script(main, globals()["snakemake"])
