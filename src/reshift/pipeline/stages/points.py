"""Gather all datasets' points, and count what was discarded."""

from reshift.pipeline.job import Job
from reshift.storage.results import gather_results, write_csv, write_results
from reshift.studies.thesis.counts import count


def run(job: Job) -> None:
    points = gather_results(job.inputs("points"))
    counts = count(
        gather_results(job.inputs("sets"), without=["labels"]), points, gather_results(job.inputs("discarded"))
    )
    write_results(job.output("points"), points)
    write_results(job.output("counts"), counts)
    write_csv(job.output("counts_csv"), counts)
