"""Telling an item that is gone from a server that is down.

A *witness* is something of the same kind that the server gave before. A refusal is believed when a witness is served
again, and the item is then refused again in the same words.
"""

import threading
from collections import defaultdict
from collections.abc import Callable
from enum import Enum
from functools import partial
from typing import TypeVar

from reshift.pipeline.fetching.download import Downloader, PassingFault, Reply
from reshift.pipeline.folds.openml.replies import PageTooLarge, Refusal, document, require_file

Result = TypeVar("Result")

# Several, since one may have been deleted since it was served.
WITNESSES_PER_KIND = 3
# A request that the server cannot handle, which some items cause every time. Its other errors say that it is busy.
ITEM_FAULTS = (400, 500)


class Kind(Enum):
    """What is asked for. Each value but the files' is the root of its XML."""

    PROCEDURES = "estimationprocedures"
    RUN_LIST = "evaluations"
    RUN = "run"
    TASK = "task"
    DESCRIPTION = "data_set_description"
    DATASET_FILE = "dataset file"
    PREDICTIONS_FILE = "predictions file"


FILES = (Kind.DATASET_FILE, Kind.PREDICTIONS_FILE)
# Who speaks for a kind that has no witness yet. The list of estimation procedures is never empty.
STAND_INS = {
    Kind.RUN_LIST: Kind.PROCEDURES,
    Kind.RUN: Kind.PROCEDURES,
    Kind.TASK: Kind.PROCEDURES,
    Kind.DESCRIPTION: Kind.PROCEDURES,
    Kind.DATASET_FILE: Kind.PREDICTIONS_FILE,
}


def request_item(downloader: Downloader, kind: Kind, address: str, read: Callable[[Reply], Result]) -> Result:
    """One request, in which an error that may be the item's own counts as a refusal."""
    try:
        return downloader.once(address, read)
    except PassingFault as fault:
        if fault.status in ITEM_FAULTS:
            raise Refusal(
                f"the server fails on the {kind.name.lower().replace('_', ' ')} (HTTP {fault.status})"
            ) from None
        raise


class Witnesses:
    def __init__(self, downloader: Downloader) -> None:
        self._downloader, self._lock = downloader, threading.Lock()
        # Sizes by address.
        self._known: dict[Kind, dict[str, int]] = defaultdict(dict)
        self._believed: dict[str, str] = {}
        self._refused_kinds: set[Kind] = set()

    def add(self, kind: Kind, address: str, size: int = 0) -> None:
        with self._lock:
            self._known[kind][address] = size

    def dismiss(self, kind: Kind, address: str) -> None:
        """A file that may itself have been cut short vouches for nothing."""
        with self._lock:
            self._known[kind].pop(address, None)

    def suspect_outage(self) -> bool:
        """Whether the server has refused every run list, or every file of a kind, that it was ever asked for."""
        return any(not self._known[kind] for kind in self._refused_kinds & {Kind.RUN_LIST, *FILES})

    def cross_examine(self, kind: Kind, address: str, ask: Callable[[], Result]) -> Result:
        """One attempt at an item. A refusal that is not borne out becomes a PassingFault."""
        try:
            return ask()
        except Refusal as refusal:
            first = str(refusal)
            if self._believed.get(address) == first:
                raise
        has_own_witness = bool(self._known[kind])
        self._hear(kind if has_own_witness else STAND_INS.get(kind, kind), first)
        try:
            return ask()
        except Refusal as refusal:
            if str(refusal) != first:
                raise PassingFault(refusal) from None
            self._refused_kinds.add(kind)
            if has_own_witness:
                self._believed[address] = first
            raise

    def _hear(self, kind: Kind, refusal: str) -> None:
        with self._lock:
            # The smallest cost least to fetch again.
            witnesses = sorted((size, address) for address, size in self._known[kind].items())
        for size, address in witnesses[:WITNESSES_PER_KIND]:
            try:
                request_item(self._downloader, kind, address, partial(_require_as_before, kind, size))
                return
            except (Refusal, PageTooLarge):
                continue
        if witnesses:
            raise PassingFault(f"{refusal}; it withholds {witnesses[0][1]} too, so this is taken for an outage")


def _require_as_before(kind: Kind, size: int, reply: Reply) -> None:
    if kind in FILES:
        require_file(reply)
        if reply.size < size:
            raise Refusal("it is shorter than before")
    elif len(document(reply, kind.value)) == 0:
        raise Refusal("it is empty")
