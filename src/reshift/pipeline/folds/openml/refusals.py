"""Telling an item that is gone from a server that is down.

A *witness* is something that the server gave before on the same route. A refusal is believed when a witness is served
again, and the item is then refused again in the same words.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from reshift.pipeline.fetching.download import Downloader, PassingFault, Reply, Result
from reshift.pipeline.folds.openml.replies import DATASET_FILE, PREDICTIONS_FILE, RUN_LIST, Refusal, Route

# Several, since one may have been deleted since it was served.
WITNESSES_HEARD = 3
# A request that the server cannot handle, which some items cause every time. Its other errors say that it is busy.
ITEM_FAULTS = (400, 500)


class Witnesses:
    def __init__(self, downloader: Downloader) -> None:
        self._downloader = downloader
        # On each route, the witnesses' addresses. A file has its size, and anything else 0.
        self.sizes: dict[Route, dict[str, int]] = defaultdict(dict)
        self._believed: dict[str, str] = {}
        self._refusing: set[Route] = set()

    def suspect_outage(self) -> bool:
        """Whether the server has refused every run list, or every file of a kind, that it was ever asked for."""
        return any(not self.sizes[route] for route in self._refusing & {RUN_LIST, DATASET_FILE, PREDICTIONS_FILE})

    def request(self, route: Route, address: str, read: Callable[[Reply], Result]) -> Result:
        """One request, in which an error that may be the item's own counts as a refusal."""
        try:
            return self._downloader.once(address, read)
        except PassingFault as fault:
            if fault.status in ITEM_FAULTS:
                raise Refusal(f"the server fails on the {route.name} (HTTP {fault.status})") from None
            raise

    def cross_examine(self, route: Route, address: str, ask: Callable[[], Result]) -> Result:
        """One attempt at an item. A refusal that is not borne out becomes a PassingFault."""
        try:
            return ask()
        except Refusal as refusal:
            first = str(refusal)
            if self._believed.get(address) == first:
                raise
        has_own_witness = bool(self.sizes[route])
        self._hear(route if has_own_witness else route.stand_in or route, first)
        try:
            return ask()
        except Refusal as refusal:
            if str(refusal) != first:
                raise PassingFault(refusal) from None
            self._refusing.add(route)
            if has_own_witness:
                self._believed[address] = first
            raise

    def _hear(self, route: Route, refusal: str) -> None:
        def size_of(reply: Reply) -> int:
            route.read(reply)
            return reply.size

        # A copy, since other threads add to them. The smallest cost least to fetch again.
        witnesses = sorted((size, address) for address, size in self.sizes[route].copy().items())
        for size, address in witnesses[:WITNESSES_HEARD]:
            with suppress(Refusal):
                if self.request(route, address, size_of) >= size:
                    return
        if witnesses:
            raise PassingFault(f"{refusal}; it withholds {witnesses[0][1]} too, so this is taken for an outage")
