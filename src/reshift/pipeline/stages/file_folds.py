"""Read one of the user's tables."""

from pathlib import Path

from reshift.pipeline.job import Job
from reshift.sources.files import read_predictions
from reshift.storage.folds import write_dataset


def run(job: Job) -> None:
    write_dataset(job.output("folds"), read_predictions(Path(job.item["path"]), job.settings.files))
