"""Fetching over HTTP, and the one place where faults that may pass are waited out."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, TypeVar

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from reshift.core.errors import InputError, one_line

Result = TypeVar("Result")

MAX_BYTES = 2_000_000_000
# In seconds. Waits double, so ten tries span four minutes.
FIRST_WAIT, LONGEST_WAIT = 1.0, 60.0
LONGEST_RETRY_AFTER = 900
BETWEEN_REPORTS = 5
DRAFT_SUFFIX = ".download"
log = logging.getLogger(__name__)


class ServiceError(OSError):
    """A fault of the network or the server that outlasted every try. It must never be taken for an absence of data."""

    def __init__(self, what: str, cause: str, advice: str = "") -> None:
        self.what, self.cause = what, cause
        super().__init__(
            f"{what} failed: {cause}. Check the address and the connection, "
            f"then run the same command again; finished downloads are kept{advice}"
        )


class PassingFault(Exception):
    """This try failed, and a later one may not. `status` is that of the reply, if one came."""

    def __init__(self, cause: object, status: int | None = None) -> None:
        super().__init__(one_line(cause, 400))
        self.status = status


class Reply(NamedTuple):
    status: int
    # A draft, which is deleted once it is read. Move it to keep it.
    body: Path
    size: int
    # Whether the server marked the body's end. If it only hung up, a cut would not show.
    delimited: bool

    def start(self) -> bytes:
        with self.body.open("rb") as stream:
            return stream.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()

    def unexpected(self) -> PassingFault:
        text = self.start().decode(errors="replace")
        sent = "a web page" if text.lower().startswith(("<!doctype", "<html")) else f"{text!r:.100}"
        return PassingFault(f"the server sent {sent} (HTTP {self.status})", self.status)


class Downloader:
    """Threads may share one. Bodies go to drafts in `folder`, so that their size costs no memory."""

    def __init__(self, folder: Path, timeout: float, tries: int) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._timeout, self._tries = folder, timeout, tries
        self._session, self._closed = requests.Session(), threading.Event()
        self._session.headers["User-Agent"] = f"reshift/{version('reshift')}"
        self._quiet_until, self._last_report = 0.0, time.monotonic()
        self._requests, self._bytes = 0, 0
        # What the lines of progress begin with.
        self.activity = "Downloading"

    def close(self) -> None:
        """Threads that are still at work give up at their next step."""
        self._closed.set()
        self._session.close()

    def patiently(self, what: str, attempt: Callable[[], Result]) -> Result:
        """Repeat an attempt while it raises PassingFault, with growing waits."""
        for tried in range(1, self._tries + 1):
            try:
                return attempt()
            except PassingFault as fault:
                cause = str(fault)
            if tried < self._tries:
                wait = max(min(FIRST_WAIT * 2 ** (tried - 1), LONGEST_WAIT), self._quiet_until - time.monotonic())
                # A long silence always gets its explanation.
                level = logging.WARNING if self._report_is_due() or wait >= BETWEEN_REPORTS else logging.INFO
                log.log(level, "%s: %s; try %d of %d follows in %.0f s", what, cause, tried + 1, self._tries, wait)
                self._pause(wait)
        raise ServiceError(what, cause)

    def once(self, address: str, read: Callable[[Reply], Result]) -> Result:
        """One request. `read` gets every reply but those that say the server is busy or broken."""
        self._pause(self._quiet_until - time.monotonic())
        self._requests += 1
        draft = self._folder / f".{uuid.uuid4().hex}{DRAFT_SUFFIX}"
        try:
            with self._session.get(address, timeout=self._timeout, stream=True) as response:
                if response.status_code in (408, 429) or response.status_code >= 500:
                    self._heed_retry_after(response)
                    raise PassingFault(f"HTTP {response.status_code} {response.reason}", response.status_code)
                reply = self._save(response, draft)
            return read(reply)
        except requests.Timeout:
            raise PassingFault(f"the server was silent for {self._timeout:g} s") from None
        except requests.RequestException as error:
            if isinstance(error, ValueError):
                raise InputError(f"{address!r:.200} is not a usable address") from None
            raise PassingFault(f"the connection failed ({_root_cause(error)})") from None
        finally:
            draft.unlink(missing_ok=True)

    def report(self) -> None:
        if self._report_is_due():
            log.warning("%s; %s", self.activity, self.traffic())

    def traffic(self) -> str:
        return f"{readable_size(self._bytes)} received in {self._requests:,} requests"

    def _save(self, response: requests.Response, draft: Path) -> Reply:
        _require_room(response.raw.length_remaining or 0)
        with draft.open("wb") as stream:
            for chunk in response.iter_content(1 << 18):
                stream.write(chunk)
                self._bytes += len(chunk)
                _require_room(stream.tell())
                self._pause(0)
                self.report()
        delimited = "Content-Length" in response.headers or response.raw.chunked
        return Reply(response.status_code, draft, draft.stat().st_size, delimited)

    def _heed_retry_after(self, response: requests.Response) -> None:
        """The pause that a server asks for holds for every thread."""
        with suppress(InvalidHeader):
            seconds = Retry().get_retry_after(response.raw) or 0
            if seconds > LONGEST_RETRY_AFTER:
                cause = f"the server asks for a pause of {seconds / 60:,.0f} minutes"
                raise ServiceError(f"Fetching {response.url}", cause)
            self._quiet_until = max(self._quiet_until, time.monotonic() + seconds)

    def _pause(self, seconds: float) -> None:
        if self._closed.wait(max(seconds, 0)):
            raise ServiceError("Downloading", "the job was stopped")

    def _report_is_due(self) -> bool:
        due = time.monotonic() - self._last_report >= BETWEEN_REPORTS
        if due:
            self._last_report = time.monotonic()
        return due


def readable_size(size: float) -> str:
    if size < 1e6:
        return f"{size / 1e3:.0f} kB"
    return f"{size / 1e6:.1f} MB" if size < 1e9 else f"{size / 1e9:,.1f} GB"


def _require_room(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"the file is too large: over the limit of {readable_size(MAX_BYTES)}")


def _root_cause(error: BaseException) -> BaseException:
    """requests wraps a plain "Connection refused" in three layers of its own."""
    inner = error.__cause__ or error.__context__
    return error if inner is None or isinstance(inner, (InputError, PassingFault)) else _root_cause(inner)
