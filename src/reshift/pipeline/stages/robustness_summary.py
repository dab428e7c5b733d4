"""Gather and summarise the robustness experiments."""

from reshift.pipeline.job import Job
from reshift.storage.results import gather_results, write_results
from reshift.studies.robustness.summary import SUMMARIES


def run(job: Job) -> None:
    for name, summarise in SUMMARIES.items():
        rows = gather_results(job.inputs(name))
        write_results(job.output(name), rows)
        write_results(job.output(f"{name}_summary"), summarise(rows, job.settings.claims.resamples, job.settings.seed))
