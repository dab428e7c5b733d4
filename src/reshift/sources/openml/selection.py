"""Choosing runs. Whether a run is usable shows only once it is downloaded, so the two go together."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from reshift.core.errors import InputError
from reshift.core.seeds import random_stream
from reshift.sources.download import ServiceError
from reshift.sources.openml.folds import NO_LABEL, parse_dataset, parse_run
from reshift.sources.openml.store import Store
from reshift.storage.downloads import kept_file
from reshift.storage.folds import Dataset
from reshift.storage.manifest import DatasetEntry, RunEntry

if TYPE_CHECKING:
    from reshift.settings import OpenML

SKIPPED_COLUMNS = ["dataset_id", "run_id", "reason"]
log = logging.getLogger(__name__)


class Pick(NamedTuple):
    """One fold of one run. The entries' own lists of runs and folds are still empty."""

    dataset: DatasetEntry
    run: RunEntry
    fold: str


@dataclass
class Selector:
    store: Store
    settings: OpenML
    seed: int
    _skipped: list[tuple[int | None, int | None, str]] = field(default_factory=list)

    def skipped(self) -> list[tuple[int | None, int | None, str]]:
        return sorted(set(self._skipped), key=lambda row: (row[0] or 0, row[1] or 0, row[2]))

    def choose(self, tasks: pd.DataFrame) -> list[DatasetEntry]:
        spread = self.settings.order == "spread"
        order = tasks.iloc[
            np.argsort([self._place("task", task) if spread else str(task) for task in tasks["task_id"]])
        ]
        by = ["dataset_id", "target"] if spread else ["task_id"]
        streams: dict[Any, Iterator[Pick]] = {}
        for _, group in order.groupby(by, sort=False):
            dataset_id, target, rows = group.iloc[0][["dataset_id", "target", "rows"]]
            runs = self._listed_runs(int(dataset_id), group["task_id"].tolist())
            picks = self._picks(int(dataset_id), target, runs, int(rows), shuffled=spread)
            # Targets of one dataset share a stream, so that no two threads fetch the same dataset.
            key = int(dataset_id) if spread else len(streams)
            streams[key] = chain(streams.get(key, ()), picks)
        if spread:
            chosen = self._in_turn([streams[key] for key in sorted(streams, key=partial(self._place, "dataset"))])
        else:
            chosen = list(islice(chain(*streams.values()), self.settings.folds))
        if len(chosen) < self.settings.folds:
            log.warning("only %d usable folds were found, of the %d asked for", len(chosen), self.settings.folds)
        return _entries(chosen)

    def named(self, run_ids: Sequence[int]) -> list[DatasetEntry]:
        groups: dict[tuple[int, str], list[int]] = {}
        for run_id in sorted(run_ids):
            try:
                task = self.store.task(self.store.run(run_id)["task_id"])
                groups.setdefault((task["dataset_id"], task["target"]), []).append(run_id)
            except InputError as error:
                self._skip(None, run_id, error)
        return _entries(pick for key, runs in groups.items() for pick in self._picks(*key, runs, 0, shuffled=False))

    def restore(self, entries: list[DatasetEntry]) -> list[DatasetEntry]:
        """Fetch what a manifest lists and the store lacks. Nothing may be skipped or differ."""
        for entry in entries:
            wanted = [(f"dataset-{entry.dataset_id}", entry.sha256, partial(self.store.dataset, entry.dataset_id))]
            wanted += [
                (f"predictions-{run.run_id}", run.sha256, partial(self.store.predictions, run.run_id))
                for run in entry.runs
            ]
            for name, checksum, fetch in wanted:
                if kept_file(self.store.folder, checksum) is None:
                    self.store.forget(name)
                    if fetch()[0]["sha256"] != checksum:
                        raise InputError(f"the server's {name} does not have the checksum that the manifest gives")
        return entries

    def _place(self, kind: str, identity: int | str) -> float:
        """A seeded sort key, which does not depend on what else the server lists."""
        return float(random_stream(self.seed, "openml", kind, identity).random())

    def _in_turn(self, waiting: list[Iterator[Pick]]) -> list[Pick]:
        """One fold from each dataset, round and round. A dataset's next run is fetched only when needed."""
        chosen: list[Pick] = []
        while waiting and len(chosen) < self.settings.folds:
            wave = waiting[: self.settings.folds - len(chosen)]
            picks = self._in_parallel(lambda stream: next(stream, None), wave)
            chosen += [pick for pick in picks if pick]
            waiting = waiting[len(wave) :] + [stream for stream, pick in zip(wave, picks, strict=True) if pick]
        return chosen

    def _in_parallel(self, work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        # When one item fails, map cancels those that have not begun.
        with ThreadPoolExecutor(self.settings.parallel_requests) as pool:
            return list(pool.map(work, items))

    def _listed_runs(self, dataset_id: int, task_ids: list[int]) -> Iterator[int]:
        for task_id in task_ids:
            runs = self.store.evaluated_runs(task_id)
            if not runs:
                self._skip(dataset_id, None, f"the server lists no evaluated run of task {task_id}")
            yield from sorted(runs, key=partial(self._place, "run") if self.settings.order == "spread" else str)

    def _picks(
        self, dataset_id: int, target: str, run_ids: Iterable[int], rows: int, *, shuffled: bool
    ) -> Iterator[Pick]:
        """Lazily, the folds of one dataset's usable runs."""
        if dataset_id in self.settings.skip_datasets:
            self._skip(dataset_id, None, "it is listed under openml.skip_datasets")
            return
        opened, failures = None, 0
        for run_id in run_ids:
            try:
                entry, dataset = opened = opened or self._open(dataset_id, target, rows)
            except InputError as error:
                self._skip(dataset_id, None, error)
                return
            try:
                run, names = self._usable_run(run_id, dataset_id, dataset)
            except InputError as error:
                self._skip(dataset_id, run_id, error)
                failures += 1
                if shuffled and failures >= self.settings.attempts_per_dataset:
                    self._skip(dataset_id, None, f"given up after {failures} unusable runs in a row")
                    return
                continue
            failures = 0
            log.info("dataset %d: took run %d", dataset_id, run_id)
            for name in sorted(names, key=partial(self._place, f"fold of {run_id}") if shuffled else str):
                yield Pick(entry, run, name)

    def _open(self, dataset_id: int, target: str, listed_rows: int) -> tuple[DatasetEntry, Dataset]:
        facts, content = self.store.dataset(dataset_id)
        dataset = parse_dataset(content, facts["name"], target)
        if not facts["verified"] and len(dataset.labels) < listed_rows:
            self.store.forget(f"dataset-{dataset_id}")
            cause = (
                f"it has {len(dataset.labels):,} of {listed_rows:,} rows (if it always has, see openml.skip_datasets)"
            )
            raise ServiceError(f"Fetching dataset {dataset_id}", cause)
        # The list's filter tested the dataset's default target, which may not be this task's.
        classes = len(set(dataset.labels.tolist()) - {NO_LABEL})
        if not self.settings.runs and classes > self.settings.max_classes:
            raise InputError(f"the target {target!r} has {classes} classes")
        entry = DatasetEntry(dataset_id, facts["name"], target, facts["ignore"], facts["sha256"], [])
        return entry, replace(dataset, features=np.empty((0, 0)))

    def _usable_run(self, run_id: int, dataset_id: int, dataset: Dataset) -> tuple[RunEntry, list[str]]:
        described = self.store.run(run_id)
        if described["dataset_id"] != dataset_id:
            raise InputError(f"it names dataset {described['dataset_id']}, but its task is on dataset {dataset_id}")
        facts, content = self.store.predictions(run_id)
        folds = parse_run(content, dataset, described["flow"], self.settings.min_agreement)
        return RunEntry(run_id, described["flow"], facts["sha256"], []), [fold.name for fold in folds]

    def _skip(self, dataset_id: int | None, run_id: int | None, reason: object) -> None:
        log.info("skipped dataset %s, run %s: %s", dataset_id, run_id, reason)
        self._skipped.append((dataset_id, run_id, str(reason)))


def _entries(picks: Iterable[Pick]) -> list[DatasetEntry]:
    entries: dict[tuple[int, str], DatasetEntry] = {}
    for dataset, run, fold in sorted(
        picks, key=lambda pick: (pick.dataset.dataset_id, pick.dataset.target, pick.run.run_id, pick.fold)
    ):
        runs = entries.setdefault((dataset.dataset_id, dataset.target), replace(dataset, runs=[])).runs
        if not runs or runs[-1].run_id != run.run_id:
            runs.append(replace(run, folds=[]))
        runs[-1].folds.append(fold)
    return list(entries.values())
