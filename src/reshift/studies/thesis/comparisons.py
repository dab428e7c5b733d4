"""What each grid of split violins compares."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from reshift.core.errors import InputError
from reshift.pipeline.methods.plugins import key_of

Selection = Literal["all", "prior", "non-prior"]


@dataclass(frozen=True)
class Comparison:
    """One grid of split violins."""

    loss: str
    selection: Selection
    left: str
    right: str

    def against(self, ppa: str) -> "Comparison":
        """With another adjuster in the place of PPA."""
        return replace(self, right=ppa) if self.right == "ppa" else self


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


def _in_file_name(key: str) -> str:
    return re.sub(r"[^\w.-]+", "_", key.removesuffix(")"))


def pair_comparisons(pairs: Iterable[Sequence[str]]) -> dict[str, Comparison]:
    """The further grids that the config asks for, by the name of their files."""
    found: dict[str, Comparison] = {}
    for left, right in (map(key_in_pair, pair) for pair in pairs):
        for loss in ("brier", "log_loss"):
            name = f"{_in_file_name(left)}_vs_{_in_file_name(right)}_{loss}"
            comparison = Comparison(loss, "all", left, right)
            if found.setdefault(name, comparison) != comparison:
                raise InputError(
                    f"config key figures.pairs: two pairs would share a file, {name}; rename a setting's value"
                )
    return found
