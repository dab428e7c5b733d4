"""The main effects against the thesis's floor on the shift, and against its cap on Brier score."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from reshift.plots.theme import BLUE, GREY, ORANGE, Drawing, is_cramped, legend_above, new_figure, percent_ticks
from reshift.studies.thesis.claims import PARTS
from reshift.studies.thesis.filter_sweep import NO_CAP

TITLES = {
    "I-brier": "I: cases that\nBGA improves",
    "F2": "F2: points over\nPPA, other shifts",
    "G": "G: gain after\nlarge shifts",
    "C-brier": "C: points over\nPPA, prior shift",
    "E2-brier": "E2: cases harmed,\nprior shift",
}
# For each filter: its name, and the value that turns it off.
FILTERS = {"floor": ("Floor on the shift", 0), "cap": ("Cap on Brier score", NO_CAP)}
OTHER_ON: dict[str, Any] = {"color": BLUE, "marker": "o", "markersize": 3, "label": "the other filter on"}
OTHER_OFF: dict[str, Any] = {"color": ORANGE, "marker": "s", "markersize": 3, "label": "the other filter off"}
THRESHOLD: dict[str, Any] = {"color": "black", "linewidth": 0.8, "linestyle": "--", "label": "claimed above this"}
CONFIGURED: dict[str, Any] = {"color": GREY, "linewidth": 0.9, "linestyle": ":", "label": "this run's setting"}


def effects_by_filter(swept: pd.DataFrame) -> Drawing:
    """A row for each main part, and one for the sets that are kept. A column for each filter."""
    figure, panels = new_figure(6.2, 8, len(TITLES) + 1, 2, sharex="col", sharey="row")
    for column, (moved, other) in zip(panels.T, [("floor", "cap"), ("cap", "floor")], strict=True):
        values, (name, off) = np.sort(swept[moved].unique()), FILTERS[moved]
        for style, chosen in ((OTHER_OFF, swept[other] == FILTERS[other][1]), (OTHER_ON, swept[f"own_{other}"])):
            for axes, claim in zip(column, TITLES, strict=False):
                rows = swept[chosen & (swept["claim"] == claim)].sort_values(moved)
                places = np.searchsorted(values, rows[moved])
                axes.plot(places, rows["estimate"], **style)
                axes.fill_between(places, rows["low"], rows["high"], color=style["color"], alpha=0.2, linewidth=0)
            column[-1].plot(places, rows["sets_per_fold"], **style)
        for axes in column:
            axes.axvline(np.searchsorted(values, swept.loc[swept[f"own_{moved}"], moved].iloc[0]), **CONFIGURED)
        column[-1].set_xticks(range(len(values)), ["off" if value == off else f"{value:g}" for value in values])
        column[-1].tick_params(axis="x", labelsize="x-small", labelrotation=90 * is_cramped())
        column[-1].set_xlabel(name)
    for row, (claim, title) in zip(panels, TITLES.items(), strict=False):
        row[0].set_ylabel(title, fontsize="small")
        percent_ticks(row[0].yaxis, 6)
        if PARTS[claim].means[0].quantity == "lead":
            row[0].yaxis.set_major_formatter(lambda value, _: f"{round(100 * value, 6):zg}".replace("-", "−"))
        for axes in row:
            axes.axhline(PARTS[claim].test[2], **THRESHOLD)
    panels[-1, 0].set_ylabel("Sets kept\nin a fold", fontsize="small")
    panels[-1, 0].set_ylim(bottom=0)
    figure.align_labels()
    legend_above(figure, [Line2D([], [], **style) for style in (OTHER_ON, OTHER_OFF, THRESHOLD, CONFIGURED)])
    return Drawing(figure, swept.drop(columns=["verdict", "baseline"]))
