"""A few requests that try every route of OpenML, and say which work."""

import logging
import multiprocessing
import os
import time
from collections.abc import Callable
from contextlib import closing
from multiprocessing.pool import ThreadPool
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reshift.core.errors import InputError, one_line
from reshift.pipeline.fetching.download import ServiceError, readable_size
from reshift.pipeline.folds.openml.cost import dataset_bytes
from reshift.pipeline.folds.openml.datasets import parse_dataset
from reshift.pipeline.folds.openml.replies import ListedTask
from reshift.pipeline.folds.openml.service import Service
from reshift.pipeline.folds.settings import OpenML

# In seconds.
TIME_IN_ALL, TIME_PER_ROUTE = 60, 20
# A route fails only if this many items do, since some are bad for good.
CANDIDATES = 4
SMALL_BYTES = 5e6
# kr-vs-kp, for trying the other routes when no task can be listed.
WELL_KNOWN_TASK = ListedTask(3, 3, "class")
log = logging.getLogger(__name__)


def check_service(settings: OpenML) -> None:
    brisk = settings.model_copy(
        update={"timeout": min(settings.timeout, TIME_PER_ROUTE), "tries": min(settings.tries, 2)}
    )
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, closing(Service(brisk, Path(folder))) as service:
        tour = _Tour(service)
        tour.visit("task list", tour.task_list, [service])
        tour.visit("run list", tour.run_list, tour.tasks)
        tour.visit("task", tour.task, tour.tasks)
        tour.visit("run", tour.run, tour.run_ids)
        tour.visit("dataset description", tour.description, tour.tasks)
        tour.visit("dataset file", tour.dataset_file, tour.tasks)
        tour.visit("predictions file", tour.predictions_file, tour.run_ids)
        tour.visit("openml package", tour.second_opinion, [service])
    if tour.failed:
        raise InputError(f"{tour.failed} of the routes of {settings.server} did not work")


class _Tour:
    """Each step returns what it found, and leaves what the later ones need."""

    def __init__(self, service: Service) -> None:
        self._service, self._deadline = service, time.monotonic() + TIME_IN_ALL
        self._listed: list[ListedTask] = []
        self.tasks, self.failed = [WELL_KNOWN_TASK], 0
        self.run_ids: list[int] = []

    def visit(self, route: str, step: Callable[[Any], str], items: list[Any]) -> None:
        seconds = min(TIME_PER_ROUTE, self._deadline - time.monotonic())
        try:
            if seconds < 1:
                raise InputError(f"not tried, as the check's {TIME_IN_ALL} s are over")
            # Its thread can be left behind. A server that sends slowly trips no timeout, and the package has none.
            with ThreadPool(1) as pool:
                log.warning("ok     %s: %s", route, pool.apply_async(_first_that_works, (step, items)).get(seconds))
        except (InputError, ServiceError, multiprocessing.TimeoutError) as error:
            cause = getattr(error, "cause", str(error)) or f"no whole answer within {seconds:.0f} s"
            log.warning("FAILED %s: %s", route, cause)
            self.failed += 1

    def task_list(self, service: Service) -> str:
        self._listed = service.tasks(first_page_only=True)
        # The oldest tasks have the most runs.
        self.tasks = sorted(self._listed, key=lambda task: (max(dataset_bytes(task), SMALL_BYTES), task.task_id))
        return f"{len(self._listed):,} tasks on the first page"

    def run_list(self, task: ListedTask) -> str:
        self.run_ids = self._service.evaluated_runs(task.task_id, first_page_only=True)
        return f"{len(self.run_ids):,} runs of task {task.task_id}, in a page of {self._service.page_size:,}"

    def task(self, task: ListedTask) -> str:
        return f"task {task.task_id} predicts {self._service.task(task.task_id)['target']!r:.60}"

    def run(self, run_id: int) -> str:
        return f"run {run_id} is of {self._service.run(run_id)['flow']!r:.60}"

    def description(self, task: ListedTask) -> str:
        return f"dataset {task.dataset_id} is {self._service.description(task.dataset_id)['name']!r:.60}"

    def dataset_file(self, task: ListedTask) -> str:
        described, file = self._service.dataset(task.dataset_id, task.rows)
        dataset = parse_dataset(file, "", task.target, described["ignore"], labels_only=True)
        return f"{readable_size(file.stat().st_size)}, {len(dataset.labels):,} rows, {len(dataset.classes)} classes"

    def predictions_file(self, run_id: int) -> str:
        _, file = self._service.predictions(run_id)
        return f"{readable_size(file.stat().st_size)} of run {run_id}"

    def second_opinion(self, service: Service) -> str:
        """OpenML's own client lists some tasks too. If it reads them differently, reshift is out of date."""
        try:
            theirs = _tasks_by_the_package(service.settings, service.store.folder)
        except Exception as error:
            cause = f"{type(error).__name__}: {one_line(error, 160)}"
            raise InputError(f"{cause} (downloads do not need the package)") from None
        ours = {task.task_id: [task.dataset_id, task.target] for task in self._listed}
        if not ours:
            return f"it lists {len(theirs)} tasks, so the task list's fault may be reshift's own"
        shared = [task for task in theirs if task[0] in ours]
        for task_id, *read in shared:
            if read != ours[task_id]:
                raise InputError(f"it reads task {task_id} as {read}, and reshift as {ours[task_id]}")
        return f"it lists {len(theirs)} tasks, and reads as reshift does the {len(shared)} that both have seen"


def _first_that_works(step: Callable[[Any], str], items: list[Any]) -> str:
    failure = InputError("not tried, as it needs the lists above")
    for item in items[:CANDIDATES]:
        try:
            return step(item)
        except InputError as error:
            failure = error
    raise failure


def _tasks_by_the_package(settings: OpenML, folder: Path) -> list[list[Any]]:
    # Its import reads a config file and makes folders, which must not be the user's.
    os.environ.update(OPENML_CACHE_DIR=str(folder), XDG_CONFIG_HOME=str(folder))
    import openml

    openml.config.server, openml.config.apikey = settings.server.rstrip("/"), ""
    openml.config.set_retry_policy("human", 1)
    tasks = openml.tasks.list_tasks(
        task_type=openml.tasks.TaskType.SUPERVISED_CLASSIFICATION,
        number_instances=f"{settings.min_rows}..{settings.max_rows}",
        number_classes=f"2..{settings.max_classes}",
        size=20,
        output_format="dataframe",
    )
    if tasks.empty:
        raise LookupError("it lists no task")
    return tasks.reindex(columns=["tid", "did", "target_feature"]).fillna("").to_numpy().tolist()
