"""Numbers and lists as they stand in the report's sentences and cells."""

import math
from collections.abc import Iterable
from typing import Any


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
