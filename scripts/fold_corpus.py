"""Cross-validate the learners on one task of the corpus."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.settings import CrossValidation
from reshift.sources.corpus import load_task
from reshift.sources.corpus_tasks import CorpusTask
from reshift.sources.cross_validation import cross_validate
from reshift.storage.folds import write_dataset


def main(folds: Path, task: CorpusTask, cross_validation: CrossValidation, seed: int) -> None:
    write_dataset(folds, cross_validate(load_task(task), cross_validation, seed))


run_script(main, globals()["snakemake"])
