"""Fit one task of the natural study, and score the library's methods on it."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.settings import Natural
from reshift.sources.natural import fit_task
from reshift.sources.natural_tasks import NaturalTask, OwnTask
from reshift.storage.natural import write_natural
from reshift.storage.results import write_results
from reshift.studies.natural.counting import score_counting
from reshift.studies.natural.scores import score_built_in


def main(
    predictions: Path, scores: Path, counted: Path, task: NaturalTask | OwnTask, natural: Natural, seed: int
) -> None:
    dataset = fit_task(task, natural, seed)
    write_natural(predictions, dataset)
    write_results(scores, score_built_in(dataset, natural, seed))
    write_results(counted, score_counting(dataset, natural, seed))


run_script(main, globals()["snakemake"])
