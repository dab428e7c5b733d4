"""Every claim's effect under every combination of choices."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from reshift.pipeline.verdicts import FAILS, HOLDS, INCONCLUSIVE, WITHHELD
from reshift.plots.theme import BLUE, RED, WIDE, Drawing, is_cramped, legend_above, new_figure, say_empty
from reshift.studies.thesis.choices import CHOICES, MAIN_READING
from reshift.studies.thesis.claims import PARTS

# Each verdict has its own height in a row too, which tells them apart in grey print.
MARKS = {HOLDS: (BLUE, -0.24), INCONCLUSIVE: ("#999999", 0.0), FAILS: (RED, 0.24)}
THRESHOLD: dict[str, Any] = {"color": "black", "linewidth": 0.8, "linestyle": "--"}
CONFIGURED: dict[str, Any] = {"color": "black", "marker": "D", "markersize": 3, "linewidth": 1}


def effects_by_choice(judged: pd.DataFrame) -> Drawing:
    """A panel for each part, and a row for each value of each choice, with a tick for each combination that has it."""
    levels = [
        (choice, value, label)
        for choice in CHOICES
        for value, label in CHOICES[choice].values.items()
        if judged[choice].nunique() > 1 and (judged[choice] == value).any()
    ]
    columns = 2 if is_cramped() else 7
    rows = -(-len(PARTS) // columns)
    figure, panels = new_figure(WIDE, 0.5 + 3.1 * rows, rows, columns)
    for axes, (name, part) in zip(panels.flat, PARTS.items(), strict=False):
        _, side, threshold = part.test
        _panel(axes, judged[judged["claim"] == name], levels)
        axes.axvline(threshold, **THRESHOLD)
        _two_ticks(axes)
        axes.set_title(f"{name} {side} " + f"{threshold:g}".replace("-", "−"), fontsize="small", fontweight="bold")
    for axes in panels.flat[len(PARTS) :]:
        axes.set_axis_off()
    labels = ["as configured", *(label for *_, label in levels)]
    # Shared axes would give every panel its own hidden ticks, which take most of the time to draw.
    for axes in panels.flat:
        axes.set(yticks=[], ylim=(len(labels) - 0.5, -0.7))
    for axes in panels[:, 0]:
        axes.set_yticks(range(len(labels)), labels)
    figure.supxlabel("Effect, by the part's own test", fontsize="medium")
    handles = [
        *(
            Line2D([], [], color=colour, marker="|", mew=2, ls="none", label=name)
            for name, (colour, _) in MARKS.items()
            if WITHHELD not in judged["verdict"].unique()
        ),
        Line2D([], [], label="threshold", **THRESHOLD),
        Line2D([], [], label="95% interval", **CONFIGURED),
    ]
    legend_above(figure, handles)
    return Drawing(figure, judged[["claim", *CHOICES, "left_out", "estimate", "low", "high", "verdict"]])


def _two_ticks(axes: Any) -> None:
    """More would run into each other."""
    low, high = axes.get_xlim()
    inside = [tick for tick in MaxNLocator(3, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= tick <= high]
    ends = [inside[0], inside[-1]]
    axes.set_xticks(ends, [f"{tick:zg}".replace("-", "−") for tick in np.round(ends, 9)])


def _panel(axes: Any, own: pd.DataFrame, levels: list[tuple[str, str, str]]) -> None:
    if own["estimate"].isna().all():
        say_empty(axes, "not\ntested")
    main = own[own["reading"] == MAIN_READING].iloc[0]
    axes.plot([main["low"], main["estimate"], main["high"]], [0, 0, 0], markevery=[1], **CONFIGURED)
    rows, places = np.nonzero([own[choice].to_numpy() == value for choice, value, _ in levels])
    ticks = own[["estimate", "verdict"]].iloc[places].assign(row=rows + 1)
    for verdict, (colour, offset) in ({WITHHELD: MARKS[INCONCLUSIVE]} | MARKS).items():
        shown = ticks[ticks["verdict"] == verdict].drop_duplicates(["estimate", "row"])
        axes.plot(shown["estimate"], shown["row"] + offset, "|", color=colour, markersize=3.4, mew=0.7, alpha=0.8)
    choices = list(dict.fromkeys(choice for choice, *_ in levels))
    bands = [(row - 0.5, row + 0.5) for row, (choice, *_) in enumerate(levels, 1) if choices.index(choice) % 2 == 0]
    corners = [[(0, low), (1, low), (1, high), (0, high)] for low, high in bands]
    shading = PolyCollection(corners, color="#F1F1F1", linewidth=0, zorder=0, transform=axes.get_yaxis_transform())
    axes.add_collection(shading, autolim=False)
    axes.tick_params(axis="x", labelsize="x-small")
    axes.tick_params(axis="y", length=0)
