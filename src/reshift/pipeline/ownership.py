"""Where results go, and whose a results folder is. Results must not mix sources."""

import hashlib
from pathlib import Path

from reshift.core.errors import InputError
from reshift.pipeline.settings import Settings
from reshift.storage.atomic import write_bytes

MARKER = "source.txt"


def output_folder(settings: Settings) -> Path:
    default = Path("results") if settings.source == "corpus" else Path("results", settings.source)
    return default if settings.output is None else Path(settings.output).expanduser()


def check_folder(settings: Settings) -> None:
    marker = output_folder(settings) / MARKER
    owner = marker.read_text().strip().partition(" ")[0] if marker.exists() else settings.source
    if owner != settings.source:
        raise InputError(
            f"config key output: {marker.parent} holds results of the source {owner!r}; name another folder"
        )


def is_foreign(settings: Settings) -> bool:
    """Whether the results were begun in another working folder, or Snakemake's records were deleted since."""
    return (output_folder(settings) / MARKER).exists() and not _receipt(settings).exists()


def _receipt(settings: Settings) -> Path:
    """It lies beside Snakemake's records, and shares their fate."""
    return Path(".snakemake", "reshift", hashlib.sha256(bytes(output_folder(settings))).hexdigest()[:16])


def claim_folder(settings: Settings) -> None:
    if not is_foreign(settings):
        _receipt(settings).parent.mkdir(parents=True, exist_ok=True)
        _receipt(settings).touch()
    output_folder(settings).mkdir(parents=True, exist_ok=True)
    write_bytes(output_folder(settings) / MARKER, f"{settings.source}\n".encode())
