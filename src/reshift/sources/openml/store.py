"""Downloads kept on disk, so that a rerun resumes. Files are named by their checksum, and checked when read."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reshift.storage.downloads import keep_file, kept_file
from reshift.storage.versions import read_json, write_json

if TYPE_CHECKING:
    from reshift.sources.openml.service import Service


class Store:
    def __init__(self, folder: Path, service: Service) -> None:
        self.folder, self.service = folder, service
        # Ids mean different things on different servers.
        self._answers = folder / "answers" / hashlib.sha256(service.server.encode()).hexdigest()[:12]
        self._answers.mkdir(parents=True, exist_ok=True)

    def _remembered(self, name: str, ask: Callable[[], Any]) -> Any:
        path = self._answers / f"{name}.json"
        if path.exists():
            return read_json(path, "answer")["answer"]
        answer = ask()
        # An empty list may be the server's database failing, so it is asked for again next time.
        if answer:
            write_json(path, "answer", {"answer": answer})
        return answer

    def _with_file(self, name: str, ask: Callable[[], tuple[dict[str, Any], bytes]]) -> tuple[dict[str, Any], bytes]:
        def fetch() -> dict[str, Any]:
            facts, content = ask()
            return facts | {"sha256": keep_file(self.folder, content)}

        while True:
            facts = self._remembered(name, fetch)
            content = kept_file(self.folder, facts["sha256"])
            if content is not None:
                return facts, content
            self.forget(name)

    def forget(self, name: str) -> None:
        (self._answers / f"{name}.json").unlink(missing_ok=True)

    def evaluated_runs(self, task_id: int) -> list[int]:
        return self._remembered(f"runs-{task_id}", lambda: self.service.evaluated_runs(task_id))

    def task(self, task_id: int) -> dict[str, Any]:
        return self._remembered(f"task-{task_id}", lambda: self.service.task(task_id))

    def run(self, run_id: int) -> dict[str, Any]:
        return self._remembered(f"run-{run_id}", lambda: self.service.run(run_id))

    def predictions(self, run_id: int) -> tuple[dict[str, Any], bytes]:
        return self._with_file(f"predictions-{run_id}", lambda: ({}, self.service.predictions(self.run(run_id)["url"])))

    def dataset(self, dataset_id: int) -> tuple[dict[str, Any], bytes]:
        return self._with_file(f"dataset-{dataset_id}", lambda: self.service.dataset(dataset_id))
