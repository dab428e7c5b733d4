"""Make folds of one dataset's downloaded runs."""

from pathlib import Path

from reshift.pipeline.job import Job
from reshift.sources.openml.folds import stored_dataset
from reshift.storage.folds import write_dataset
from reshift.storage.manifest import DatasetEntry


def run(job: Job) -> None:
    write_dataset(job.output("folds"), stored_dataset(Path(job.item["store"]), DatasetEntry.of(job.item["entry"])))
