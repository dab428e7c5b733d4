"""The report's first picture: what BGA and PPA gain, as the class shares that they are given get worse."""

import pandas as pd

from reshift.plots.theme import BLUE, NARROW, ORANGE, Drawing, legend_above, new_figure, percent_ticks, say_empty
from reshift.studies.thesis.comparisons import Selection
from reshift.studies.thesis.reductions import select
from reshift.studies.thesis.settings import Analysis

PANELS: dict[Selection, str] = {"non-prior": "More than the\nshares changed", "prior": "Only the\nshares changed"}
LINES = {"bga-brier": ("BGA", BLUE, "o"), "ppa": ("PPA", ORANGE, "s")}


def answer(paired: pd.DataFrame, analysis: Analysis) -> Drawing:
    """From the reductions in Brier score."""
    figure, panels = new_figure(NARROW + 0.3, 2.7, 1, 2, sharex=True, sharey=True)
    numbers = []
    for axes, (selection, title) in zip(panels, PANELS.items(), strict=True):
        means = select(paired, selection, analysis).groupby("error")[list(LINES)].mean()
        for key, (label, colour, marker) in LINES.items():
            axes.plot(100 * means.index, means[key], color=colour, marker=marker, markersize=3.5, label=label)
        if means.empty:
            say_empty(axes)
        axes.axhline(0, color="black", linewidth=0.6, zorder=0)
        axes.set_title(title)
        axes.locator_params(axis="x", nbins=5, integer=True)
        numbers.append(means.reset_index().assign(shifts=selection))
    panels[0].set_ylabel("Fall in squared error")
    percent_ticks(panels[0].yaxis, 5)
    figure.supxlabel("Error in the given shares, in percentage points", fontsize="medium")
    legend_above(figure, panels[0].get_legend_handles_labels()[0])
    return Drawing(figure, pd.concat(numbers))
