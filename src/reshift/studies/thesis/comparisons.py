"""What each grid of split violins compares."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reshift.core.errors import InputError
from reshift.pipeline.methods.plugins import key_of
from reshift.studies.thesis.columns import LOSS_NAMES, Selection


class Comparison(NamedTuple):
    loss: str
    selection: Selection
    left: str
    right: str

    def against(self, ppa: str) -> "Comparison":
        """With another adjuster in the place of PPA."""
        return self._replace(right=ppa) if self.right == "ppa" else self


# The thesis's figures 17 to 22.
COMPARISONS = {
    17: Comparison("brier", "all", "bga-brier", "bga-log"),
    18: Comparison("log_loss", "all", "bga-brier", "bga-log"),
    19: Comparison("brier", "prior", "bga-brier", "ppa"),
    20: Comparison("log_loss", "prior", "bga-log", "ppa"),
    21: Comparison("brier", "non-prior", "bga-brier", "ppa"),
    22: Comparison("log_loss", "non-prior", "bga-log", "ppa"),
}
BY_FILE = {f"figure_{number}": each for number, each in COMPARISONS.items()}


def key_in_pair(entry: str) -> str:
    """An entrant with settings is named as in the results, and a colon in a setting names no file."""
    return entry if entry.endswith(")") else key_of(entry)


def pair_comparisons(pairs: Iterable[Sequence[str]]) -> dict[str, Comparison]:
    """The further grids that the config asks for, by the name of their files."""
    found: dict[str, Comparison] = {}
    for left, right in (map(key_in_pair, pair) for pair in pairs):
        stem = "_vs_".join(re.sub(r"[^\w.-]+", "_", key.removesuffix(")")) for key in (left, right))
        for loss in LOSS_NAMES:
            name, comparison = f"{stem}_{loss}", Comparison(loss, "all", left, right)
            if found.setdefault(name, comparison) != comparison:
                raise InputError(
                    f"config key figures.pairs: two pairs would share a file, {name}; rename a setting's value"
                )
    return found
