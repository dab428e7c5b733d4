"""Fetching what a manifest lists and the store lacks. Nothing may be skipped or differ."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from reshift.core.errors import InputError
from reshift.pipeline.fetching.download import PassingFault
from reshift.pipeline.folds.openml.manifest import DatasetEntry
from reshift.pipeline.folds.openml.store import Store
from reshift.pipeline.stored.downloads import kept_file

log = logging.getLogger(__name__)


def restore(store: Store, entries: list[DatasetEntry]) -> None:
    listed: dict[str, tuple[str, Callable[[], tuple[dict[str, Any], Path]]]] = {}
    for entry in entries:
        listed[f"dataset-{entry.dataset_id}"] = entry.sha256, partial(store.dataset, entry.dataset_id)
        for run in entry.runs:
            listed[f"predictions-{run.run_id}"] = run.sha256, partial(store.predictions, run.run_id)
    missing = [name for name, (checksum, _) in listed.items() if kept_file(store.folder, checksum) is None]
    if missing:
        log.warning("OpenML: %d of the manifest's %d files are still to download", len(missing), len(listed))
    store.service.expects_everything = True
    for count, name in enumerate(missing, 1):
        store.service.downloader.activity = f"OpenML: file {count:,} of {len(missing):,}"
        _fetch(store, name, *listed[name])


def _fetch(store: Store, name: str, checksum: str, fetch: Callable[[], tuple[dict[str, Any], Path]]) -> None:
    """A damaged download differs from try to try, and a file that was changed does not."""
    received: set[str] = set()

    def attempt() -> None:
        store.forget(name)
        found = fetch()[0]["sha256"]
        if found == checksum:
            return
        store.forget(name)
        problem = f"the server's {name} does not have the checksum that the manifest gives"
        if found in received:
            raise InputError(problem)
        received.add(found)
        raise PassingFault(problem)

    store.service.downloader.patiently(f"Restoring {name}", attempt)
