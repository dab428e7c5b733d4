"""The command's plot: class shares before and after a correction, and with labels a reliability diagram."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from reshift.core.evaluate.quality import Reliability, wilson_interval
from reshift.plots.theme import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, new_figure

MAX_CLASSES = 30
COLOURS = {"before": ORANGE, "after": BLUE}
# A colour and a marker for each class that is shown over time.
CLASS_STYLES = ((BLUE, "o"), (GREEN, "s"), (PURPLE, "^"), (ORANGE, "D"), (RED, "v"))


def shares_plot(summary: Mapping[str, Any], reliability: Mapping[str, Reliability]) -> Figure:
    before, after = summary["shares_before"], summary["shares_after"]
    moved_most = set(sorted(before, key=lambda name: -abs(after[name] - before[name]))[:MAX_CLASSES])
    names = [name for name in before if name in moved_most]
    height = 1.4 + 0.42 * len(names)
    if "brier" in summary:
        figure, (axes, diagram) = new_figure(7.4, max(height, 3.9), 1, 2)
        draw_reliability(diagram, reliability, list(before))
    else:
        figure, axes = new_figure(5.5, height)
    _draw_shares(axes, summary, names)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def _draw_shares(axes: Any, summary: Mapping[str, Any], names: list[str]) -> None:
    places = np.arange(len(names))
    for offset, (moment, colour) in zip((-0.2, 0.2), COLOURS.items(), strict=True):
        shares = [summary[f"shares_{moment}"][name] for name in names]
        axes.barh(places + offset, shares, 0.38, color=colour, label=moment)
    if interval := summary.get("interval"):
        ends = np.array([interval[name] for name in names]).T
        axes.hlines(places + 0.2, *ends, color="black", label=f"{100 * summary['level']:g}% interval")
    axes.set(yticks=places, yticklabels=[f"{name:.40}" for name in names], ylim=(len(names) - 0.5, -0.5))
    axes.set_xlabel(f"Mean predicted share of {summary['rows']:,} rows")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    if len(names) < len(summary["shares_before"]):
        axes.set_title(f"The {len(names)} of {len(summary['shares_before']):,} classes that moved most")


def draw_reliability(axes: Any, reliability: Mapping[str, Reliability], classes: list[str]) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=0.8)
    for (moment, colour), marker in zip(COLOURS.items(), "so", strict=True):
        predicted, observed, rows = reliability[moment].points()
        axes.vlines(predicted, *wilson_interval(observed, rows), color=colour, linewidth=0.8, alpha=0.6)
        axes.plot(predicted, observed, marker=marker, markersize=4, color=colour, clip_on=False)
    subject = f"{classes[1]:.30}" if len(classes) == 2 else "the likeliest class"
    axes.set(xlim=(0, 1), ylim=(0, 1), aspect="equal", title="Reliability by tenths, with 95% intervals")
    axes.set(xlabel=f"Predicted probability of {subject}", ylabel="How often it was the true class")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
