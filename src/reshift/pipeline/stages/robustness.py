"""Run the robustness experiments on one dataset."""

from reshift.pipeline.job import Job
from reshift.storage.folds import read_dataset
from reshift.storage.results import read_results, write_results
from reshift.studies.robustness.estimated_shares import estimated_shares
from reshift.studies.robustness.labelled_rows import labelled_rows
from reshift.studies.robustness.ranking import ranking
from reshift.studies.robustness.wrong_estimates import wrong_estimates


def run(job: Job) -> None:
    dataset, sets = read_dataset(job.input("folds")), read_results(job.input("sets"))
    for experiment in (wrong_estimates, estimated_shares, labelled_rows, ranking):
        write_results(job.output(experiment.__name__), experiment(dataset, sets, job.settings))
