"""Fetching over HTTP, and the one place where faults that may pass are waited out."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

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
# In characters.
LONGEST_CAUSE = 400
DRAFT_SUFFIX = ".download"
log = logging.getLogger(__name__)


class ServiceError(OSError):
    """A fault of the network or the server that outlasted every try. It must never be taken for an absence of data."""

    def __init__(self, what: str, cause: object) -> None:
        self.cause = one_line(cause, LONGEST_CAUSE)
        super().__init__(
            f"{what} failed: {self.cause}. Check the address and the connection, "
            "then run the same command again; finished downloads are kept"
        )


class PassingFault(Exception):
    """This try failed, and a later one may not."""

    def __init__(self, cause: object, status: int | None = None) -> None:
        super().__init__(cause)
        # Of the reply, if one came that was not what was asked for.
        self.status = status


@dataclass(frozen=True)
class Reply:
    status: int
    # A draft, which is deleted once it is read. Move it to keep it.
    body: Path
    # Whether the server marked the body's end. If it only hung up, a cut would not show.
    delimited: bool

    @property
    def size(self) -> int:
        return self.body.stat().st_size

    def start(self) -> bytes:
        with self.body.open("rb") as stream:
            return stream.read(4096).removeprefix(b"\xef\xbb\xbf").lstrip()

    def unexpected(self) -> PassingFault:
        if self.start().lower().startswith((b"<!doctype", b"<html")):
            return PassingFault(f"the server sent a web page (HTTP {self.status})", self.status)
        text = self.start().decode(errors="replace")
        return PassingFault(f"the server sent {text!r:.100} (HTTP {self.status})", self.status)


class Downloader:
    """Threads may share one. Bodies go to drafts in `folder`, so that their size costs no memory."""

    def __init__(self, folder: Path, timeout: float, tries: int) -> None:
        self._folder, self._timeout, self._tries = folder, timeout, tries
        self._session = requests.Session()
        self._session.headers["User-Agent"] = f"reshift/{version('reshift')}"
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._quiet_until, self._last_report = 0.0, time.monotonic()
        self.requests, self.bytes = 0, 0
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
                cause = one_line(fault, LONGEST_CAUSE)
            if tried < self._tries:
                wait = max(min(FIRST_WAIT * 2 ** (tried - 1), LONGEST_WAIT), self._quiet_until - time.monotonic())
                # A long silence always gets its explanation.
                level = logging.WARNING if self._report_is_due() or wait >= BETWEEN_REPORTS else logging.INFO
                log.log(level, "%s: %s; try %d of %d follows in %.0f s", what, cause, tried + 1, self._tries, wait)
                self._pause(wait)
        raise ServiceError(what, cause)

    def once(self, address: str, read: Callable[[Reply], Result]) -> Result:
        """One request. `read` gets every reply but those that say the server is busy or broken."""
        draft = self._folder / f".{uuid.uuid4().hex}{DRAFT_SUFFIX}"
        try:
            return read(self._receive(address, draft))
        finally:
            draft.unlink(missing_ok=True)

    def report(self) -> None:
        if self._report_is_due():
            log.warning("%s; %s", self.activity, self.traffic())

    def traffic(self) -> str:
        return f"{readable_size(self.bytes)} received in {self.requests:,} requests"

    def _receive(self, address: str, draft: Path) -> Reply:
        self._pause(self._quiet_until - time.monotonic())
        with self._lock:
            self.requests += 1
        try:
            with self._session.get(address, timeout=self._timeout, stream=True) as response:
                if response.status_code in (408, 429) or response.status_code >= 500:
                    self._heed(response.headers.get("Retry-After"), address)
                    raise PassingFault(f"HTTP {response.status_code} {response.reason}", response.status_code)
                self._save(response, draft)
                delimited = "Content-Length" in response.headers or response.raw.chunked
                return Reply(response.status_code, draft, delimited)
        except requests.Timeout:
            raise PassingFault(f"the server was silent for {self._timeout:g} s") from None
        except requests.RequestException as error:
            if isinstance(error, ValueError):
                raise InputError(f"{address!r:.200} is not a usable address") from None
            raise PassingFault(f"the connection failed ({_root_cause(error)})") from None

    def _save(self, response: requests.Response, draft: Path) -> None:
        too_large = InputError(f"the file is too large: over the limit of {readable_size(MAX_BYTES)}")
        if (response.raw.length_remaining or 0) > MAX_BYTES:
            raise too_large
        with draft.open("wb") as stream:
            for chunk in response.iter_content(1 << 18):
                stream.write(chunk)
                if stream.tell() > MAX_BYTES:
                    raise too_large
                with self._lock:
                    self.bytes += len(chunk)
                self._pause(0)
                self.report()

    def _heed(self, retry_after: str | None, address: str) -> None:
        """The pause that a server asks for holds for every thread."""
        try:
            seconds = Retry().parse_retry_after(retry_after or "0")
        except InvalidHeader:
            return
        if seconds > LONGEST_RETRY_AFTER:
            raise ServiceError(f"Fetching {address}", f"the server asks for a pause of {seconds / 60:,.0f} minutes")
        with self._lock:
            self._quiet_until = max(self._quiet_until, time.monotonic() + seconds)

    def _pause(self, seconds: float) -> None:
        if self._closed.wait(max(seconds, 0)):
            raise ServiceError("Downloading", "the job was stopped")

    def _report_is_due(self) -> bool:
        with self._lock:
            due = time.monotonic() - self._last_report >= BETWEEN_REPORTS
            if due:
                self._last_report = time.monotonic()
            return due


def readable_size(size: float) -> str:
    if size < 1e6:
        return f"{size / 1e3:.0f} kB"
    return f"{size / 1e6:.1f} MB" if size < 1e9 else f"{size / 1e9:,.1f} GB"


def _root_cause(error: BaseException) -> BaseException:
    """requests wraps a plain "Connection refused" in three layers of its own."""
    inner = error.__cause__ or error.__context__
    return error if inner is None or isinstance(inner, (InputError, PassingFault)) else _root_cause(inner)
