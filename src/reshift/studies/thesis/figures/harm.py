"""How often BGA harms, against the error in the given shares over the model's own miss."""

import numpy as np
import pandas as pd

from reshift.plots import theme
from reshift.plots.theme import Drawing, is_cramped, legend_above, new_figure, percent_ticks
from reshift.studies.thesis.breakdown import EDGES

STYLES = (theme.BLUE, "o"), (theme.ORANGE, "s"), (theme.GREEN, "^"), (theme.PURPLE, "D"), (theme.RED, "v")
# A share of fewer points than this says too little to draw.
FEWEST_POINTS = 20


def harm_against_ratio(sources: dict[str, pd.DataFrame]) -> Drawing:
    """From each source's rows of `harm_by_miss`, by its name. Below, how its cases are spread over the same bands."""
    figure, (harm, spread) = new_figure(5.6, 4.4, 2, sharex=True, height_ratios=[3, 1])
    width, handles, numbers = 0.7 / len(sources), [], []
    for place, ((name, rows), (colour, marker)) in enumerate(zip(sources.items(), STYLES, strict=False)):
        bands = rows[rows["band"] == "band"].assign(source=name)
        bands["x"] = np.searchsorted(EDGES, bands["above"]) + 0.15 + (place + 0.5) * width
        spread.bar(bands["x"], bands["points"] / bands["points"].sum(), width, color=colour)
        shown = bands[bands["points"] >= FEWEST_POINTS]
        harm.vlines(shown["x"], shown["low"], shown["high"], color=colour, linewidth=0.8)
        # No line joins the two sides: the step is at 1, not spread over the bands beside it.
        for side in (shown[shown["up_to"] <= 1], shown[shown["up_to"] > 1]):
            (drawn,) = harm.plot(side["x"], side["estimate"], color=colour, marker=marker, markersize=3.5, label=name)
        handles.append(drawn)
        numbers.append(bands.drop(columns=["band", "x"]))

    line = EDGES.index(1)
    for axes in (harm, spread):
        axes.axvline(line, color="black", linewidth=0.8, linestyle="--")
    note = {"color": theme.GREY, "fontsize": "small"}
    harm.text(
        line - 0.15, 0.99, "The given shares\nare nearer the truth\nthan the model was", ha="right", va="top", **note
    )
    harm.text(line + 0.15, 0.01, "They are further\nfrom it", va="bottom", **note)
    harm.set(ylabel="Cases in which BGA\nraises Brier score", ylim=(-0.03, 1.03))
    spread.set_ylabel("Share of\nthe cases")
    gap = "\n" if is_cramped() else " "
    spread.set_xlabel(
        f"Error of the given shares ÷{gap}miss of the model's mean prediction\n(in bands of unequal width)"
    )
    spread.set_xticks(range(len(EDGES)), [f"{edge:g}".replace("inf", "∞") for edge in EDGES])
    spread.tick_params(axis="x", labelrotation=90 * is_cramped())
    spread.set_xlim(0, len(EDGES) - 1)
    percent_ticks(harm.yaxis, 6)
    percent_ticks(spread.yaxis, 3)
    figure.align_ylabels()
    legend_above(figure, handles, handlelength=1.4)
    return Drawing(figure, pd.concat(numbers))
