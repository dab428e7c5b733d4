"""Opening a saved correction of any kind."""

import os
from pathlib import Path

from reshift.api.adjusting import Adjuster
from reshift.api.recalibrating import Recalibrator
from reshift.core.correct.projection import Projection
from reshift.corrections.documents import read_correction


def load(path: str | os.PathLike[str]) -> Adjuster | Recalibrator:
    """Open any saved correction, from `save` or from the command's `--save`, of this release or an earlier one.

    Raises:
        InputError: if the file holds no correction, is damaged, or comes from a later release.
    """
    correction = read_correction(Path(path))
    return (Adjuster if isinstance(correction.steps[-1], Projection) else Recalibrator)._of(correction)
