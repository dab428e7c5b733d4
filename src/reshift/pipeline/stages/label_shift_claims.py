"""Gather the trials, summarise them, and judge the slides' claims."""

import pandas as pd

from reshift.pipeline.job import Job
from reshift.storage.results import gather_results, write_results
from reshift.studies.label_shift.claims import judge_claims
from reshift.studies.label_shift.summary import summarise


def run(job: Job) -> None:
    trials, headlines = gather_results(job.inputs("trials")), [tuple(cell) for cell in job.item]
    claims = [judge_claims(trials, cell, job.settings.claims.resamples, job.settings.seed) for cell in headlines]
    write_results(job.output("trials"), trials)
    write_results(job.output("summary"), summarise(trials, headlines))
    write_results(job.output("claims"), pd.concat(claims))
