"""Read the authors' predictions for one dataset, after downloading them if need be."""

from pathlib import Path

from reshift.pipeline.job import Job
from reshift.sources.published import read_published
from reshift.storage.logits import write_pools


def run(job: Job) -> None:
    item = job.item
    pools = read_published(item["name"], Path(item["folder"]), job.settings.label_shift.models, item["address"])
    write_pools(job.output("pools"), pools)
