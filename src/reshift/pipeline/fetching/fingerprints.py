"""Knowing a published table by its numbers, so that a copy which was only saved again still passes."""

import hashlib
import logging
from pathlib import Path

from reshift.core.arrays import Floats
from reshift.studies.label_shift.data.published_files import Fingerprint

log = logging.getLogger(__name__)


def warn_unless_published(path: Path, rows: int, numbers: Floats, published: Fingerprint) -> None:
    # Single precision, since a spreadsheet drops the last digits.
    if hashlib.sha256(numbers.astype("<f4").tobytes()).hexdigest() == published.sha256:
        return
    if rows == published.rows:
        cause = "it was edited, rounded or rearranged"
    else:
        cause = f"it has {rows:,} rows, and the published file {published.rows:,}"
    log.warning("%s does not hold the published numbers: %s. The results are those of this copy", path, cause)
