"""Answers and downloads kept on disk, so that a rerun resumes. A refusal is never kept there."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from reshift.core.errors import InputError
from reshift.pipeline.fetching.download import DRAFT_SUFFIX
from reshift.pipeline.fetching.fingerprints import digest
from reshift.pipeline.folds.openml.replies import Refusal
from reshift.storage.versions import read_json, write_json


def kept_file(folder: Path, checksum: str) -> Path | None:
    """A download is named by its SHA-256. One that does not match its name counts as missing."""
    path = folder / f"{checksum}.arff"
    return path if path.exists() and digest(path) == checksum else None


class Store:
    def __init__(self, folder: Path, server: str) -> None:
        self.folder = folder
        # Ids mean different things on different servers.
        self._answers = folder / "answers" / hashlib.sha256(server.encode()).hexdigest()[:12]
        # This job's refusals, each with the way to ask again.
        self._refused: dict[str, tuple[Refusal, Callable[[], Any]]] = {}
        for draft in folder.glob(f".*{DRAFT_SUFFIX}"):
            draft.unlink()

    def get(self, name: str) -> Any:
        path = self._answers / f"{name}.json"
        return read_json(path, "answer")["answer"] if path.exists() else None

    def forget(self, name: str) -> None:
        (self._answers / f"{name}.json").unlink(missing_ok=True)

    def remembered(self, name: str, ask: Callable[[], Any]) -> Any:
        if (answer := self.get(name)) is not None:
            return answer
        if name in self._refused:
            raise self._refused[name][0]
        try:
            return self._keep(name, ask())
        except Refusal as refusal:
            # A copy, since the traceback would keep alive whatever its frames had read.
            self._refused[name] = type(refusal)(str(refusal)), ask
            raise

    def keep_file(self, draft: Path) -> dict[str, str]:
        """Move a download to its lasting name, and return the answer that leads to it."""
        checksum = digest(draft)
        draft.replace(self.folder / f"{checksum}.arff")
        return {"sha256": checksum}

    def remembered_file(self, name: str, fetch: Callable[[], Any]) -> tuple[dict[str, Any], Path]:
        if (answer := self.get(name)) and not kept_file(self.folder, answer["sha256"]):
            self.forget(name)
        answer = self.remembered(name, fetch)
        return answer, self.folder / f"{answer['sha256']}.arff"

    def refusal_is_lifted(self, most: int | None = None) -> bool:
        """Ask again for what was refused. If any of it gets another answer, no refusal is trusted any longer."""
        for name, (earlier, ask) in sorted(self._refused.items())[:most]:
            try:
                self._keep(name, ask())
            except InputError as error:
                if str(error) == str(earlier):
                    continue
            self._refused.clear()
            return True
        return False

    def _keep(self, name: str, answer: Any) -> Any:
        self._answers.mkdir(parents=True, exist_ok=True)
        write_json(self._answers / f"{name}.json", "answer", {"answer": answer})
        return answer
