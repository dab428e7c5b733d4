"""OpenML's routes. Each raises InputError for an item that cannot be had, and ServiceError for an outage.

The requests are plain ones, because those of the `openml` package have no timeout, ignore Retry-After and cannot name
their sender.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from reshift.pipeline.fetching.download import Downloader, PassingFault, Reply
from reshift.pipeline.folds.openml.refusals import Kind, Witnesses, request_item
from reshift.pipeline.folds.openml.replies import (
    ListedTask,
    NoResults,
    PageTooLarge,
    Refusal,
    damaged,
    dataset_facts,
    listed_runs,
    listed_tasks,
    require_file,
    run_facts,
    task_facts,
)
from reshift.pipeline.folds.settings import OpenML
from reshift.pipeline.stored.downloads import digest, keep_file
from reshift.tables.arff import ArffError, ArffFile

Result = TypeVar("Result")

# The most that the server lists at once.
PAGE = 1_000


class Page(NamedTuple, Generic[Result]):
    entries: list[Result]
    is_last: bool


@contextmanager
def connect(settings: OpenML, folder: Path) -> Iterator[Service]:
    """Files are downloaded into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with closing(Downloader(folder, settings.timeout, settings.tries)) as downloader:
        yield Service(settings, folder, downloader)


class Service:
    def __init__(self, settings: OpenML, folder: Path, downloader: Downloader) -> None:
        self.settings, self.folder, self.downloader = settings, folder, downloader
        self.page_size = PAGE
        # Set when everything to be asked for is known to exist, so that any refusal is waited out.
        self.expects_everything = False
        self.witnesses = Witnesses(downloader)
        self.witnesses.add(Kind.PROCEDURES, self._address("estimationprocedure/list"))

    def tasks(self) -> list[ListedTask]:
        tasks: list[ListedTask] = []
        while True:
            page = self.task_page(len(tasks))
            tasks += page.entries
            if page.is_last:
                return tasks

    def task_page(self, offset: int) -> Page[ListedTask]:
        limits = self.settings
        filters = f"number_instances/{limits.min_rows}..{limits.max_rows}/number_classes/2..{limits.max_classes}"

        def route(limit: int, start: int) -> str:
            return f"task/list/type/1/{filters}/limit/{limit}/offset/{start}"

        def attempt() -> Page[ListedTask]:
            try:
                return self._page(route, offset, listed_tasks)
            except NoResults:
                raise PassingFault(
                    "the list is empty. The server says so too when its database fails; "
                    "else widen the limits under `openml`"
                ) from None
            except Refusal as refusal:
                raise PassingFault(refusal) from None

        return self.downloader.patiently(f"Listing tasks at {limits.server}", attempt)

    def run_page(self, task_id: int, offset: int) -> Page[int]:
        """Of the runs that the server has evaluated, which are those whose predictions passed its checks."""
        route = partial(_run_list_route, task_id)
        ask = partial(self._page, route, offset, listed_runs)
        page = self._ask(f"Listing the runs of task {task_id}", Kind.RUN_LIST, route(0, offset), ask)
        self.note_served(Kind.RUN_LIST, task_id)
        return page

    def task(self, task_id: int) -> dict[str, Any]:
        return self._facts(f"Fetching task {task_id}", Kind.TASK, task_id, task_facts)

    def run(self, run_id: int) -> dict[str, Any]:
        return self._facts(f"Fetching run {run_id}", Kind.RUN, run_id, run_facts)

    def description(self, dataset_id: int) -> dict[str, Any]:
        return self._facts(f"Fetching dataset {dataset_id}", Kind.DESCRIPTION, dataset_id, dataset_facts)

    def dataset_file(self, dataset_id: int, description: dict[str, Any], listed_rows: int) -> str:
        """Download it, and return its checksum."""

        def inspect(reply: Reply) -> None:
            if description["md5"]:
                if digest(reply.body, "md5") != description["md5"]:
                    raise damaged(reply, "its file does not have the checksum that the server gives")
                return
            try:
                rows = ArffFile(reply.body, "the dataset").count_rows()
            except ArffError as error:
                raise damaged(reply, error) from None
            if rows < listed_rows:
                raise damaged(reply, f"its file has {rows:,} of {listed_rows:,} rows")

        return self._file(f"Downloading dataset {dataset_id}", Kind.DATASET_FILE, description["url"], inspect)

    def predictions_file(self, run_id: int, address: str, inspect: Callable[[Reply], None] | None = None) -> str:
        """Download it, and return its checksum. The server gives none to compare with."""
        return self._file(f"Downloading the predictions of run {run_id}", Kind.PREDICTIONS_FILE, address, inspect)

    def note_served(self, kind: Kind, identity: int) -> None:
        self.witnesses.add(kind, self._address(_route(kind, identity)))

    def _address(self, route: str) -> str:
        return f"{self.settings.server.rstrip('/')}/{route}"

    def _ask(self, what: str, kind: Kind, address: str, ask: Callable[[], Result]) -> Result:
        def attempt() -> Result:
            try:
                return self.witnesses.cross_examine(kind, address, ask)
            except PageTooLarge as error:
                raise PassingFault(error) from None
            except Refusal as refusal:
                if self.expects_everything:
                    raise PassingFault(refusal) from None
                raise

        return self.downloader.patiently(what, attempt)

    def _facts(self, what: str, kind: Kind, identity: int, read: Callable[[Reply], Result]) -> Result:
        address = self._address(_route(kind, identity))
        facts = self._ask(what, kind, address, partial(request_item, self.downloader, kind, address, read))
        self.note_served(kind, identity)
        return facts

    def _file(self, what: str, kind: Kind, address: str, inspect: Callable[[Reply], None] | None) -> str:
        def keep(reply: Reply) -> str:
            require_file(reply)
            if inspect:
                inspect(reply)
            self.witnesses.add(kind, address, reply.size)
            return keep_file(self.folder, reply.body)

        return self._ask(what, kind, address, partial(request_item, self.downloader, kind, address, keep))

    def _page(
        self, route: Callable[[int, int], str], offset: int, read: Callable[[Reply], list[Result]]
    ) -> Page[Result]:
        """`route` takes a limit and an offset."""
        while True:
            limit = self.page_size
            try:
                entries = self.downloader.once(self._address(route(limit, offset)), read)
                return Page(entries, len(entries) < limit)
            except PageTooLarge as error:
                if limit < 4:
                    raise PassingFault(error) from None
                self.page_size = min(self.page_size, limit // 2)
            except NoResults:
                if offset == 0:
                    raise
                return self._end_of_list(route, offset, read)

    def _end_of_list(
        self, route: Callable[[int, int], str], offset: int, read: Callable[[Reply], list[Result]]
    ) -> Page[Result]:
        """A failing database also says "no results". A list that really ends here has one entry from just before."""
        try:
            ends_here = len(self.downloader.once(self._address(route(2, offset - 1)), read)) == 1
        except (NoResults, PageTooLarge):
            ends_here = False
        if not ends_here:
            raise PassingFault(
                f"the server says 'no results' after {offset:,} entries, but the list does not end there"
            )
        return Page([], is_last=True)


def _run_list_route(task_id: int, limit: int, offset: int) -> str:
    return f"evaluation/list/function/predictive_accuracy/limit/{limit}/offset/{offset}/task/{task_id}"


def _route(kind: Kind, identity: int) -> str:
    """Of one item, or of the first entry of a task's run list."""
    if kind is Kind.RUN_LIST:
        return _run_list_route(identity, 1, 0)
    return f"{'data' if kind is Kind.DESCRIPTION else kind.value}/{identity}"
