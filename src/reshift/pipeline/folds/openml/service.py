"""Asking OpenML, once for each item. InputError means that it cannot be had, and ServiceError an outage.

The requests are plain ones, because those of the `openml` package have no timeout, ignore Retry-After and cannot name
their sender.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from reshift.core.errors import InputError
from reshift.pipeline.fetching.download import Downloader, PassingFault, Reply
from reshift.pipeline.folds.openml import replies
from reshift.pipeline.folds.openml.refusals import Witnesses
from reshift.pipeline.folds.openml.replies import ListedTask, NoResults, PageTooLarge, Refusal, Route
from reshift.pipeline.folds.openml.store import Store
from reshift.pipeline.folds.settings import OpenML

# The most that the server lists at once.
PAGE = 1_000
# Release 0.1.0 kept each run list whole, and read it in pages of this size.
WHOLE_LIST_PAGE = 10_000
NO_TASKS = "the list is empty. The server says so too when its database fails; else widen the limits under `openml`"
Facts = dict[str, Any]


class Service:
    """What it is given stays in `folder`. All that it returns becomes a witness, even if an earlier job fetched it."""

    def __init__(self, settings: OpenML, folder: Path) -> None:
        self.settings, self.page_size = settings, PAGE
        self.downloader = Downloader(folder, settings.timeout, settings.tries)
        self.store, self.witnesses = Store(folder, settings.server), Witnesses(self.downloader)
        # Set when everything to be asked for is known to exist, so that any refusal is waited out.
        self.expects_everything = False
        self._note_served(replies.PROCEDURES)

    def close(self) -> None:
        self.downloader.close()

    def tasks(self, *, first_page_only: bool = False) -> list[ListedTask]:
        limits = self.settings
        filters = f"number_instances/{limits.min_rows}..{limits.max_rows}/number_classes/2..{limits.max_classes}"

        def attempt(offset: int) -> Facts:
            try:
                return self._page(replies.TASK_LIST, filters, offset)
            except Refusal as refusal:
                raise PassingFault(NO_TASKS if isinstance(refusal, NoResults) else refusal) from None

        what = f"Listing tasks at {limits.server}"
        return _joined(lambda offset: self.downloader.patiently(what, partial(attempt, offset)), first_page_only)

    def evaluated_runs(self, task_id: int, *, first_page_only: bool) -> list[int]:
        """Those whose predictions passed the server's checks. Sorted, since its order is arbitrary."""

        def page(offset: int) -> Facts:
            address = self._address(replies.RUN_LIST, task_id, offset=offset)
            ask = partial(self._page, replies.RUN_LIST, task_id, offset)
            patiently = partial(self._ask, replies.RUN_LIST, f"of task {task_id}", address, ask)
            return self.store.remembered(f"page-{task_id}-{offset}", patiently)

        runs = self.store.get(f"runs-{task_id}")
        # A whole list that ends with a full page may have been cut short by a false "no results".
        if not runs or not (first_page_only or len(runs) % WHOLE_LIST_PAGE):
            try:
                runs = sorted(set(_joined(page, first_page_only)))
            except NoResults:
                raise InputError(f"the server lists no evaluated run of task {task_id}") from None
            except Refusal as refusal:
                raise InputError(f"the run list of task {task_id}: {refusal}") from None
        self._note_served(replies.RUN_LIST, task_id)
        return runs

    def task(self, task_id: int) -> Facts:
        # Release 0.2 did not keep how a task splits its rows.
        if "procedure" not in (self.store.get(f"task-{task_id}") or {}):
            self.store.forget(f"task-{task_id}")
        return self._facts(replies.TASK, task_id)

    def run(self, run_id: int) -> Facts:
        return self._facts(replies.RUN, run_id)

    def description(self, dataset_id: int) -> Facts:
        """It is stored only with its file, whose checksum it gives."""
        return self._facts(replies.DESCRIPTION, dataset_id, stored=False)

    def dataset(self, dataset_id: int, listed_rows: int = 0) -> tuple[Facts, Path]:
        def fetch() -> Facts:
            described = self.description(dataset_id)
            inspect = partial(replies.require_whole_dataset, described["md5"], listed_rows)
            return described | self._download(replies.DATASET_FILE, dataset_id, described["url"], inspect)

        facts, file = self.store.remembered_file(f"dataset-{dataset_id}", fetch)
        self._note_served(replies.DESCRIPTION, dataset_id)
        # Release 0.1.0 did not keep the address.
        if "url" in facts:
            self.witnesses.sizes[replies.DATASET_FILE][facts["url"]] = file.stat().st_size
        return facts, file

    def predictions(self, run_id: int, inspect: Callable[[Reply], None] | None = None) -> tuple[Facts, Path]:
        """With `inspect`, a download that looks damaged is replaced by one that passes it."""
        address, witnesses = self.run(run_id)["url"], self.witnesses.sizes[replies.PREDICTIONS_FILE]
        if inspect:
            self.store.forget(f"predictions-{run_id}")
            # A file that may itself have been cut short vouches for nothing.
            witnesses.pop(address, None)
        fetch = partial(self._download, replies.PREDICTIONS_FILE, run_id, address, inspect)
        facts, file = self.store.remembered_file(f"predictions-{run_id}", fetch)
        witnesses[address] = file.stat().st_size
        return facts, file

    def _address(self, route: Route, subject: object, limit: int = 1, offset: int = 0) -> str:
        return f"{self.settings.server.rstrip('/')}/{route.path.format(subject, limit=limit, offset=offset)}"

    def _note_served(self, route: Route, identity: int | None = None) -> None:
        self.witnesses.sizes[route][self._address(route, identity)] = 0

    def _facts(self, route: Route, identity: int, *, stored: bool = True) -> Facts:
        address = self._address(route, identity)
        ask = partial(self._ask, route, identity, address, partial(self.witnesses.request, route, address, route.read))
        facts = self.store.remembered(f"{route.name}-{identity}", ask) if stored else ask()
        self._note_served(route, identity)
        return facts

    def _download(self, route: Route, identity: int, address: str, inspect: Callable[[Reply], None] | None) -> Facts:
        def keep(reply: Reply) -> Facts:
            route.read(reply)
            if inspect:
                inspect(reply)
            return self.store.keep_file(reply.body)

        return self._ask(route, identity, address, partial(self.witnesses.request, route, address, keep))

    def _ask(self, route: Route, subject: object, address: str, ask: Callable[[], Facts]) -> Facts:
        def attempt() -> Facts:
            try:
                return self.witnesses.cross_examine(route, address, ask)
            except Refusal as refusal:
                if self.expects_everything:
                    raise PassingFault(refusal) from None
                raise

        return self.downloader.patiently(f"Fetching the {route.name} {subject}", attempt)

    def _page(self, route: Route, subject: object, offset: int) -> Facts:
        """A failing database also says "no results". So pages overlap by an entry, and no later one can be empty."""
        overlap, limit = min(offset, 1), self.page_size
        try:
            entries = self.downloader.once(self._address(route, subject, limit, offset - overlap), route.read)
        except PageTooLarge:
            if limit < 4:
                raise
            self.page_size = min(self.page_size, limit // 2)
            return self._page(route, subject, offset)
        except NoResults:
            if offset == 0:
                raise
            problem = f"the server says 'no results' after {offset:,} entries, but the list does not end there"
            raise PassingFault(problem) from None
        return {"entries": entries[overlap:], "is_last": len(entries) < limit}


def _joined(page_at: Callable[[int], Facts], first_page_only: bool) -> list[Any]:
    entries: list[Any] = []
    while True:
        page = page_at(len(entries))
        entries += page["entries"]
        if first_page_only or page["is_last"]:
            return entries
