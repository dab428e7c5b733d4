"""Published files whose SHA-256 is known, whether they are downloaded or the user has a copy."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from reshift.core.errors import InputError, one_line
from reshift.pipeline.fetching.download import Downloader, PassingFault, Reply, ServiceError
from reshift.pipeline.fetching.fingerprints import digest

# A few seconds in all: whoever is offline should soon hear of the local copy.
TRIES, TIMEOUT = 4, 60


def download_pinned(address: str, path: Path, sha256: str, key: str) -> None:
    """Unless a sound copy is at `path` already. `key` is the config key that names a local copy instead."""

    def inspect(reply: Reply) -> None:
        if digest(reply.body) != sha256:
            raise PassingFault(f"the file is damaged: its {reply.size:,} bytes do not have the published checksum")

    if not path.is_file() or digest(path) != sha256:
        download(address, path, inspect, key)


def download(
    address: str, path: Path, inspect: Callable[[Reply], None], key: str, timeout: float = TIMEOUT, tries: int = TRIES
) -> None:
    """The file is kept unless `inspect` raises PassingFault."""

    def keep(reply: Reply) -> None:
        # Not 403, which Zenodo also answers when it limits a client's rate.
        if reply.status in (404, 410):
            raise InputError(f"there is no such file (HTTP {reply.status})")
        if reply.status != 200:
            raise reply.unexpected()
        inspect(reply)
        reply.body.replace(path)

    try:
        with closing(Downloader(path.parent, timeout, tries)) as downloader:
            downloader.activity = f"Downloading {path.name}"
            downloader.patiently(f"Downloading {address}", partial(downloader.once, address, keep))
    except (ServiceError, InputError) as error:
        raise InputError(
            f"{address} could not be downloaded: {getattr(error, 'cause', error)}. Either run the same command again, "
            f"or fetch the file another way and name its folder in the config key {key}"
        ) from None


def check_pinned(path: Path, sha256: str, key: str) -> None:
    """The user's own copy, which `key` led to."""
    if not path.is_file():
        raise InputError(f"config key {key}: there is no file {path}")
    if digest(path) != sha256:
        raise InputError(f"config key {key}: {path} is damaged, or is another file: its SHA-256 is not {sha256}")


def without_advice(error: Exception) -> str:
    """A reader's cause alone: the options that it suggests after a semicolon do not apply to a published file."""
    return one_line(error, 300).partition("; ")[0]
