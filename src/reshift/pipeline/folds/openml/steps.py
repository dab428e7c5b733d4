"""What the pipeline's rules ask of OpenML, from files to files."""

import logging
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from reshift.core.errors import InputError
from reshift.pipeline.fetching.download import PassingFault
from reshift.pipeline.folds.openml.manifest import DatasetEntry, read_manifest, write_manifest
from reshift.pipeline.folds.openml.replies import ListedTask
from reshift.pipeline.folds.openml.selection import Selector, Skip
from reshift.pipeline.folds.openml.service import Facts, Service
from reshift.pipeline.folds.openml.store import kept_file
from reshift.pipeline.folds.settings import OpenML
from reshift.pipeline.stored.results import read_results, write_results

log = logging.getLogger(__name__)


def list_tasks(config: dict[str, Any], tasks: Path) -> None:
    with closing(Service(OpenML(**config["openml"]), tasks.parent)) as service:
        service.downloader.activity = "OpenML: listing tasks"
        listed = pd.DataFrame(service.tasks())
    write_results(tasks, listed.drop_duplicates("task_id").sort_values("task_id"))


def select_runs(
    config: dict[str, Any], seed: int, store: Path, tasks: list[Path], manifest: Path, skipped: Path
) -> None:
    """Download into `store` the manifest's runs, or those that the settings name, or a choice from the `tasks`."""
    settings = OpenML(**config["openml"])
    with closing(Service(settings, store)) as service:
        selector = Selector(service, seed)
        if settings.manifest:
            entries = read_manifest(Path(settings.manifest).expanduser())
            _restore(service, entries)
        else:
            # Release 0.1.0 stored no size but the rows, and 0.2 no procedure.
            rows = (row for path in tasks for row in read_results(path).to_dict("records"))
            entries = selector.settled([ListedTask(**row) for row in rows])
    left_out = pd.DataFrame(selector.skipped(), columns=Skip._fields).astype({"dataset_id": "Int64", "run_id": "Int64"})
    write_results(skipped, left_out)
    write_manifest(manifest, entries)

    folds = sum(len(run.folds) for entry in entries for run in entry.runs)
    summary = f"OpenML: took {folds:,} folds of {len(entries):,} datasets; {service.downloader.traffic()}"
    if len(left_out):
        summary += f"; {skipped} says why {len(left_out):,} items were left out"
    log.warning("%s", summary)
    if folds < settings.folds and not (settings.manifest or settings.runs):
        log.warning("only %d usable folds were found, of the %d asked for", folds, settings.folds)


def _restore(service: Service, entries: list[DatasetEntry]) -> None:
    """Fetch what a manifest lists and the store lacks. Nothing may be skipped or differ."""

    def attempt(name: str, received: set[str]) -> None:
        checksum, fetch = listed[name]
        service.store.forget(name)
        if (found := fetch()[0]["sha256"]) != checksum:
            service.store.forget(name)
            # A damaged download differs from try to try, and a file that was changed does not.
            kind = InputError if found in received else PassingFault
            received.add(found)
            raise kind(f"the server's {name} does not have the checksum that the manifest gives")

    listed: dict[str, tuple[str, Callable[[], tuple[Facts, Path]]]] = {}
    for entry in entries:
        listed[f"dataset-{entry.dataset_id}"] = entry.sha256, partial(service.dataset, entry.dataset_id)
        for run in entry.runs:
            listed[f"predictions-{run.run_id}"] = run.sha256, partial(service.predictions, run.run_id)
    missing = [name for name, (checksum, _) in listed.items() if not kept_file(service.store.folder, checksum)]
    if missing:
        log.warning("OpenML: %d of the manifest's %d files are still to download", len(missing), len(listed))
    service.expects_everything = True
    for count, name in enumerate(missing, 1):
        service.downloader.activity = f"OpenML: file {count:,} of {len(missing):,}"
        service.downloader.patiently(f"Restoring {name}", partial(attempt, name, set()))
