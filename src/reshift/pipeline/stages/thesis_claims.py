"""Judge the thesis's claims under each reading."""

import pandas as pd

from reshift.pipeline.job import Job
from reshift.storage.results import gather_results, read_results, write_results
from reshift.studies.thesis.breakdown import drivers, effects
from reshift.studies.thesis.claims import MAIN_READING, judge_claims
from reshift.studies.thesis.readings import other_analysis, other_readings


def run(job: Job) -> None:
    analysis, bootstrap = job.settings.analysis, (job.settings.claims.resamples, job.settings.seed)
    points = read_results(job.input("points"))
    write_results(job.output("effects"), effects(points, *bootstrap))
    write_results(job.output("drivers"), drivers(points, analysis, *bootstrap))
    name, other = other_analysis(analysis)
    claims = {MAIN_READING: judge_claims(points, analysis, *bootstrap), name: judge_claims(points, other, *bootstrap)}
    for name, _ in other_readings(job.settings):
        # One reading at a time, since each is as large as the main table.
        del points
        points = gather_results(job.inputs("readings"), only=("reading", name))
        claims[name] = judge_claims(points, analysis, *bootstrap)
    write_results(job.output("claims"), pd.concat([frame.assign(reading=name) for name, frame in claims.items()]))
