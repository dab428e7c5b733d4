"""The entries of `scores.adjusters`. One with settings stands for an entrant for each combination of their values."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from reshift.core.adjust.adjusters import METHODS
from reshift.core.errors import InputError
from reshift.pipeline.methods.plugins import Plugin, key_of
from reshift.pipeline.schema import require_known

MOST_ENTRANTS = 100
FORM = '{use: "my.py:shrink", with: {strength: [0.1, 0.5]}}'
NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
WORDS = {"true": True, "True": True, "false": False, "False": False, "null": None, "None": None}


@dataclass(frozen=True)
class Entry:
    # A key of the library's methods, or a user's function, such as my.py:shrink.
    use: str
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return key_of(self.use)

    @property
    def key(self) -> str:
        """Its name in the results, such as shrink(strength=0.1)."""
        values = ", ".join(f"{name}={value}" for name, value in self.settings.items())
        return f"{self.name}({values})" if values else self.name

    @property
    def is_own(self) -> bool:
        """Whether the user wrote it or set it. Those are scored apart, so that a change reruns no other."""
        return bool(self.settings) or Plugin.named_by(self.use) is not None


def entries_of(listed: Iterable[str | Mapping[str, Any]]) -> list[Entry]:
    entries: list[Entry] = []
    for each in listed:
        use, grid = (each, {}) if isinstance(each, str) else _sweep(each)
        if len(entries) + math.prod(map(len, grid.values())) > MOST_ENTRANTS:
            raise InputError(f"config key scores.adjusters: with {use} there are over {MOST_ENTRANTS} entrants")
        entries += [Entry(use, dict(zip(grid, values, strict=True))) for values in product(*grid.values())]
    return entries


def own_entries(listed: Iterable[str | Mapping[str, Any]]) -> dict[str, list[Entry]]:
    """By the name of their function or method."""
    own = [entry for entry in entries_of(listed) if entry.is_own]
    return {name: [entry for entry in own if entry.name == name] for name in (entry.name for entry in own)}


def check_adjusters(entries: list[Entry]) -> None:
    keys = [entry.key for entry in entries]
    for entry in entries:
        if keys.count(entry.key) > 1:
            raise InputError(f"config key scores.adjusters: {entry.key} appears twice")
        if entry.use in METHODS and entry.settings:
            _check_tolerance(entry)


def _check_tolerance(entry: Entry) -> None:
    """The one setting of the library's methods."""
    if not METHODS[entry.use].takes_tolerance:
        raise InputError(f"config key scores.adjusters: {entry.use} takes no settings")
    require_known(f"scores.adjusters, under {entry.use}", entry.settings, ["tolerance"])
    tolerance = entry.settings["tolerance"]
    if type(tolerance) not in (int, float) or not 0 <= tolerance < 1:
        raise InputError(f"config key scores.adjusters: in {entry.key}, give a number from 0 to below 1, such as 0.04")


def _sweep(given: Any) -> tuple[str, dict[str, list[Any]]]:
    known = isinstance(given, Mapping) and set(given) <= {"use", "with"}
    use, settings = (given.get("use"), given.get("with") or {}) if known else (None, None)
    if not isinstance(use, str) or not isinstance(settings, Mapping):
        raise InputError(f"config key scores.adjusters: write {given!r:.100} as a name, or in the form {FORM}")
    grid = {name: _typed(values if isinstance(values, list) else [values]) for name, values in settings.items()}
    for name, values in grid.items():
        if not values or not str(name).isidentifier():
            raise InputError(
                f"config key scores.adjusters: the setting {name!r} of {use} needs a plain name and a value"
            )
    return use, grid


def _typed(value: Any) -> Any:
    """Nested values given by --config arrive as text, and YAML takes 1e-3 for text too."""
    if isinstance(value, list):
        return list(map(_typed, value))
    if isinstance(value, dict):
        return {name: _typed(each) for name, each in value.items()}
    if isinstance(value, str):
        if NUMBER.fullmatch(value):
            return int(value) if value.lstrip("+-").isdigit() else _typed(float(value))
        return WORDS.get(value, value)
    if isinstance(value, float) and not math.isfinite(value):
        # The checked config is passed on as JSON, which has no such number.
        raise InputError(f"config key scores.adjusters: a setting must be finite, and {value} is not")
    return value
