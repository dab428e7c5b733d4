"""The robustness study's figures, drawn from its summaries."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from reshift.figures.theme import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY, WIDE, new_figure, say_empty
from reshift.studies.thesis.reductions import LOSS_NAMES

# A marker of its own tells each line apart in grey print too.
STYLES = {
    "PPA": (ORANGE, "s"),
    "BGA": (BLUE, "o"),
    "tolerant BGA": (SKY, "v"),
    "safe BGA": (RED, "D"),
    "PPA, then safe BGA": (GREEN, "^"),
    "recalibration": (PURPLE, "P"),
    "BGA-Brier": (BLUE, "o"),
    "BGA-log": (PURPLE, "^"),
}


def _style(adjuster: str) -> dict[str, Any]:
    colour, marker = STYLES[adjuster]
    return {"color": colour, "marker": marker, "markersize": 3.4, "markeredgewidth": 0, "linewidth": 1}


def _legend(figure: Figure, summary: pd.DataFrame) -> None:
    handles = [Line2D([], [], label=name, **_style(name)) for name in STYLES if (summary["adjuster"] == name).any()]
    if handles:
        figure.legend(handles=handles, loc="outside upper center", ncols=len(handles))


def _lines(axes: Any, rows: pd.DataFrame, x: str, y: str, *, band: bool = False) -> None:
    for adjuster in STYLES:
        line = rows[rows["adjuster"] == adjuster].sort_values(x)
        axes.plot(line[x].to_numpy(float), line[y].to_numpy(float), **_style(adjuster))
        if band:
            axes.fill_between(
                *line[[x, "low", "high"]].to_numpy(float).T, color=STYLES[adjuster][0], alpha=0.13, linewidth=0
            )
    axes.axhline(0, color="black", linewidth=0.6, zorder=0.9)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if rows.empty:
        say_empty(axes)


def _dots(axes: Any, rows: pd.DataFrame, by: str, levels: list[str]) -> None:
    """Means and their intervals, with one group of adjusters for each level."""
    adjusters = [name for name in STYLES if (rows["adjuster"] == name).any()]
    for place, adjuster in enumerate(adjusters):
        own = rows[rows["adjuster"] == adjuster].set_index(by).reindex(levels)
        heights = np.arange(len(levels)) + 0.24 * (place - (len(adjusters) - 1) / 2)
        axes.hlines(heights, own["low"], own["high"], color=STYLES[adjuster][0], linewidth=1)
        axes.plot(own["estimate"], heights, linestyle="none", **_style(adjuster))
    axes.axvline(0, color="black", linewidth=0.6, zorder=0)
    axes.set(yticks=range(len(levels)), yticklabels=levels, ylim=(max(len(levels), 1) - 0.5, -0.5))
    if rows.empty:
        say_empty(axes)


def wrong_estimates(summary: pd.DataFrame, loss: str) -> Figure:
    own = summary[summary["loss"] == loss]
    tolerances = sorted(own["tolerance"].unique()) or [0.0]
    figure, panels = new_figure(WIDE, 6.2, 3, len(tolerances), sharex=True, sharey="row", squeeze=False)
    measures = {
        "estimate": f"Mean reduction in {LOSS_NAMES[loss]}",
        "harmed": "Sets harmed",
        "worst": "Reduction in the worst set",
    }
    for row, (measure, label) in zip(panels, measures.items(), strict=True):
        row[0].set_ylabel(label)
        for axes, tolerance in zip(row, tolerances, strict=True):
            _lines(axes, own[(own["tolerance"] == tolerance) & (own["direction"] == "majority")], "error", measure)
            axes.axvspan(-tolerance, tolerance, color=GREY, alpha=0.12, linewidth=0)
    for axes, tolerance in zip(panels[0], tolerances, strict=True):
        axes.set_title(f"Tolerance {tolerance:g} (shaded)")
    figure.supxlabel("Error added to each majority class's share", fontsize="medium")
    _legend(figure, own)
    return figure


def estimated_shares(summary: pd.DataFrame) -> Figure:
    routes = sorted(summary["estimator"].unique(), key=lambda name: name != "true shares") or [""]
    kinds = sorted(summary["shifts"].unique(), key=lambda name: (name != "prior", name.count("+"), name))
    figure, panels = new_figure(WIDE, 5.8, 2, len(routes), sharex="row", sharey=True, squeeze=False)
    for row, (loss, name) in zip(panels, LOSS_NAMES.items(), strict=True):
        for axes, route in zip(row, routes, strict=True):
            _dots(axes, summary[(summary["loss"] == loss) & (summary["estimator"] == route)], "shifts", kinds)
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            axes.set(title=route, xlabel=f"Reduction in {name}")
    _legend(figure, summary)
    return figure


def labelled_rows(summary: pd.DataFrame) -> Figure:
    figure, panels = new_figure(WIDE, 4.8, 2, 2, sharex=True)
    counts = sorted(summary["labelled"].unique())
    for column, (loss, name) in zip(panels.T, LOSS_NAMES.items(), strict=True):
        own = summary[summary["loss"] == loss]
        _lines(column[0], own, "labelled", "estimate", band=True)
        _lines(column[1], own, "labelled", "harmed")
        sizes = f"{own['sets'].max():,} sets of {own['datasets'].max()} datasets" if len(own) else ""
        column[0].set(ylabel=f"Mean reduction in {name}", title=sizes)
        column[1].set(ylabel="Sets harmed", xlabel="Labelled rows from after the shift")
    if counts:
        panels[0, 0].set_xscale("log")
        panels[0, 0].set_xticks(counts, [f"{count:,}" for count in counts])
        panels[0, 0].minorticks_off()
    _legend(figure, summary)
    return figure


def ranking(summary: pd.DataFrame) -> Figure:
    figure, panels = new_figure(WIDE, 2.3, 1, 2, sharey=True)
    in_points = summary.assign(**{column: 100 * summary[column] for column in ("estimate", "low", "high")})
    for axes, metric in zip(panels, ("accuracy", "AUC"), strict=True):
        _dots(axes, in_points[in_points["metric"] == metric], "task", sorted(summary["task"].unique(), reverse=True))
        axes.set_xlabel(f"Change in {metric} (points)")
    _legend(figure, summary)
    return figure
