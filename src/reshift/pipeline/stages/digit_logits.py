"""Train the networks for the digits."""

from reshift.pipeline.job import Job
from reshift.sources.digits import train_networks
from reshift.storage.logits import write_pools


def run(job: Job) -> None:
    study = job.settings.label_shift
    write_pools(job.output("pools"), train_networks(study.network, study.models, job.settings.seed))
