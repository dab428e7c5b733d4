"""Fetching one file over HTTP."""

import requests
from requests.adapters import HTTPAdapter, Retry

from reshift.core.errors import InputError

MAX_BYTES = 2_000_000_000


class ServiceError(OSError):
    """A fault of the network or the server, which may pass. It must never be taken for an absence of data."""

    def __init__(self, what: str, cause: object) -> None:
        super().__init__(
            f"{what} failed: {' '.join(str(cause).split()):.300}. Check the address and the connection, "
            "then run the same command again; finished downloads are kept"
        )


def download(address: str, timeout: float, tries: int) -> bytes | None:
    """The whole body, or None if the server says that there is no such file to be had."""
    retry = Retry(tries - 1, backoff_factor=1, status_forcelist=(429, 500, 502, 503, 504))
    try:
        with requests.Session() as session:
            session.mount(address, HTTPAdapter(max_retries=retry))
            with session.get(address, timeout=timeout, stream=True) as reply:
                if reply.status_code in (403, 404, 410):
                    return None
                reply.raise_for_status()
                body = bytearray()
                for chunk in reply.iter_content(1 << 20):
                    body += chunk
                    if len(body) > MAX_BYTES:
                        raise InputError(f"{address} is larger than the limit of {MAX_BYTES / 1e9:g} GB")
    except requests.RequestException as error:
        raise ServiceError(f"Downloading {address}", error) from None
    if body[:100].lstrip().lower().startswith((b"<!doctype", b"<html")):
        raise ServiceError(f"Downloading {address}", "the server sent a web page instead")
    return bytes(body)
