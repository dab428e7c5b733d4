"""Where results go, and whose a results folder is. Results must not mix sources."""

import uuid
from pathlib import Path

from reshift.core.errors import InputError
from reshift.pipeline.settings import Settings
from reshift.storage.atomic import write_bytes

# It holds the source, and a token of the latest run.
MARKER = "source.txt"
# A copy of each folder's marker, beside Snakemake's records.
RECEIPTS = Path(".snakemake/reshift/folders")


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


def refuse_unrecorded(settings: Settings, paths: list[str]) -> None:
    """They are not made anew unasked, since they may be the only copy of a finished study."""
    keep = ", after copying manifest.json to keep the selection" if settings.source == "openml" else ""
    raise InputError(
        f"{paths[0]} may be stale: .snakemake has no record of how it was made. Name another folder "
        f"with --config output=FOLDER, or replace the results with --forceall{keep}"
    )


def claim_folder(settings: Settings) -> None:
    claim = f"{settings.source} {uuid.uuid4().hex}\n".encode()
    for path in _marker_and_receipt(settings):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, claim)


def is_replaced(settings: Settings) -> bool:
    """Whether an earlier folder was put back, or a run from elsewhere wrote to it. The records are then not its own."""
    return len({path.read_bytes() for path in _marker_and_receipt(settings) if path.exists()}) > 1


def _marker_and_receipt(settings: Settings) -> tuple[Path, Path]:
    folder = output_folder(settings)
    return folder / MARKER, RECEIPTS / uuid.uuid5(uuid.NAMESPACE_URL, ascii(str(folder))).hex
