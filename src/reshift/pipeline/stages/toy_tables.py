"""Compute the thesis's Tables 2 and 3."""

from reshift.pipeline.job import Job
from reshift.storage.results import write_csv
from reshift.studies.thesis.toy import errata, table_3


def run(job: Job) -> None:
    write_csv(job.output("table_2"), table_3().drop(columns="BGA"))
    write_csv(job.output("table_3"), table_3())
    write_csv(job.output("errata"), errata())
