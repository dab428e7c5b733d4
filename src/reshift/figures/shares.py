"""The command's plot: class shares before and after a correction."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from reshift.figures.theme import BLUE, ORANGE, new_figure

MAX_CLASSES = 30


def shares_plot(summary: Mapping[str, Any]) -> Figure:
    before, after, interval = summary["shares_before"], summary["shares_after"], summary.get("interval")
    moved_most = set(sorted(before, key=lambda name: -abs(after[name] - before[name]))[:MAX_CLASSES])
    names = [name for name in before if name in moved_most]
    figure, axes = new_figure(5.5, 1.4 + 0.42 * len(names))
    places = np.arange(len(names))
    for offset, shares, colour, label in ((-0.2, before, ORANGE, "before"), (0.2, after, BLUE, "after")):
        axes.barh(places + offset, [shares[name] for name in names], 0.38, color=colour, label=label)
    if interval:
        axes.hlines(
            places + 0.2,
            *np.array([interval[name] for name in names]).T,
            color="black",
            label=f"{100 * summary['level']:g}% interval",
        )
    axes.set(yticks=places, yticklabels=[f"{name:.40}" for name in names], ylim=(len(names) - 0.5, -0.5))
    axes.set_xlabel(f"Mean predicted share of {summary['rows']:,} rows")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    if len(names) < len(before):
        axes.set_title(f"The {len(names)} of {len(before):,} classes that moved most")
    figure.legend(loc="outside upper center", ncols=3)
    return figure
