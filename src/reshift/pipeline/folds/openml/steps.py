"""What the pipeline's rules ask of OpenML, from files to files."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from reshift.core.errors import InputError
from reshift.pipeline.fetching.download import PassingFault, ServiceError
from reshift.pipeline.folds.openml.check import check_service
from reshift.pipeline.folds.openml.manifest import DatasetEntry, read_manifest, write_manifest
from reshift.pipeline.folds.openml.replies import ListedTask
from reshift.pipeline.folds.openml.restoring import restore
from reshift.pipeline.folds.openml.selection import Selector, Skip
from reshift.pipeline.folds.openml.service import connect
from reshift.pipeline.folds.openml.store import Store
from reshift.pipeline.folds.settings import OpenML
from reshift.pipeline.stored.results import read_results, write_csv, write_results

# How many of the refused items are asked for at each try, while waiting for an outage to end.
PROBES = 5
MAX_SELECTIONS = 20
log = logging.getLogger(__name__)


def check_routes(settings: OpenML) -> None:
    failed = 0
    for check in check_service(settings):
        log.warning("%s %s: %s", "ok    " if check.works else "FAILED", check.route, check.detail)
        failed += not check.works
    if failed:
        raise InputError(f"{failed} of the routes of {settings.server} did not work")


def list_tasks(settings: OpenML, tasks: Path) -> None:
    with connect(settings, tasks.parent) as service:
        service.downloader.activity = "OpenML: listing tasks"
        listed = pd.DataFrame(service.tasks())
    write_results(tasks, listed.drop_duplicates("task_id").sort_values("task_id"))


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
    with connect(settings, store) as service:
        kept = Store(service)
        selector = Selector(kept, settings, seed)
        if given_manifest:
            entries = read_manifest(given_manifest)
            restore(kept, entries)
        elif settings.runs:
            entries = _settled(partial(selector.named, settings.runs), selector, kept)
        else:
            assert tasks is not None
            entries = _settled(partial(selector.choose, _read_tasks(tasks)), selector, kept)
    left_out = pd.DataFrame(selector.skipped(), columns=Skip._fields).astype({"dataset_id": "Int64", "run_id": "Int64"})
    write_csv(skipped, left_out)
    write_manifest(manifest, entries)

    folds = sum(len(run.folds) for entry in entries for run in entry.runs)
    summary = f"OpenML: took {folds:,} folds of {len(entries):,} datasets; {service.downloader.traffic()}"
    log.warning("%s", summary + f"; {skipped} says why {len(left_out):,} items were left out" * bool(len(left_out)))
    if folds < settings.folds and not (given_manifest or settings.runs):
        log.warning("only %d usable folds were found, of the %d asked for", folds, settings.folds)


def _read_tasks(path: Path) -> list[ListedTask]:
    # Release 0.1.0 stored no size but the rows, and 0.2 no procedure.
    table = read_results(path).reindex(columns=ListedTask._fields, fill_value=0)
    return [ListedTask(*row) for row in table.itertuples(index=False)]


def _settled(select: Callable[[], list[DatasetEntry]], selector: Selector, store: Store) -> list[DatasetEntry]:
    """A selection in which every refusal still holds at the end, so that no fault has shaped it."""
    downloader = store.service.downloader
    for _ in range(MAX_SELECTIONS):
        entries = select()
        downloader.activity = "OpenML: asking again for what the server refused"
        if store.refusal_is_lifted():
            log.info("the server now gives something that it refused, so the selection is made again")
            continue
        if entries:
            return entries
        reasons = list(dict.fromkeys(skip.reason for skip in selector.skipped()))
        problem = f"no usable OpenML run was found ({len(selector.skipped())} skipped): {'; '.join(reasons[:5])}"
        if not store.service.witnesses.suspect_outage():
            raise InputError(problem)
        downloader.patiently("Selecting runs", partial(_require_recovery, store, problem))
    raise ServiceError("Selecting runs", "the server keeps changing its answers")


def _require_recovery(store: Store, problem: str) -> None:
    if not store.refusal_is_lifted(PROBES):
        raise PassingFault(f"the server refuses everything of one kind, as in an outage: {problem}")
