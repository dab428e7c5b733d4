"""Choosing runs. Whether a run is usable shows only once it is downloaded, so the two go together."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from reshift.core.errors import InputError
from reshift.core.seeds import random_stream
from reshift.pipeline.fetching.download import ServiceError
from reshift.pipeline.folds.openml.cost import FOLDS_PER_RUN, dataset_bytes, describe_cost
from reshift.pipeline.folds.openml.manifest import DatasetEntry, RunEntry
from reshift.pipeline.folds.openml.replies import ListedTask, NoResults
from reshift.pipeline.folds.openml.runs import Inspector
from reshift.pipeline.folds.openml.store import Store
from reshift.pipeline.folds.settings import OpenML

# One job holds all of a dataset's folds.
MAX_PROBABILITIES_PER_DATASET = 20_000_000
# Ways to split a task's rows that give no folds to study, by the type that a task's description names.
UNUSABLE_PROCEDURES = {
    "leaveoneout": "is leave-one-out, so each of its folds has one row",
    "testontrainingdata": "is tested on its training data",
}
# The task list gives ids instead. These are all that classification tasks had when this was written.
PROCEDURE_TYPES = {4: "leaveoneout", 26: "testontrainingdata"} | dict.fromkeys((1, 2, 3, 5, 6, 16, 23, 25, 28), "")
log = logging.getLogger(__name__)


class Pick(NamedTuple):
    """One fold of one run. The entries' own lists of runs and folds are still empty."""

    dataset: DatasetEntry
    run: RunEntry
    fold: str


class Skip(NamedTuple):
    dataset_id: int | None
    run_id: int | None
    reason: str


class Offer(NamedTuple):
    """A dataset's folds, which are downloaded as they are drawn, and a task that tells its size."""

    task: ListedTask
    picks: Iterator[Pick]


class Selector:
    def __init__(self, store: Store, settings: OpenML, seed: int) -> None:
        self._store, self._settings, self._seed = store, settings, seed
        self._inspector, self._downloader = Inspector(store, settings), store.service.downloader
        self._spread = settings.order == "spread" and not settings.runs
        self._skipped: set[Skip] = set()
        self._probabilities: Counter[tuple[int, str]] = Counter()
        self._folds_taken = 0
        self._cost_is_told = False

    def skipped(self) -> list[Skip]:
        """What the latest selection left out."""
        return sorted(self._skipped, key=lambda skip: (skip.dataset_id or 0, skip.run_id or 0, skip.reason))

    def choose(self, tasks: Sequence[ListedTask]) -> list[DatasetEntry]:
        self._start_afresh()
        return _entries(self._spread_picks(tasks) if self._spread else self._lexicographic_picks(tasks))

    def named(self, run_ids: Sequence[int]) -> list[DatasetEntry]:
        self._start_afresh()
        groups: dict[ListedTask, list[int]] = {}
        for run_id in sorted(run_ids):
            try:
                task_id = self._store.run(run_id)["task_id"]
                facts = self._store.task(task_id)
            except InputError as error:
                self._skip(None, run_id, error)
                continue
            if reason := UNUSABLE_PROCEDURES.get(facts["procedure"]):
                self._skip(facts["dataset_id"], run_id, f"its task, {task_id}, {reason}")
                continue
            task = ListedTask(0, facts["dataset_id"], facts["target"], rows=0, features=0, classes=0, sparse=False)
            groups.setdefault(task, []).append(run_id)
        self._tell_cost(f"OpenML: the {len(run_ids):,} named runs are on {len(groups):,} datasets")
        return _entries(pick for task, runs in groups.items() for pick in self._picks(task, runs))

    def _start_afresh(self) -> None:
        self._skipped.clear()
        self._probabilities.clear()
        self._folds_taken = 0

    def _place(self, kind: str, identity: int | str) -> float:
        """A seeded sort key, which does not depend on what else the server lists."""
        return float(random_stream(self._seed, "openml", kind, identity).random())

    def _spread_picks(self, tasks: Sequence[ListedTask]) -> list[Pick]:
        """One fold from each dataset, round and round. A dataset's next run is fetched only when needed."""
        by_dataset: dict[int, list[ListedTask]] = {}
        for task in sorted(tasks, key=lambda task: self._place("task", task.task_id)):
            by_dataset.setdefault(task.dataset_id, []).append(task)
        unlisted = [by_dataset[dataset_id] for dataset_id in sorted(by_dataset, key=partial(self._place, "dataset"))]
        chosen: list[Pick] = []
        fresh: list[Offer] = []
        waiting: list[Offer] = []
        while (wanted := self._settings.folds - len(chosen)) and (unlisted or fresh or waiting):
            if unlisted and len(fresh) < wanted:
                self._downloader.activity = (
                    f"OpenML: listing the runs of {len(by_dataset):,} datasets, as far as needed"
                )
                lacking = wanted - len(fresh)
                fresh += filter(None, self._in_parallel(self._offer, unlisted[:lacking]))
                unlisted = unlisted[lacking:]
                continue
            if fresh:
                wave, fresh = fresh, []
                self._tell_cost_of([offer.task for offer in wave])
            else:
                wave, waiting = waiting[:wanted], waiting[wanted:]
            picks = self._draw_smallest_first(wave)
            chosen += filter(None, picks)
            waiting += [offer for offer, pick in zip(wave, picks, strict=True) if pick]
        return chosen

    def _draw_smallest_first(self, wave: list[Offer]) -> list[Pick | None]:
        """One fold from each offer. The order of the downloads changes nothing in the result."""
        by_size = sorted(wave, key=lambda offer: dataset_bytes(offer.task))
        drawn = dict(zip(by_size, self._in_parallel(lambda offer: next(offer.picks, None), by_size), strict=True))
        return [drawn[offer] for offer in wave]

    def _offer(self, tasks: list[ListedTask]) -> Offer | None:
        """Of one dataset's tasks, or None if they have no run. One offer, so that no two threads fetch one dataset."""
        by_target: dict[str, list[ListedTask]] = {}
        for task in tasks:
            by_target.setdefault(task.target, []).append(task)
        # Ends at the first list that has a run. The store remembers it.
        if not any(map(self._listed_runs, tasks)):
            return None
        streams = (
            self._picks(group[0], chain.from_iterable(map(self._ordered_runs, group))) for group in by_target.values()
        )
        return Offer(tasks[0], chain.from_iterable(streams))

    def _lexicographic_picks(self, tasks: Sequence[ListedTask]) -> list[Pick]:
        ordered = sorted(tasks, key=lambda task: str(task.task_id))
        self._downloader.activity = "OpenML: listing runs"
        needed: dict[int, ListedTask] = {}
        expected_folds = 0
        for task in ordered:
            if runs := self._listed_runs(task):
                needed[task.dataset_id] = task
                expected_folds += len(runs) * FOLDS_PER_RUN
            if expected_folds >= self._settings.folds:
                break
        self._tell_cost_of(list(needed.values()))
        picks = chain.from_iterable(self._picks(task, self._ordered_runs(task)) for task in ordered)
        return list(islice(picks, self._settings.folds))

    def _in_parallel(self, work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        with ThreadPoolExecutor(self._settings.parallel_requests) as pool:
            try:
                return list(pool.map(work, items))
            except BaseException:
                # map cancels the items that have not begun. This ends the waits of the others.
                self._downloader.close()
                raise

    def _listed_runs(self, task: ListedTask) -> list[int]:
        if task.dataset_id in self._settings.skip_datasets:
            self._skip(task.dataset_id, None, "it is listed under openml.skip_datasets")
            return []
        try:
            if reason := UNUSABLE_PROCEDURES.get(self._procedure(task)):
                self._skip(task.dataset_id, None, f"task {task.task_id} {reason}")
                return []
            return self._store.evaluated_runs(task.task_id, first_page_only=self._spread)
        except NoResults:
            self._skip(task.dataset_id, None, f"the server lists no evaluated run of task {task.task_id}")
        except InputError as error:
            self._skip(task.dataset_id, None, f"the run list of task {task.task_id}: {error}")
        except ServiceError as error:
            raise _with_way_out(error, task) from None
        return []

    def _procedure(self, task: ListedTask) -> str:
        if task.procedure in PROCEDURE_TYPES:
            return PROCEDURE_TYPES[task.procedure]
        return self._store.task(task.task_id)["procedure"]

    def _ordered_runs(self, task: ListedTask) -> list[int]:
        return sorted(self._listed_runs(task), key=partial(self._place, "run") if self._spread else str)

    def _picks(self, task: ListedTask, run_ids: Iterable[int]) -> Iterator[Pick]:
        """Lazily, the folds of one dataset's usable runs."""
        dataset_id, key = task.dataset_id, (task.dataset_id, task.target)
        for entry, run, sizes in self._usable_runs(task, run_ids):
            for name in sorted(sizes, key=partial(self._place, f"fold of {run.run_id}") if self._spread else str):
                self._probabilities[key] += sizes[name]
                if self._probabilities[key] > MAX_PROBABILITIES_PER_DATASET and not self._settings.runs:
                    limit = f"{MAX_PROBABILITIES_PER_DATASET:,} probabilities"
                    self._skip(dataset_id, None, f"further folds would be over the limit of {limit} for one dataset")
                    return
                self._folds_taken += 1
                self._show_progress()
                yield Pick(entry, run, name)

    def _usable_runs(
        self, task: ListedTask, run_ids: Iterable[int]
    ) -> Iterator[tuple[DatasetEntry, RunEntry, dict[str, int]]]:
        dataset_id, failures = task.dataset_id, 0
        if dataset_id in self._settings.skip_datasets:
            self._skip(dataset_id, None, "it is listed under openml.skip_datasets")
            return
        for run_id in run_ids:
            dataset = None
            try:
                entry, dataset = self._inspector.dataset(task)
                run, sizes = self._inspector.run(run_id, dataset_id, dataset)
            except ServiceError as error:
                raise _with_way_out(error, task) from None
            except InputError as error:
                if dataset is None:
                    self._skip(dataset_id, None, error)
                    return
                self._skip(dataset_id, run_id, error)
                failures += 1
                if self._spread and failures >= self._settings.attempts_per_dataset:
                    self._skip(dataset_id, None, f"given up after {failures} unusable runs in a row")
                    return
                continue
            failures = 0
            log.info("dataset %d: took run %d", dataset_id, run_id)
            yield entry, run, sizes

    def _tell_cost_of(self, tasks: list[ListedTask]) -> None:
        if tasks:
            downloaded = sum(self._store.has(f"dataset-{task.dataset_id}") for task in tasks)
            self._tell_cost(describe_cost(tasks, self._settings.folds, downloaded))

    def _tell_cost(self, text: str) -> None:
        if not self._cost_is_told:
            log.warning("%s", text)
        self._cost_is_told = True
        self._show_progress()

    def _show_progress(self) -> None:
        goal = "" if self._settings.runs else f" of {self._settings.folds:,}"
        self._downloader.activity = f"OpenML: {self._folds_taken:,}{goal} folds"
        self._downloader.report()

    def _skip(self, dataset_id: int | None, run_id: int | None, reason: object) -> None:
        log.info("skipped dataset %s, run %s: %s", dataset_id, run_id, reason)
        self._skipped.add(Skip(dataset_id, run_id, str(reason)))


def _with_way_out(error: ServiceError, task: ListedTask) -> ServiceError:
    error.args = (f"{error}. If it always fails here, add {task.dataset_id} to openml.skip_datasets",)
    return error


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
