"""Answers and downloads kept on disk, so that a rerun resumes. A refusal is never kept there."""

import hashlib
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from reshift.core.errors import InputError
from reshift.pipeline.fetching.download import DRAFT_SUFFIX, Reply
from reshift.pipeline.folds.openml.refusals import WITNESSES_PER_KIND, Kind
from reshift.pipeline.folds.openml.replies import Refusal
from reshift.pipeline.folds.openml.service import Service
from reshift.pipeline.stored.downloads import file_of, kept_file
from reshift.storage.versions import read_json, write_json

# Release 0.1.0 kept each run list whole, and read it in pages of this size.
WHOLE_LIST_PAGE = 10_000


class Store:
    def __init__(self, service: Service) -> None:
        self.folder, self.service = service.folder, service
        # Ids mean different things on different servers.
        self._answers = self.folder / "answers" / hashlib.sha256(service.settings.server.encode()).hexdigest()[:12]
        self._answers.mkdir(parents=True, exist_ok=True)
        # This job's refusals, each with the way to ask again.
        self._refused: dict[str, tuple[Refusal, Callable[[], Any]]] = {}
        for draft in self.folder.glob(f".*{DRAFT_SUFFIX}"):
            draft.unlink()
        self._recall_witnesses()

    def evaluated_runs(self, task_id: int, *, first_page_only: bool) -> list[int]:
        """Sorted, since the server's order is arbitrary."""
        whole = self._stored(f"runs-{task_id}")
        # One that ends with a full page may have been cut short by a false "no results".
        if whole and (first_page_only or len(whole) % WHOLE_LIST_PAGE):
            return whole
        runs: list[int] = []
        while True:
            page = self._run_page(task_id, len(runs))
            runs += page["entries"]
            if first_page_only or page["is_last"]:
                return sorted(set(runs))

    def task(self, task_id: int) -> dict[str, Any]:
        # Release 0.2 did not keep how a task splits its rows.
        if "procedure" not in (self._stored(f"task-{task_id}") or {}):
            self.forget(f"task-{task_id}")
        return self._remembered(f"task-{task_id}", lambda: self.service.task(task_id))

    def run(self, run_id: int) -> dict[str, Any]:
        return self._remembered(f"run-{run_id}", lambda: self.service.run(run_id))

    def predictions_again(self, run_id: int, inspect: Callable[[Reply], None]) -> tuple[dict[str, Any], Path]:
        """In place of a download that looks damaged."""
        self.forget(f"predictions-{run_id}")
        self.service.witnesses.dismiss(Kind.PREDICTIONS_FILE, self.run(run_id)["url"])
        return self.predictions(run_id, inspect)

    def predictions(self, run_id: int, inspect: Callable[[Reply], None] | None = None) -> tuple[dict[str, Any], Path]:
        def fetch() -> dict[str, Any]:
            return {"sha256": self.service.predictions_file(run_id, self.run(run_id)["url"], inspect)}

        return self._with_file(f"predictions-{run_id}", fetch)

    def dataset(self, dataset_id: int, listed_rows: int = 0) -> tuple[dict[str, Any], Path]:
        def fetch() -> dict[str, Any]:
            description = self.service.description(dataset_id)
            checksum = self.service.dataset_file(dataset_id, description, listed_rows)
            return description | {"verified": bool(description["md5"]), "sha256": checksum}

        return self._with_file(f"dataset-{dataset_id}", fetch)

    def has(self, name: str) -> bool:
        return self._path(name).exists()

    def forget(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def refusal_is_lifted(self, most: int | None = None) -> bool:
        """Ask again for what was refused. If any of it gets another answer, no refusal is trusted any longer."""
        for name, (earlier, ask) in islice(sorted(self._refused.items()), most):
            try:
                write_json(self._path(name), "answer", {"answer": ask()})
            except InputError as error:
                if str(error) == str(earlier):
                    continue
            self._refused.clear()
            return True
        return False

    def _path(self, name: str) -> Path:
        return self._answers / f"{name}.json"

    def _stored(self, name: str) -> Any:
        return read_json(self._path(name), "answer")["answer"] if self.has(name) else None

    def _remembered(self, name: str, ask: Callable[[], Any]) -> Any:
        if self.has(name):
            return self._stored(name)
        if name in self._refused:
            raise self._refused[name][0]
        try:
            answer = ask()
        except Refusal as refusal:
            # A copy, since the traceback would keep alive whatever its frames had read.
            self._refused[name] = type(refusal)(str(refusal)), ask
            raise
        write_json(self._path(name), "answer", {"answer": answer})
        return answer

    def _run_page(self, task_id: int, offset: int) -> dict[str, Any]:
        return self._remembered(f"page-{task_id}-{offset}", lambda: self.service.run_page(task_id, offset)._asdict())

    def _with_file(self, name: str, fetch: Callable[[], dict[str, Any]]) -> tuple[dict[str, Any], Path]:
        stored = self._stored(name)
        if stored and kept_file(self.folder, stored["sha256"]) is None:
            self.forget(name)
        facts = self._remembered(name, fetch)
        return facts, file_of(self.folder, facts["sha256"])

    def _identities(self, prefix: str) -> Iterator[int]:
        return (int(path.stem.split("-")[1]) for path in sorted(self._answers.glob(f"{prefix}-*.json")))

    def _recall_witnesses(self) -> None:
        """A rerun that starts during an outage must know what the server gave before."""
        kinds = {"page": Kind.RUN_LIST, "runs": Kind.RUN_LIST, "run": Kind.RUN, "dataset": Kind.DESCRIPTION}
        for prefix, kind in kinds.items():
            for identity in islice(self._identities(prefix), WITNESSES_PER_KIND):
                self.service.note_served(kind, identity)
        for prefix, described_in, kind in (
            ("dataset", "dataset", Kind.DATASET_FILE),
            ("predictions", "run", Kind.PREDICTIONS_FILE),
        ):
            for identity in self._identities(prefix):
                address = (self._stored(f"{described_in}-{identity}") or {}).get("url")
                file = file_of(self.folder, self._stored(f"{prefix}-{identity}")["sha256"])
                if address and file.exists():
                    self.service.witnesses.add(kind, address, file.stat().st_size)
