"""Figure 1: how the context shifts hidden and observed variables."""

from typing import Any

import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch

from reshift.plots.theme import BLUE, NARROW, RED, Drawing, new_figure

NODES = {"Xᴴ": (-1.5, 1), "Yᴴ": (1.5, 1), "C": (0, 0), "X": (-1.5, -1), "Y": (1.5, -1)}
ARROWS: dict[str, tuple[str, Any, list[tuple[str, str]]]] = {
    "influence": ("black", "-", [("Xᴴ", "X"), ("Yᴴ", "Y")]),
    "shift of hidden variables": (RED, ":", [("C", "Xᴴ"), ("C", "Yᴴ")]),
    "shift of observed variables": (BLUE, "--", [("C", "X"), ("C", "Y")]),
}


def causal_diagram() -> Drawing:
    figure, axes = new_figure(NARROW, 3.3)
    for name, place in NODES.items():
        axes.add_patch(Circle(place, 0.3, facecolor="#E4E4E4" if name in "XY" else "white", edgecolor="black"))
        axes.text(*place, name, ha="center", va="center", fontsize="large")
    axes.add_patch(
        FancyArrowPatch(
            NODES["Xᴴ"], NODES["Yᴴ"], arrowstyle="<|-|>", mutation_scale=12, shrinkA=20, shrinkB=20, color="black"
        )
    )
    for colour, style, pairs in ARROWS.values():
        for start, end in pairs:
            ends: dict[str, Any] = {
                "posA": NODES[start],
                "posB": NODES[end],
                "color": colour,
                "mutation_scale": 12,
                "shrinkA": 20,
            }
            axes.add_patch(FancyArrowPatch(**ends, arrowstyle="-", shrinkB=25, linestyle=style, linewidth=1.3))
            # The head is drawn alone, since a dotted outline would break it up.
            axes.add_patch(FancyArrowPatch(**ends, arrowstyle="-|>", shrinkB=19, linewidth=0))
    axes.text(0, -0.5, "context", ha="center", va="center")
    axes.text(-1.5, -1.5, "features", ha="center", va="center")
    axes.text(1.5, -1.5, "label", ha="center", va="center")
    axes.set(xlim=(-2, 2), ylim=(-1.7, 1.4), aspect="equal")
    axes.set_axis_off()
    handles = [Line2D([], [], color=colour, linestyle=style, label=name) for name, (colour, style, _) in ARROWS.items()]
    figure.legend(handles=handles, loc="outside lower center")
    arrows = [(start, end, kind) for kind, (*_, pairs) in ARROWS.items() for start, end in pairs]
    arrows += [("Xᴴ", "Yᴴ", "influence"), ("Yᴴ", "Xᴴ", "influence")]
    return Drawing(figure, pd.DataFrame(arrows, columns=["from", "to", "kind"]))
