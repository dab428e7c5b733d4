"""Numbers, lists and counts of verdicts as they stand in the report's sentences and cells."""

import math
import textwrap
from collections.abc import Iterable
from typing import Any

import pandas as pd

from reshift.pipeline.verdicts import INCONCLUSIVE, NOT_TESTED, VERDICTS


def number(value: Any, digits: int = 3) -> str:
    if value is None or not math.isfinite(value):
        return "–"
    # A value near a threshold of 0 must not be shown as 0.
    while 0 < abs(value) < 10 ** (1 - digits) and digits < 5:
        digits += 1
    return f"{value:.{digits}f}".replace("-", "−")


def percent(value: Any, digits: int = 1) -> str:
    if value is None or not math.isfinite(value):
        return "–"
    return f"{round(100 * value, digits) + 0.0:.{digits}f}%".replace("-", "−")


def span(row: Any, style: Any = number) -> str:
    if not (math.isfinite(row["low"]) or math.isfinite(row["high"])):
        return "no interval"
    return f"{style(row['low'])} to {style(row['high'])}"


def whole(value: Any) -> str:
    return "" if value is None or math.isnan(value) else f"{int(value):,}"


def series(items: Iterable[str], joint: str = "and") -> str:
    *first, last = list(items) or ["none"]
    return f"{', '.join(first)} {joint} {last}" if first else last


def name_lines(name: str, letters: int, *, break_words: bool = False) -> list[str]:
    """An entrant's name that is too long for one line may break before its settings."""
    if len(name) <= letters:
        return [name]
    return textwrap.wrap(name.replace("(", " (", 1), letters, break_long_words=break_words, break_on_hyphens=False)


def tally(claims: pd.DataFrame) -> str:
    held, failed, open_, untested = (int((claims["verdict"] == verdict).sum()) for verdict in VERDICTS)
    counts = [
        f"{held} hold{'s' * (held == 1)}",
        f"{failed} do{'es' * (failed == 1)} not hold",
        f"{open_} {'is' if open_ == 1 else 'are'} {INCONCLUSIVE}",
        *([f"{untested} {'is' if untested == 1 else 'are'} {NOT_TESTED}"] if untested else []),
    ]
    return f"of {len(claims)} parts, {series(counts)}."
