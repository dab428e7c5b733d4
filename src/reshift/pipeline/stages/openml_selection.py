"""Choose OpenML runs, download them, and write the manifest."""

from pathlib import Path

import pandas as pd

from reshift.core.errors import InputError
from reshift.pipeline.job import Job
from reshift.sources.openml.selection import SKIPPED_COLUMNS, Selector
from reshift.sources.openml.service import connect
from reshift.sources.openml.store import Store
from reshift.storage.manifest import read_manifest, write_manifest
from reshift.storage.results import read_results, write_csv


def run(job: Job) -> None:
    settings = job.settings.openml
    with connect(settings) as service:
        selector = Selector(Store(Path(job.item["store"]), service), settings, job.settings.seed)
        if job.item["manifest"]:
            entries = selector.restore(read_manifest(Path(job.item["manifest"])))
        elif settings.runs:
            entries = selector.named(settings.runs)
        else:
            entries = selector.choose(read_results(job.input("tasks")))
    skipped = pd.DataFrame(selector.skipped(), columns=SKIPPED_COLUMNS).astype(
        {"dataset_id": "Int64", "run_id": "Int64"}
    )
    if not entries:
        reasons = "; ".join(skipped["reason"].unique()[:5])
        raise InputError(f"no usable OpenML run was found ({len(skipped)} skipped): {reasons}")
    write_csv(job.output("skipped"), skipped)
    write_manifest(job.output("manifest"), entries)
