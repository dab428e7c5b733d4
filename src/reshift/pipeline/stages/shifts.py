"""Shift and filter one dataset's folds."""

import logging

from reshift.pipeline.job import Job
from reshift.storage.folds import read_dataset
from reshift.storage.results import write_results
from reshift.studies.thesis.sets import kept_by_either, make_sets


def run(job: Job) -> None:
    sets = make_sets(read_dataset(job.input("folds")), job.settings)
    logging.getLogger(__name__).info("kept %d of %d sets", len(kept_by_either(sets)), len(sets))
    write_results(job.output("sets"), sets)
