"""List OpenML's tasks."""

from reshift.pipeline.job import Job
from reshift.sources.openml.service import connect
from reshift.storage.results import write_results


def run(job: Job) -> None:
    with connect(job.settings.openml) as service:
        write_results(job.output("tasks"), service.tasks(job.settings.openml))
