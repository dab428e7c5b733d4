"""Score one dataset under the other readings of the protocol."""

from reshift.pipeline.job import Job
from reshift.storage.folds import read_dataset
from reshift.storage.results import read_results, write_results
from reshift.studies.thesis.readings import score_readings


def run(job: Job) -> None:
    sets, points = read_results(job.input("sets")), read_results(job.input("points"))
    write_results(job.output("points"), score_readings(read_dataset(job.input("folds")), sets, points, job.settings))
