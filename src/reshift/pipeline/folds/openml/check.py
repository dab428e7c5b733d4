"""A few requests that try every route of OpenML, and say which work."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from reshift.core.errors import InputError
from reshift.pipeline.fetching.download import ServiceError, readable_size
from reshift.pipeline.folds.openml.cost import dataset_bytes
from reshift.pipeline.folds.openml.datasets import parse_labels
from reshift.pipeline.folds.openml.folds import parse_run
from reshift.pipeline.folds.openml.replies import ListedTask
from reshift.pipeline.folds.openml.service import Service, connect
from reshift.pipeline.folds.settings import OpenML
from reshift.pipeline.folds.stored import Dataset
from reshift.pipeline.stored.downloads import file_of

Item = TypeVar("Item")

# In seconds.
TIME_IN_ALL, TIME_PER_ROUTE = 60, 20
# A route fails only if this many items do, since some are bad for good.
CANDIDATES = 4
SMALL_BYTES = 5e6
# kr-vs-kp, for trying the other routes when no task can be listed.
WELL_KNOWN_TASK = ListedTask(3, 3, "class", rows=0, features=0, classes=0, sparse=False)


class Check(NamedTuple):
    route: str
    works: bool
    detail: str


def check_service(settings: OpenML) -> Iterator[Check]:
    brisk = settings.model_copy(
        update={"timeout": min(settings.timeout, TIME_PER_ROUTE), "tries": min(settings.tries, 2)}
    )
    deadline = time.monotonic() + TIME_IN_ALL
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, connect(brisk, Path(folder)) as service:
        tour = _Tour(service)
        routes = {
            "task list": tour.task_list,
            "run list": lambda: _first_that_works(tour.tasks, tour.run_list),
            "task": lambda: _first_that_works(tour.tasks, tour.task),
            "run": lambda: _first_that_works(tour.run_ids, tour.run),
            "dataset description": lambda: _first_that_works(tour.tasks, tour.description),
            "dataset file": lambda: _first_that_works(tour.tasks, tour.dataset_file),
            "predictions file": lambda: _first_that_works(tour.run_ids, tour.predictions_file),
            "openml package": tour.second_opinion,
        }
        for route, visit in routes.items():
            yield _outcome(route, visit, min(TIME_PER_ROUTE, deadline - time.monotonic()))


def _outcome(route: str, visit: Callable[[], str], seconds: float) -> Check:
    """In a thread that can be left behind, since a server that sends slowly never trips a timeout."""
    if seconds < 1:
        return Check(route, False, f"not tried, as the check's {TIME_IN_ALL} s are over")
    detail: Future[str] = Future()

    def work() -> None:
        try:
            detail.set_result(visit())
        except Exception as error:
            detail.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        return Check(route, True, detail.result(seconds))
    except (TimeoutError, subprocess.TimeoutExpired):
        return Check(route, False, f"no whole answer within {seconds:.0f} s")
    except ServiceError as error:
        return Check(route, False, error.cause)
    except InputError as error:
        return Check(route, False, str(error))


def _first_that_works(items: list[Item], visit: Callable[[Item], str]) -> str:
    failure = InputError("not tried, as it needs the lists above")
    for item in items[:CANDIDATES]:
        try:
            return visit(item)
        except InputError as error:
            failure = error
    raise failure


class _Tour:
    """Each step returns what it found, and leaves what the later ones need."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._listed: list[ListedTask] = []
        self.tasks = [WELL_KNOWN_TASK]
        self.run_ids: list[int] = []
        self._dataset: Dataset | None = None

    def task_list(self) -> str:
        self._listed = self._service.task_page(0).entries
        # The oldest tasks have the most runs.
        self.tasks = sorted(self._listed, key=lambda task: (max(dataset_bytes(task), SMALL_BYTES), task.task_id))
        return f"{len(self._listed):,} tasks on the first page"

    def run_list(self, task: ListedTask) -> str:
        self.run_ids = self._service.run_page(task.task_id, 0).entries
        self.tasks = [task, *(other for other in self.tasks if other != task)]
        return f"{len(self.run_ids):,} runs of task {task.task_id}, in a page of {self._service.page_size:,}"

    def task(self, task: ListedTask) -> str:
        return f"task {task.task_id} predicts {self._service.task(task.task_id)['target']!r:.60}"

    def run(self, run_id: int) -> str:
        return f"run {run_id} is of {self._service.run(run_id)['flow']!r:.60}"

    def description(self, task: ListedTask) -> str:
        return f"dataset {task.dataset_id} is {self._service.description(task.dataset_id)['name']!r:.60}"

    def dataset_file(self, task: ListedTask) -> str:
        described = self._service.description(task.dataset_id)
        file = file_of(self._service.folder, self._service.dataset_file(task.dataset_id, described, task.rows))
        dataset = parse_labels(file, described["name"], task.target, described["ignore"])
        if task == self.tasks[0]:
            self._dataset = dataset
        return f"{readable_size(file.stat().st_size)}, {len(dataset.labels):,} rows, {len(dataset.classes)} classes"

    def predictions_file(self, run_id: int) -> str:
        file = file_of(self._service.folder, self._service.predictions_file(run_id, self._service.run(run_id)["url"]))
        fetched = f"{readable_size(file.stat().st_size)} of run {run_id}"
        if self._dataset is None:
            return f"{fetched}, not compared with its dataset"
        try:
            folds = parse_run(file, self._dataset, "", self._service.settings.min_agreement)
        except InputError as error:
            return f"{fetched}, which a study would skip: {error}"
        return f"{fetched}, {len(folds)} usable folds"

    def second_opinion(self) -> str:
        """OpenML's own client lists some tasks too. If it reads them differently, reshift is out of date."""
        theirs = _tasks_by_the_client(self._service.settings, self._service.folder)
        ours = {task.task_id: [task.dataset_id, task.target] for task in self._listed}
        if not ours:
            return f"it lists {len(theirs)} tasks, so the task list's fault may be reshift's own"
        shared = [task for task in theirs if task[0] in ours]
        for task_id, *read in shared:
            if read != ours[task_id]:
                raise InputError(f"it reads task {task_id} as {read}, and reshift as {ours[task_id]}")
        return f"it lists {len(theirs)} tasks, and reads as reshift does the {len(shared)} that both have seen"


def _tasks_by_the_client(settings: OpenML, folder: Path) -> list[list[Any]]:
    """In a process of its own, since the client has no timeout, and its import writes to the user's folders."""
    limits = f"{settings.min_rows}..{settings.max_rows}", f"2..{settings.max_classes}"
    finished = subprocess.run(
        [sys.executable, "-m", "reshift.pipeline.folds.openml.client", settings.server.rstrip("/"), *limits],
        env=os.environ | {"OPENML_CACHE_DIR": str(folder), "XDG_CONFIG_HOME": str(folder)},
        capture_output=True,
        text=True,
        timeout=TIME_PER_ROUTE,
        check=False,
    )
    if finished.returncode:
        last_line = finished.stderr.strip().rpartition("\n")[2]
        raise InputError(f"{last_line:.160} (downloads do not need the package)")
    return json.loads(finished.stdout)
