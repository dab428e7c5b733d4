"""Score one dataset's kept sets."""

import logging

from reshift.pipeline.job import Job
from reshift.storage.folds import read_dataset
from reshift.storage.results import read_results, write_results
from reshift.studies.thesis.scores import score_sets


def run(job: Job) -> None:
    points, discarded = score_sets(read_dataset(job.input("folds")), read_results(job.input("sets")), job.settings)
    logging.getLogger(__name__).info("wrote %d rows; discarded %d points", len(points), len(discarded))
    write_results(job.output("points"), points)
    write_results(job.output("discarded"), discarded)
