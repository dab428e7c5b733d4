"""Split violins of the reduction in loss, by amount of shift and error in the estimate, as in figures 17 to 22."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from reshift.core.arrays import Floats
from reshift.pipeline.methods.entrants import label_of
from reshift.plots import theme
from reshift.plots.theme import WIDE, Drawing, is_cramped, legend_above, new_figure, percent_label
from reshift.studies.thesis.columns import LOSS_NAMES, THIRDS
from reshift.studies.thesis.comparisons import Comparison
from reshift.studies.thesis.reductions import select
from reshift.studies.thesis.settings import Analysis

COLOURS = {"bga-brier": theme.BLUE, "bga-log": theme.PURPLE, "ppa": theme.ORANGE, "ppa-mean": theme.RED}
# For any other adjuster, on the left and on the right.
SPARE_COLOURS = theme.GREEN, theme.SKY
SELECTIONS = {"all": "all shifts", "prior": "prior shift alone", "non-prior": "other shifts"}
# The quantiles of each row's values that the axis spans, unless they lie far from the quartiles.
SPANNED = 0.03, 0.995
HALF_WIDTH = 0.43
GRID = 240
MEAN: dict[str, Any] = {"marker": "D", "markersize": 3.2, "color": "black", "markerfacecolor": "white", "ls": "none"}
MEDIAN: dict[str, Any] = {"color": "black", "linewidth": 1.3, "solid_capstyle": "butt"}
STATISTICS = ["sets", "failed", "mean", "lower_quartile", "median", "upper_quartile", "below_axis", "above_axis"]


def violin_grid(
    paired: pd.DataFrame, comparison: Comparison, analysis: Analysis, errors: Sequence[float], shift_measure: str
) -> Drawing:
    points = select(paired, comparison.loss, comparison.selection, analysis)
    figure, rows = new_figure(WIDE, 7.2, 3, sharex=True, sharey=True)
    sides, errors = [comparison.left, comparison.right], sorted(errors)
    colours = [COLOURS.get(side, spare) for side, spare in zip(sides, SPARE_COLOURS, strict=True)]
    numbers, limits = [], _limits(points, sides)
    for third, axes in zip((2, 1, 0), rows, strict=True):
        band = points[points["third"] == third]
        extent = {"least_shift": band["shift_size"].min(), "most_shift": band["shift_size"].max()}
        for place, error in enumerate(errors):
            cell = band[band["error"] == error]
            _label_cell(axes, place, len(cell))
            for side, colour, direction in zip(sides, colours, (-1, 1), strict=True):
                described = _describe(cell[side], limits)
                if described["sets"]:
                    _half_violin(axes, place, direction, cell[side].dropna().to_numpy(float), colour, limits)
                    _annotate(axes, place, direction, described, limits)
                numbers.append({"third": THIRDS[third], **extent, "error": error, "adjuster": side} | described)
        span = f": {extent['least_shift']:.3f} to {extent['most_shift']:.3f}" if len(band) else ""
        # Given no height, a title would look for one at every drawing.
        axes.set_title(f"{THIRDS[third].capitalize()} third{span}", loc="left", y=1)
        _frame(axes, limits, len(errors))
        # They lie within the axes, and measuring them for the layout would take a third of the time.
        for artist in [*axes.texts, *axes.lines, *axes.collections]:
            artist.set_in_layout(False)

    rows[-1].set_xticks(range(len(errors)), [f"{error:g}" for error in errors])
    rows[-1].set_xlabel("Error e in the given class shares")
    gap = "\n" if is_cramped() else " "
    figure.supxlabel(f"Shift is the {shift_measure} of the squared{gap}changes in class shares.", fontsize="small")
    loss, shifts = LOSS_NAMES[comparison.loss], SELECTIONS[comparison.selection]
    figure.supylabel(f"Reduction in {loss}, {shifts}", fontsize="medium")
    halves = zip(sides, colours, ("left", "right"), strict=True)
    handles = [
        *(Patch(color=colour, label=textwrap.fill(f"{label_of(side)} ({half})", 48)) for side, colour, half in halves),
        Line2D([], [], label="median", **MEDIAN),
        Line2D([], [], label="mean, also printed", **MEAN),
    ]
    legend_above(figure, handles, 2 if len("".join(sides)) > 30 else 4, handlelength=1.2)
    return Drawing(figure, pd.DataFrame(numbers))


def _limits(points: pd.DataFrame, sides: list[str]) -> tuple[float, float]:
    """One axis for all the rows, which holds the bulk of each: its values, without their thin tails."""
    ends = []
    for third in range(3):
        band = points[points["third"] == third]
        values = band[sides].to_numpy(float)
        if not np.isfinite(values).any():
            ends += [-0.1, 0.1]
            continue
        low, lower, upper, high = np.nanquantile(values, [SPANNED[0], 0.25, 0.75, SPANNED[1]])
        reach, medians = 2.5 * (upper - lower), band.groupby("error")[sides].median().to_numpy(float)
        ends += [max(low, lower - reach), min(high, upper + reach)]
        ends += [np.nanmin(medians) - 0.02, np.nanmax(medians) + 0.02]
    return min(*ends, -0.02), max(*ends, 0.02)


def _describe(values: pd.Series, limits: tuple[float, float]) -> dict[str, Any]:
    done = values.dropna()
    outside = (done < limits[0]).mean(), (done > limits[1]).mean()
    statistics = len(done), len(values) - len(done), done.mean(), *done.quantile([0.25, 0.5, 0.75]), *outside
    return dict(zip(STATISTICS, statistics, strict=True))


def density(values: Floats, heights: Floats) -> Floats:
    """A Gaussian kernel density of all the values, also those far off the axis, at some heights."""
    quartiles = np.quantile(values, [0.25, 0.75])
    # Silverman's rule. By the quartiles, far outliers cannot widen it.
    spread = min(values.std(), np.ptp(quartiles) / 1.34)
    bandwidth = max(0.9 * spread * len(values) ** -0.2, np.ptp(heights) / 100)
    step = bandwidth / 8
    centres, counts = np.unique(np.round(values / step), return_counts=True)
    kernels = np.exp(-0.5 * ((heights[:, None] - centres * step) / bandwidth) ** 2)
    return kernels @ counts / (len(values) * bandwidth * np.sqrt(2 * np.pi))


def _half_violin(
    axes: Any, place: int, direction: int, values: Floats, colour: str, limits: tuple[float, float]
) -> None:
    heights = np.linspace(*limits, GRID)
    widths = density(values, heights)
    widths *= direction * HALF_WIDTH / max(widths.max(), 1e-300)
    step = heights[1] - heights[0]
    inside = (heights > values.min() - step) & (heights < values.max() + step)
    axes.fill_betweenx(heights, place, place + widths, inside, facecolor=colour, edgecolor="#333333", linewidth=0.3)
    median = np.median(values)
    reach = direction * max(abs(np.interp(median, heights, widths)), 0.15)
    axes.plot([place, place + reach], [median, median], **MEDIAN)


def _label_cell(axes: Any, place: int, sets: int) -> None:
    style = {"ha": "center", "color": theme.GREY, "fontsize": "x-small", "transform": axes.get_xaxis_transform()}
    if not sets:
        axes.text(place, 0.6, "no\nsets" if is_cramped() else "no sets", style="italic", **style)
    elif not is_cramped():
        axes.text(place, 0.995, f"{sets:,} set{'s' * (sets > 1)}", va="top", **style)


def _annotate(axes: Any, place: int, direction: int, described: dict[str, Any], limits: tuple[float, float]) -> None:
    mean = described["mean"]
    # A mean off the axis keeps a marker at its end, which points the way.
    shape = {"marker": "v" if mean < limits[0] else "^", "markersize": 5} if mean != np.clip(mean, *limits) else {}
    axes.plot(place + 0.09 * direction, np.clip(mean, *limits), **MEAN | shape)
    across = axes.get_xaxis_transform()
    if is_cramped():
        # One above the other, the left half's first.
        height, text = 0.99 if direction < 0 else 0.905, percent_label(mean)
        axes.text(place + 0.12 * direction, height, text, ha="center", va="top", fontsize="small", transform=across)
        return
    style = {"ha": "right" if direction < 0 else "left", "transform": across}
    x = place + 0.04 * direction
    axes.text(x, 0.93, percent_label(mean, 1), va="top", fontsize="small", **style)
    for arrow, share, height in (("↓", described["below_axis"], 0.01), ("↑", described["above_axis"], 0.785)):
        if share >= 0.005:
            axes.text(x, height, f"{arrow}{share:.0%}", va="bottom", color=theme.GREY, fontsize="x-small", **style)


def _frame(axes: Any, limits: tuple[float, float], columns: int) -> None:
    low, high = limits
    axes.axhline(0, color="black", linewidth=0.7, zorder=0.5)
    # The margins hold the printed numbers.
    axes.set(xlim=(-0.55, columns - 0.45), ylim=(low - 0.11 * (high - low), high + 0.32 * (high - low)))
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)
    axes.set_yticks([tick for tick in ticks if low <= tick <= high])
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines["left"].set_bounds(low, high)
