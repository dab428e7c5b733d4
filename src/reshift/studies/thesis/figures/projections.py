"""Figures 13 and 14: UGA and BGA as projections, solved for two rows of two classes."""

import numpy as np
import pandas as pd
from matplotlib.patches import Circle, Rectangle

from reshift.core.adjust.adjusters import METHODS, Task
from reshift.core.bregman.generators import BRIER
from reshift.plots.theme import BLUE, GREY, NARROW, RED, Drawing, new_figure

PREDICTIONS = np.array([0.1, 0.85])
SHARE = 0.78
# One possible pair of true posteriors with that mean.
TRUTH = np.array([SHARE + 0.12, SHARE - 0.12])


def projection(method: str) -> Drawing:
    task = Task(np.column_stack([PREDICTIONS, 1 - PREDICTIONS]), np.array([SHARE, 1 - SHARE]))
    unbounded, bounded = (METHODS[name].adjust(task, BRIER)[:, 0] for name in ("uga", "bga"))
    adjusted = bounded if method == "bga" else unbounded
    figure, axes = new_figure(NARROW + 0.4, 4)
    axes.add_patch(Rectangle((0, 0), 1, 1, facecolor="#F0F0F0", edgecolor="#BBBBBB", zorder=0))
    axes.text(0.03, 0.03, "valid probabilities", color=GREY)
    axes.add_patch(
        Circle(tuple(PREDICTIONS), float(np.linalg.norm(adjusted - PREDICTIONS)), fill=False, color=GREY, linestyle=":")
    )
    axes.axline((SHARE, SHARE), slope=-1, color=BLUE, linewidth=1, label=f"Q*: the mean is {SHARE}")
    points = {"p": (PREDICTIONS, (-10, -8)), "q": (TRUTH, (5, 3)), "a*": (unbounded, (5, 4))}
    if method == "bga":
        axes.plot(
            [2 * SHARE - 1, 1],
            [1, 2 * SHARE - 1],
            color=BLUE,
            linewidth=3.5,
            solid_capstyle="butt",
            label="Q°: valid too",
        )
        points["a°"] = bounded, (5, 4)
    axes.plot(*np.array([PREDICTIONS, TRUTH]).T, color=GREY, linewidth=0.8, linestyle="--")
    axes.annotate(
        "", adjusted, PREDICTIONS, arrowprops={"arrowstyle": "-|>", "color": RED, "linewidth": 1.4, "shrinkB": 3}
    )
    for name, (place, offset) in points.items():
        axes.plot(*place, "o", color="black", markersize=4)
        axes.annotate(name, place, offset, textcoords="offset points", fontsize="large")
    axes.set(
        title=f"{method.upper()} under Brier score",
        xlabel="Positive probability of row 1",
        ylabel="Positive probability of row 2",
    )
    axes.set(xlim=(-0.1, 1.3), ylim=(-0.05, 1.4), aspect="equal")
    axes.legend(loc="upper right", borderaxespad=0, handlelength=1.2)
    places = [(name, *place) for name, (place, _) in points.items()]
    return Drawing(figure, pd.DataFrame(places, columns=["point", "row_1", "row_2"]))
