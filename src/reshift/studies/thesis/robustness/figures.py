"""The robustness study's figures, drawn from its summaries."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from reshift.pipeline.methods.entrants import label_of
from reshift.plots import theme
from reshift.plots.theme import WIDE, Drawing, legend_above, new_figure, percent_ticks, say_empty
from reshift.studies.thesis.columns import LOSS_NAMES
from reshift.studies.thesis.robustness.experiments import RECALIBRATION, TRUE_SHARES
from reshift.studies.thesis.robustness.summary import SAFE_LEAD

# By label. A marker of its own tells each line apart in grey print too.
STYLES = {
    "PPA": (theme.ORANGE, "s"),
    "BGA": (theme.BLUE, "o"),
    "tolerant BGA": (theme.SKY, "v"),
    "safe BGA": (theme.RED, "D"),
    "PPA, then safe BGA": (theme.GREEN, "^"),
    "plain BCTS": (theme.PURPLE, "P"),
    "BGA-Brier": (theme.BLUE, "o"),
    "BGA-log": (theme.PURPLE, "^"),
}
# Four colours and five markers give twenty looks.
OWN_STYLES = tuple(zip(("black", theme.GREEN, theme.SKY, theme.GREY) * 5, "X*<>h" * 4, strict=True))
Styles = dict[str, dict[str, Any]]


def robustness_figure(name: str, summaries: Mapping[str, pd.DataFrame]) -> Drawing:
    if name.startswith("wrong_estimates_"):
        return wrong_estimates(summaries["wrong_estimates"], name.removeprefix("wrong_estimates_"))
    draw = {"estimated_shares": estimated_shares, "labelled_rows": labelled_rows, "ranking": ranking}[name]
    return draw(summaries[name])


def _labelled(summary: pd.DataFrame, figure: Figure) -> tuple[pd.DataFrame, Styles]:
    """The rows with a column `label`, and each label's style, which goes into the figure's legend."""
    rows = summary[~summary["adjuster"].isin(["", SAFE_LEAD])]
    labels = ["plain BCTS" if key == RECALIBRATION else label_of(key) for key in rows["adjuster"]]
    if "loss" in rows:
        # Each panel is of one loss, and its BGA is the one that matches it. A user's entrant is the same in both.
        general = [label.replace("BGA-Brier", "BGA").replace("BGA-log", "BGA") for label in labels]
        labels = [short if short in STYLES else label for short, label in zip(general, labels, strict=True)]
    own = sorted(set(labels) - set(STYLES))
    marks = {label: STYLES[label] for label in STYLES if label in labels}
    marks |= {label: OWN_STYLES[place % len(OWN_STYLES)] for place, label in enumerate(own)}
    styles: Styles = {
        label: {"color": colour, "marker": marker, "markersize": 3.8, "markeredgewidth": 0, "linewidth": 1}
        for label, (colour, marker) in marks.items()
    }
    legend_above(figure, [Line2D([], [], label=label, **style) for label, style in styles.items()])
    return rows.assign(label=labels), styles


def _lines(axes: Any, rows: pd.DataFrame, styles: Styles, x: str, y: str, dodge: float = 0) -> None:
    """With a `dodge`, the lines stand that far apart, and have bars for their intervals."""
    for place, (label, style) in enumerate(styles.items()):
        line = rows[rows["label"] == label].sort_values(x)
        across = line[x].to_numpy(float) + dodge * (place - (len(styles) - 1) / 2)
        axes.plot(across, line[y].to_numpy(float), **style)
        if dodge:
            axes.vlines(across, line["low"], line["high"], color=style["color"], linewidth=0.9)
    axes.axhline(0, color="black", linewidth=0.6, zorder=0.9)
    percent_ticks(axes.yaxis, 6)
    if rows.empty:
        say_empty(axes)


def _dots(axes: Any, rows: pd.DataFrame, styles: Styles, by: str, levels: list[str]) -> None:
    """Means and their intervals, with one group of adjusters for each level."""
    for place, (label, style) in enumerate(styles.items()):
        own = rows[rows["label"] == label].set_index(by).reindex(levels)
        heights = np.arange(len(levels)) + 0.72 * (place - (len(styles) - 1) / 2) / len(styles)
        axes.hlines(heights, own["low"], own["high"], color=style["color"], linewidth=1)
        axes.plot(own["estimate"], heights, linestyle="none", **style)
    axes.axvline(0, color="black", linewidth=0.6, zorder=0)
    axes.set(yticks=range(len(levels)), yticklabels=levels, ylim=(max(len(levels), 1) - 0.5, -0.5))
    if rows.empty:
        say_empty(axes)


def wrong_estimates(summary: pd.DataFrame, loss: str) -> Drawing:
    shown = summary[(summary["loss"] == loss) & (summary["direction"] == "majority")]
    tolerances = sorted(shown["tolerance"].unique()) or [0.0]
    figure, panels = new_figure(WIDE, 6.2, 3, len(tolerances), sharex=True, sharey="row", squeeze=False)
    own, styles = _labelled(shown, figure)
    measures = {
        "estimate": f"Mean reduction in {LOSS_NAMES[loss]}",
        "harmed": "Sets harmed",
        "worst": "Reduction in the worst set",
    }
    for row, (measure, label) in zip(panels, measures.items(), strict=True):
        row[0].set_ylabel(label)
        for axes, tolerance in zip(row, tolerances, strict=True):
            _lines(axes, own[own["tolerance"] == tolerance], styles, "error", measure)
            axes.axvspan(-tolerance, tolerance, color=theme.GREY, alpha=0.12, linewidth=0)
    for axes, tolerance in zip(panels[0], tolerances, strict=True):
        axes.set_title(f"Tolerance {tolerance:g} (shaded)")
    figure.supxlabel("Error added to each majority class's share", fontsize="medium")
    return Drawing(figure, own.drop(columns="label"))


def estimated_shares(summary: pd.DataFrame) -> Drawing:
    routes = sorted(summary["estimator"].unique(), key=lambda name: name != TRUE_SHARES) or [""]
    kinds = sorted(summary["shifts"].unique(), key=lambda name: (name != "prior", name.count("+"), name))
    figure, panels = new_figure(WIDE, 6.2, 2, len(routes), sharey=True, squeeze=False)
    rows, styles = _labelled(summary, figure)
    for row, (loss, name) in zip(panels, LOSS_NAMES.items(), strict=True):
        for axes, route in zip(row, routes, strict=True):
            _dots(axes, rows[(rows["loss"] == loss) & (rows["estimator"] == route)], styles, "shifts", kinds)
            _ticks_on_both_sides(axes)
            axes.set(title=route, xlabel=f"Reduction in {name}")
    return Drawing(figure, summary)


def _ticks_on_both_sides(axes: Any) -> None:
    """Harms can be many times the gains, and the side of the gains must still have a scale."""
    low, high = axes.get_xlim()
    step = max(float(np.diff(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high))[0]), 0.01)
    percent_ticks(axes.xaxis)
    axes.set_xticks(step * np.arange(np.ceil(low / step), max(np.floor(high / step), 1) + 1))


def labelled_rows(summary: pd.DataFrame) -> Drawing:
    figure, panels = new_figure(WIDE, 4.8, 2, 2, sharex=True)
    rows, styles = _labelled(summary, figure)
    counts = sorted(rows["labelled"].unique())
    rows = rows.assign(place=rows["labelled"].map(counts.index))
    for column, (loss, name) in zip(panels.T, LOSS_NAMES.items(), strict=True):
        own = rows[rows["loss"] == loss]
        _lines(column[0], own, styles, "place", "estimate", dodge=0.11)
        _lines(column[1], own, styles, "place", "harmed")
        sizes = f"{own['sets'].max():,} sets of {own['datasets'].max()} datasets" if len(own) else ""
        column[0].set(ylabel=f"Mean reduction in {name}", title=sizes)
        column[1].set(ylabel="Sets harmed", xlabel="Labelled rows from after the shift")
    panels[0, 0].set_xticks(range(len(counts)), [f"{count:,}" for count in counts])
    return Drawing(figure, summary)


def ranking(summary: pd.DataFrame) -> Drawing:
    figure, panels = new_figure(WIDE, 2.3, 1, 2, sharey=True)
    rows, styles = _labelled(summary, figure)
    in_points = rows.assign(**{column: 100 * rows[column] for column in ("estimate", "low", "high")})
    tasks = sorted(summary["task"].unique(), reverse=True)
    for axes, metric in zip(panels, ("accuracy", "AUC"), strict=True):
        _dots(axes, in_points[in_points["metric"] == metric], styles, "task", tasks)
        axes.set_xlabel(f"Change in {metric} (points)")
    return Drawing(figure, summary)
