"""Figures 17 to 22: split violins of the reduction in loss, by amount of shift and error in the estimate."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from reshift.figures.theme import BLUE, GREY, ORANGE, PURPLE, WIDE, new_figure
from reshift.studies.thesis.reductions import ADJUSTER_NAMES, LOSS_NAMES, Comparison

COLOURS = {"bga-brier": BLUE, "bga-log": PURPLE, "ppa": ORANGE}
THIRDS = ("Least", "Middle", "Most")
SELECTIONS = {"all": "all shifts", "prior": "prior shift alone", "non-prior": "non-prior shifts"}
# The share of the lower tail that a row's axis may leave out.
TAIL = 0.02


def violin_grid(points: pd.DataFrame, comparison: Comparison, errors: Sequence[float]) -> Figure:
    figure, rows = new_figure(WIDE, 6.8, 3, sharex=True)
    sides, errors = [comparison.left, comparison.right], sorted(errors)
    for third, axes in zip((2, 1, 0), rows, strict=True):
        band = points[points["third"] == third]
        low, high = _limits(band, sides)
        span = high - low
        _violins(axes, band, sides, errors, (low, high))
        for place, error in enumerate(errors):
            _annotate(axes, place, band.loc[band["error"] == error, sides], (low, high))
        axes.axhline(0, color="black", linewidth=0.7, zorder=0.5)
        extent = f" (shift {band['shift_size'].min():.3f} to {band['shift_size'].max():.3f})" if len(band) else ""
        axes.set_title(f"{THIRDS[third]}{'' if third == 1 else ' shifted'} third{extent}", loc="left")
        axes.set(xlabel="", ylabel="", xlim=(-0.55, len(errors) - 0.45), ylim=(low - 0.1 * span, high + 0.24 * span))
        axes.set_yticks([tick for tick in axes.yaxis.get_major_locator().tick_values(low, high) if low <= tick <= high])
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    rows[-1].set_xticks(range(len(errors)), [f"{error:g}" for error in errors])
    rows[-1].set_xlabel("Error e in the estimated class shares")
    figure.supylabel(
        f"Reduction in {LOSS_NAMES[comparison.loss]}, {SELECTIONS[comparison.selection]}", fontsize="medium"
    )
    handles = [
        *(
            Patch(color=COLOURS[side], label=f"{ADJUSTER_NAMES[side]} ({half})")
            for side, half in zip(sides, ("left", "right"), strict=True)
        ),
        Line2D([], [], color="black", linewidth=1.6, label="mean, also printed above"),
        Line2D([], [], linestyle="none", label="↓ share below the axis"),
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=4, handlelength=1.2, columnspacing=1.4)
    return figure


def _limits(band: pd.DataFrame, sides: list[str]) -> tuple[float, float]:
    """Each row has its own scale. A reduction is 1 at most, so only the lower tail can be long."""
    if band.empty:
        return -0.5, 0.5
    values = band[sides].to_numpy(float)
    low = min(np.quantile(values, TAIL), band.groupby("error")[sides].mean().min(axis=None))
    return min(max(np.floor(low * 10) / 10, -1.0), -0.1), max(values.max(), 0.1)


def _violins(
    axes: Any, band: pd.DataFrame, sides: list[str], errors: Sequence[float], limits: tuple[float, float]
) -> None:
    long = band.melt("error", sides, "adjuster", "reduction")
    # Left in, far outliers would set the bandwidth and flatten all that is visible.
    long = long[long["reduction"].between(*limits)]
    if len(long):
        sns.violinplot(
            long,
            x="error",
            y="reduction",
            hue="adjuster",
            order=errors,
            hue_order=sides,
            palette=COLOURS,
            split=True,
            inner=None,
            cut=0,
            density_norm="width",
            width=0.86,
            gap=0.03,
            linewidth=0.4,
            saturation=1,
            alpha=0.8,
            legend=False,
            ax=axes,
        )


def _annotate(axes: Any, place: int, cell: pd.DataFrame, limits: tuple[float, float]) -> None:
    small = {"fontsize": 6.8, "transform": axes.get_xaxis_transform()}
    if cell.empty:
        axes.text(place, 0.6, "no sets", ha="center", color=GREY, style="italic", **small)
        return
    axes.text(place, 0.995, f"{len(cell):,} set{'s' * (len(cell) > 1)}", ha="center", va="top", color=GREY, **small)
    for side, direction, align in zip(cell, (-1, 1), ("right", "left"), strict=True):
        values, x = cell[side], place + 0.04 * direction
        if limits[0] <= values.mean() <= limits[1]:
            axes.plot(
                [place, place + 0.3 * direction],
                [values.mean()] * 2,
                color="black",
                linewidth=1.6,
                solid_capstyle="butt",
            )
        axes.text(x, 0.92, f"{values.mean():.1%}".replace("-", "−"), ha=align, va="top", **small)
        if below := (values < limits[0]).mean():
            note = f"↓{below:.0%}" if below >= 0.01 else "↓<1%"
            axes.text(x, 0.01, note, ha=align, va="bottom", color=GREY, **small)
