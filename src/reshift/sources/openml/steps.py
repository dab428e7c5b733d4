"""What the pipeline's rules ask of OpenML, from files to files."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from reshift.core.errors import InputError
from reshift.sources.openml.selection import SKIPPED_COLUMNS, Selector
from reshift.sources.openml.service import connect
from reshift.sources.openml.store import Store
from reshift.storage.manifest import read_manifest, write_manifest
from reshift.storage.results import read_results, write_csv, write_results

if TYPE_CHECKING:
    from reshift.settings import OpenML


def list_tasks(settings: OpenML, tasks: Path) -> None:
    with connect(settings) as service:
        write_results(tasks, service.tasks(settings))


def select_runs(
    settings: OpenML,
    seed: int,
    store: Path,
    tasks: Path | None,
    given_manifest: Path | None,
    manifest: Path,
    skipped: Path,
) -> None:
    """Download into `store` the runs of `given_manifest`, or those that the settings name, or a choice from `tasks`."""
    with connect(settings) as service:
        selector = Selector(Store(store, service), settings, seed)
        if given_manifest:
            entries = selector.restore(read_manifest(given_manifest))
        elif settings.runs:
            entries = selector.named(settings.runs)
        else:
            assert tasks is not None
            entries = selector.choose(read_results(tasks))
    left_out = pd.DataFrame(selector.skipped(), columns=SKIPPED_COLUMNS).astype(
        {"dataset_id": "Int64", "run_id": "Int64"}
    )
    if not entries:
        reasons = "; ".join(left_out["reason"].unique()[:5])
        raise InputError(f"no usable OpenML run was found ({len(left_out)} skipped): {reasons}")
    write_csv(skipped, left_out)
    write_manifest(manifest, entries)
