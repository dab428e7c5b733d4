"""Run one model's trials."""

from reshift.pipeline.job import Job
from reshift.storage.logits import read_pools
from reshift.storage.results import write_results
from reshift.studies.label_shift.trials import run_trials


def run(job: Job) -> None:
    write_results(
        job.output("trials"), run_trials(read_pools(job.input("pools")), job.settings.label_shift, **job.item)
    )
