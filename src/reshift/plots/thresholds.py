"""Precision and recall against the threshold, with a panel for each group."""

import textwrap
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from reshift.core.calibrate.assessing import METRICS, Curve
from reshift.plots.history import for_notebooks
from reshift.plots.theme import BLUE, GREY, ORANGE, WIDE, legend_above, new_figure, percent_ticks


# The look must not leak into the user's own figures.
@mpl.rc_context()
def thresholds_plot(
    curves: Sequence[Curve], groups: Sequence[Any] | None, flagged: Any, level: float, wanted: float | None
) -> Figure:
    count = len(curves)
    columns = min(int(np.ceil(np.sqrt(count))), 4) if count > 3 else count
    rows = -(-count // columns)
    height = 0.9 + rows * min(0.8 * WIDE / columns, 3.2)
    figure, grid = new_figure(WIDE, height, rows, columns, squeeze=False, sharey=True)
    for place, (chosen, thresholds, metrics) in enumerate(curves):
        axes = grid.flat[place]
        for name, colour, style in (("precision", BLUE, "-"), ("recall", ORANGE, "--")):
            estimate, low, high = metrics[..., METRICS.index(name)]
            axes.fill_between(thresholds, low, high, color=colour, alpha=0.2, linewidth=0)
            axes.plot(thresholds, estimate, style, color=colour, label=name)
        axes.axvline(chosen, color=GREY, linewidth=0.8, linestyle=":", label="threshold")
        if wanted is not None:
            axes.axhline(wanted, color=BLUE, linewidth=0.8, linestyle="-.", label="precision wanted")
        title = "no threshold found" if np.isnan(chosen) else f"threshold {chosen:.3g}"
        axes.set_title(title if groups is None else f"{textwrap.fill(str(groups[place]), 24, max_lines=2)}\n{title}")
        axes.set(xlim=(0, min(1.05 * thresholds[-1], 1) or 1), ylim=(0, 1.02))
        axes.xaxis.set_major_formatter("{x:g}")
        percent_ticks(axes.yaxis, 6)
    for axes in grid.flat[count:]:
        axes.remove()
    figure.supxlabel(f"Threshold on the probability of class {textwrap.shorten(str(flagged), 60)}", fontsize="medium")
    figure.supylabel(f"On all rows, with {100 * level:g}% intervals", fontsize="medium")
    legend_above(figure, list(grid.flat[0].lines))
    return for_notebooks(figure)
