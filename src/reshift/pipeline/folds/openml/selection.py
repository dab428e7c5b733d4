"""Choosing runs. Whether a run is usable shows only once it is downloaded, so the two go together."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from reshift.core.errors import InputError
from reshift.core.seeds import random_stream
from reshift.pipeline.fetching.download import PassingFault, ServiceError
from reshift.pipeline.folds.openml.cost import FOLDS_PER_RUN, dataset_bytes, describe_cost
from reshift.pipeline.folds.openml.manifest import DatasetEntry, RunEntry
from reshift.pipeline.folds.openml.replies import ListedTask
from reshift.pipeline.folds.openml.runs import Inspector
from reshift.pipeline.folds.openml.service import Service

# One job holds all of a dataset's folds.
MAX_PROBABILITIES_PER_DATASET = 20_000_000
MAX_SELECTIONS = 20
# How many of the refused items are asked for at each try, while waiting for an outage to end.
PROBES = 5
# Ways to split a task's rows that give no folds to study, by the type that a task's description names.
UNUSABLE_PROCEDURES = {
    "leaveoneout": "is leave-one-out, so each of its folds has one row",
    "testontrainingdata": "is tested on its training data",
}
# The task list gives ids instead. These are all that classification tasks had when this was written.
PROCEDURE_TYPES = {4: "leaveoneout", 26: "testontrainingdata"} | dict.fromkeys((1, 2, 3, 5, 6, 16, 23, 25, 28), "")
# One fold of one run, by its name. The entries' own lists of runs and folds are still empty.
Pick = tuple[DatasetEntry, RunEntry, str]
# A task that tells a dataset's size, and the dataset's folds, which are downloaded as they are drawn.
Offer = tuple[ListedTask, Iterator[Pick]]
log = logging.getLogger(__name__)


class Skip(NamedTuple):
    dataset_id: int | None
    run_id: int | None
    reason: str


class Selector:
    def __init__(self, service: Service, seed: int) -> None:
        self._service, self._settings, self._downloader = service, service.settings, service.downloader
        self._inspector, self._seed = Inspector(service), seed
        self._spread = self._settings.order == "spread" and not self._settings.runs
        self._skipped: set[Skip] = set()
        self._probabilities: Counter[tuple[int, str]] = Counter()
        self._folds_taken, self._cost_is_told = 0, False

    def skipped(self) -> list[Skip]:
        """What the latest selection left out."""
        return sorted(self._skipped, key=lambda skip: (skip.dataset_id or 0, skip.run_id or 0, skip.reason))

    def settled(self, tasks: list[ListedTask]) -> list[DatasetEntry]:
        """A selection in which every refusal still holds at the end, so that no fault has shaped it."""
        choose = self._spread_picks if self._spread else self._lexicographic_picks
        for _ in range(MAX_SELECTIONS):
            self._skipped, self._probabilities, self._folds_taken = set(), Counter(), 0
            entries = _entries(self._named_picks(self._settings.runs) if self._settings.runs else choose(tasks))
            self._downloader.activity = "OpenML: asking again for what the server refused"
            if self._service.store.refusal_is_lifted():
                log.info("the server now gives something that it refused, so the selection is made again")
            elif entries:
                return entries
            else:
                self._downloader.patiently("Selecting runs", self._require_recovery)
        raise ServiceError("Selecting runs", "the server keeps changing its answers")

    def _require_recovery(self) -> None:
        """After a selection that found nothing."""
        reasons = list(dict.fromkeys(skip.reason for skip in self.skipped()))
        problem = f"no usable OpenML run was found ({len(self._skipped)} skipped): {'; '.join(reasons[:5])}"
        if not self._service.witnesses.suspect_outage():
            raise InputError(problem)
        if not self._service.store.refusal_is_lifted(PROBES):
            raise PassingFault(f"the server refuses everything of one kind, as in an outage: {problem}")

    def _place(self, kind: str, identity: int | str) -> float | str:
        """A sort key, which does not depend on what else the server lists: seeded, or else the text."""
        return random_stream(self._seed, "openml", kind, identity).random() if self._spread else str(identity)

    def _named_picks(self, run_ids: list[int]) -> Iterator[Pick]:
        groups = defaultdict(list)
        for run_id in sorted(run_ids):
            with self._skipping(None, run_id):
                task_id = self._service.run(run_id)["task_id"]
                task = self._service.task(task_id)
                if reason := UNUSABLE_PROCEDURES.get(task["procedure"]):
                    self._skip(task["dataset_id"], run_id, f"its task, {task_id}, {reason}")
                else:
                    groups[ListedTask(0, task["dataset_id"], task["target"])].append(run_id)
        self._tell_once(f"OpenML: the {len(run_ids):,} named runs are on {len(groups):,} datasets")
        return chain.from_iterable(map(self._picks, groups, groups.values()))

    def _lexicographic_picks(self, tasks: list[ListedTask]) -> Iterable[Pick]:
        ordered = sorted(tasks, key=lambda task: self._place("task", task.task_id))
        self._downloader.activity = "OpenML: listing runs"
        needed, expected_folds = {}, 0
        for task in ordered:
            if expected_folds < self._settings.folds and (runs := self._listed_runs(task)):
                needed[task.dataset_id] = task
                expected_folds += len(runs) * FOLDS_PER_RUN
        if needed:
            self._tell_once(describe_cost(list(needed.values()), self._settings.folds))
        picks = chain.from_iterable(self._picks(task, self._ordered_runs(task)) for task in ordered)
        return islice(picks, self._settings.folds)

    def _spread_picks(self, tasks: list[ListedTask]) -> Iterable[Pick]:
        """One fold from each dataset, round and round. A dataset's next run is fetched only when needed."""
        by_dataset = defaultdict(list)
        for task in sorted(tasks, key=lambda task: self._place("task", task.task_id)):
            by_dataset[task.dataset_id].append(task)
        unlisted = (by_dataset[dataset_id] for dataset_id in sorted(by_dataset, key=partial(self._place, "dataset")))
        chosen: list[Pick] = []
        waiting: list[Offer] = []
        while wanted := self._settings.folds - len(chosen):
            wave: list[Offer] = []
            while batch := list(islice(unlisted, wanted - len(wave))):
                self._downloader.activity = f"OpenML: listing the runs of up to {len(by_dataset):,} datasets"
                wave += filter(None, self._in_parallel(self._offer, batch))
            if wave:
                self._tell_once(describe_cost([task for task, _ in wave], self._settings.folds))
            elif waiting:
                wave, waiting = waiting[:wanted], waiting[wanted:]
            else:
                break
            # The order of the downloads changes nothing in the result.
            by_size = sorted(wave, key=lambda offer: dataset_bytes(offer[0]))
            drawn = dict(zip(by_size, self._in_parallel(lambda offer: next(offer[1], None), by_size), strict=True))
            chosen += filter(None, drawn.values())
            waiting += [offer for offer in wave if drawn[offer]]
        return chosen

    def _offer(self, tasks: list[ListedTask]) -> Offer | None:
        """Of one dataset's tasks, or None if they have no run. One offer, so that no two threads fetch one dataset."""
        # Ends at the first list that has a run. The store remembers it.
        if not any(map(self._listed_runs, tasks)):
            return None
        by_target = defaultdict(list)
        for task in tasks:
            by_target[task.target].append(task)
        streams = (
            self._picks(group[0], chain.from_iterable(map(self._ordered_runs, group))) for group in by_target.values()
        )
        return tasks[0], chain.from_iterable(streams)

    def _in_parallel(self, work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        with ThreadPoolExecutor(self._settings.parallel_requests) as pool:
            try:
                return list(pool.map(work, items))
            except BaseException:
                # map cancels the items that have not begun. This ends the waits of the others.
                self._downloader.close()
                raise

    def _listed_runs(self, task: ListedTask) -> list[int]:
        with self._skipping(task.dataset_id):
            self._require_wanted(task)
            procedure = PROCEDURE_TYPES.get(task.procedure)
            if procedure is None:
                procedure = self._service.task(task.task_id)["procedure"]
            if procedure in UNUSABLE_PROCEDURES:
                raise InputError(f"task {task.task_id} {UNUSABLE_PROCEDURES[procedure]}")
            return self._service.evaluated_runs(task.task_id, first_page_only=self._spread)
        return []

    def _ordered_runs(self, task: ListedTask) -> list[int]:
        return sorted(self._listed_runs(task), key=partial(self._place, "run"))

    def _picks(self, task: ListedTask, run_ids: Iterable[int]) -> Iterator[Pick]:
        """Lazily, the folds of one dataset's usable runs."""
        key = task.dataset_id, task.target
        goal = "" if self._settings.runs else f" of {self._settings.folds:,}"
        with self._skipping(task.dataset_id):
            self._require_wanted(task)
            for entry, run, sizes in self._usable_runs(task, run_ids):
                for name in sorted(sizes, key=partial(self._place, f"fold of {run.run_id}")):
                    self._probabilities[key] += sizes[name]
                    if self._probabilities[key] > MAX_PROBABILITIES_PER_DATASET and not self._settings.runs:
                        limit = f"{MAX_PROBABILITIES_PER_DATASET:,} probabilities"
                        raise InputError(f"further folds would be over the limit of {limit} for one dataset")
                    self._folds_taken += 1
                    self._downloader.activity = f"OpenML: {self._folds_taken:,}{goal} folds"
                    self._downloader.report()
                    yield entry, run, name

    def _usable_runs(
        self, task: ListedTask, run_ids: Iterable[int]
    ) -> Iterator[tuple[DatasetEntry, RunEntry, dict[str, int]]]:
        failures = 0
        for run_id in run_ids:
            entry, dataset = self._inspector.dataset(task)
            try:
                run, sizes = self._inspector.run(run_id, task.dataset_id, dataset)
            except InputError as error:
                self._skip(task.dataset_id, run_id, str(error))
                failures += 1
            else:
                failures = 0
                yield entry, run, sizes
            if self._spread and failures >= self._settings.attempts_per_dataset:
                raise InputError(f"given up after {failures} unusable runs in a row")

    def _require_wanted(self, task: ListedTask) -> None:
        if task.dataset_id in self._settings.skip_datasets:
            raise InputError("it is listed under openml.skip_datasets")

    @contextmanager
    def _skipping(self, dataset_id: int | None, run_id: int | None = None) -> Iterator[None]:
        """An InputError is the reason for leaving the item out."""
        try:
            yield
        except InputError as error:
            self._skip(dataset_id, run_id, str(error))
        except ServiceError as error:
            advice = f". If it always fails here, add {dataset_id} to openml.skip_datasets" if dataset_id else ""
            raise ServiceError(error.what, error.cause, advice) from None

    def _skip(self, dataset_id: int | None, run_id: int | None, reason: str) -> None:
        log.info("skipped dataset %s, run %s: %s", dataset_id, run_id, reason)
        self._skipped.add(Skip(dataset_id, run_id, reason))

    def _tell_once(self, cost: str) -> None:
        if not self._cost_is_told:
            log.warning("%s", cost)
        self._cost_is_told, self._downloader.activity = True, "OpenML: downloading"


def _entries(picks: Iterable[Pick]) -> list[DatasetEntry]:
    entries: dict[tuple[int, str], DatasetEntry] = {}
    for dataset, run, fold in sorted(picks):
        runs = entries.setdefault((dataset.dataset_id, dataset.target), replace(dataset, runs=[])).runs
        if not runs or runs[-1].run_id != run.run_id:
            runs.append(replace(run, folds=[]))
        runs[-1].folds.append(fold)
    return list(entries.values())
