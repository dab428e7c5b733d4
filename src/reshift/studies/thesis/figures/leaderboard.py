"""The ranking of all entrants, and their gains against the error in the shares. Each fits one column of a journal."""

from itertools import cycle, product
from typing import Any

import pandas as pd
from matplotlib.lines import Line2D

from reshift.pipeline.methods.entrants import label_of
from reshift.pipeline.report.formatting import name_lines
from reshift.plots import theme
from reshift.plots.theme import BLUE, GREY, NARROW, RED, Drawing, new_figure, percent_ticks, say_empty
from reshift.studies.thesis.columns import LOSS_NAMES
from reshift.studies.thesis.figures.violins import COLOURS
from reshift.studies.thesis.leaderboard import rows_of

MEAN: dict[str, Any] = {"color": BLUE, "marker": "o", "markersize": 3.5}
MEDIAN: dict[str, Any] = {"color": "black", "marker": "|", "markersize": 6, "ls": "none"}
TIED: dict[str, Any] = {"color": RED, "linewidth": 2.2, "solid_capstyle": "butt"}
MARKERS = "osD^vP*<X>h"
DASHES = "--", ":", "-."
SPARE_COLOURS = theme.SKY, theme.GREEN, "black", GREY, RED, BLUE, theme.PURPLE, theme.ORANGE
# So many letters of a name fit beside a panel, and into one of two columns of a legend.
LETTERS = 22


def _labels(rows: pd.DataFrame) -> list[str]:
    """A mean leaves out the cases at which its entrant failed, so the name says how many those are."""
    shares = rows["failed"] / (rows["failed"] + rows["points"])
    notes = ["" if not share else f"\n[{share:.0%} failed]" if share >= 0.01 else "\n[<1% failed]" for share in shares]
    names = ["\n".join(name_lines(label_of(key), LETTERS, break_words=True)) for key in rows["adjuster"]]
    return [name + note for name, note in zip(names, notes, strict=True)]


def ranking(leaderboard: pd.DataFrame) -> Drawing:
    rows = rows_of(leaderboard)
    labels = _labels(rows) or [""]
    pitch = 0.07 + 0.12 * max(label.count("\n") + 1 for label in labels)
    figure, panels = new_figure(NARROW, 1.6 + pitch * len(labels), len(LOSS_NAMES))
    for axes, (loss, name) in zip(panels, LOSS_NAMES.items(), strict=True):
        own = rows[rows["loss"] == loss].reset_index()
        axes.set_xlabel(f"Gain in {name}")
        percent_ticks(axes.xaxis, 4)
        if own.empty:
            say_empty(axes)
            continue
        axes.hlines(own.index, own["mean_low"], own["mean_high"], color=BLUE, linewidth=1.2)
        axes.plot(own["mean"], own.index, ls="none", **MEAN)
        axes.plot(own["median"], own.index, **MEDIAN)
        axes.set(yticks=own.index, yticklabels=_labels(own), ylim=(len(own) - 0.5, -0.5))
        axes.tick_params(axis="y", length=0, pad=8)
        across = axes.get_yaxis_transform()
        for place in own.index[own["tied_with_next"]]:
            axes.plot([-0.025] * 2, [place + 0.08, place + 0.92], transform=across, clip_on=False, **TIED)
        ranks = axes.secondary_yaxis("right")
        ranks.set_yticks(own.index, [f"{rank:.1f}" for rank in own["mean_rank"]])
        ranks.tick_params(length=0)
        ranks.spines["right"].set_visible(False)
        axes.text(1.02, 1, "mean\nrank", transform=axes.transAxes, va="bottom", fontsize="x-small", color=GREY)
    handles = [
        Line2D([], [], label="mean, 95% interval", **MEAN),
        Line2D([], [], label="median", **MEDIAN),
        Line2D([], [], label="neighbours that cannot be told apart", color=RED, marker="|", mew=2.2, ms=8, ls="none"),
    ]
    figure.legend(handles=handles, loc="outside upper center", labelspacing=0.3)
    shown = ["loss", "rank", "adjuster", "mean", "mean_low", "mean_high", "median", "mean_rank", "tied_with_next"]
    return Drawing(figure, rows[shown])


def gain_by_error(leaderboard: pd.DataFrame) -> Drawing:
    rows = rows_of(leaderboard, by_error=True).astype({"error": float})
    # The legend is in the order of the first ranking.
    styles = _styles(rows_of(leaderboard).drop_duplicates("adjuster"))
    lines = sum(style["label"].count("\n") + 1.3 for style in styles.values()) / 2
    figure, panels = new_figure(NARROW, 4.4 + 0.125 * lines, len(LOSS_NAMES), sharex=True)
    for axes, (loss, name) in zip(panels, LOSS_NAMES.items(), strict=True):
        for key, own in rows[rows["loss"] == loss].sort_values("error").groupby("adjuster"):
            axes.plot(own["error"], own["mean"], **styles[str(key)])
        if not axes.lines:
            say_empty(axes)
        axes.axhline(0, color="black", linewidth=0.6, zorder=0)
        axes.set_ylabel(f"Mean gain in {name}")
        percent_ticks(axes.yaxis, 5)
    panels[-1].set_xlabel("Error e in the given class shares")
    if styles:
        handles = [Line2D([], [], **style) for style in styles.values()]
        spacing = {"columnspacing": 0.8, "labelspacing": 0.3, "handletextpad": 0.4, "handlelength": 2.6}
        figure.legend(handles=handles, loc="outside upper center", ncols=2, **spacing)
    return Drawing(figure, rows[["loss", "adjuster", "error", "mean", "mean_low", "mean_high"]])


def _styles(ranked: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Markers are too small to tell a sweep's lines apart, so each entrant has its own colour or dashes too."""
    keys = sorted(ranked["adjuster"])
    spare = cycle(product(DASHES, SPARE_COLOURS))
    lines = {key: ("-", COLOURS[key]) if key in COLOURS else next(spare) for key in keys}
    markers = dict(zip(keys, cycle(MARKERS)))
    return {
        key: {"ls": lines[key][0], "color": lines[key][1], "linewidth": 1}
        | {"marker": markers[key], "markersize": 3.5, "label": label}
        for key, label in zip(ranked["adjuster"], _labels(ranked), strict=True)
    }
