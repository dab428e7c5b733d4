"""Figures 1 to 14, which illustrate the thesis's theory and need no data."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, FancyArrowPatch, Rectangle
from numpy.random import Generator

from reshift.core.adjust.adjusters import METHODS, Task
from reshift.core.arrays import Booleans, Floats
from reshift.core.bregman.generators import BRIER, DIVERGENCES, LOG
from reshift.core.seeds import random_stream
from reshift.plots.theme import BLUE, GREY, NARROW, ORANGE, RED, Drawing, new_figure

POINTS = 7000
# The points, and which of them are positive.
Sample = tuple[Floats, Booleans]


def theory_figures(seed: int) -> dict[str, Callable[[], Drawing]]:
    """By the name of their files."""
    drawings: list[Callable[[], Drawing]] = [
        causal_diagram,
        *(partial(pattern, name, seed) for name in PATTERNS),
        bregman_geometry,
        partial(divergence_curve, "brier", "Brier score", 0.0, None),
        partial(divergence_curve, "log", "Kullback-Leibler divergence", 0.0, 3.2),
        partial(divergence_curve, "itakura-saito", "Itakura-Saito distance", 0.2, 3.2),
        partial(projection, "uga"),
        partial(projection, "bga"),
    ]
    return {f"figure_{number:02d}": draw for number, draw in enumerate(drawings, 1)}


def causal_diagram() -> Drawing:
    """Figure 1: how the context shifts hidden and observed variables."""
    figure, axes = new_figure(NARROW, 3.3)
    nodes = {"Xᴴ": (-1.5, 1), "Yᴴ": (1.5, 1), "C": (0, 0), "X": (-1.5, -1), "Y": (1.5, -1)}
    for name, place in nodes.items():
        axes.add_patch(Circle(place, 0.3, facecolor="#E4E4E4" if name in "XY" else "white", edgecolor="black"))
        axes.text(*place, name, ha="center", va="center", fontsize="large")

    def arrow(start: str, end: str, **style: Any) -> None:
        axes.add_patch(FancyArrowPatch(nodes[start], nodes[end], mutation_scale=12, shrinkA=20, **style))

    arrow("Xᴴ", "Yᴴ", arrowstyle="<|-|>", shrinkB=20, color="black")
    arrows, handles = [], []
    dashes: Any
    for kind, colour, dashes, pairs in (
        ("influence", "black", "-", [("Xᴴ", "X"), ("Yᴴ", "Y")]),
        ("shift of hidden variables", RED, ":", [("C", "Xᴴ"), ("C", "Yᴴ")]),
        ("shift of observed variables", BLUE, "--", [("C", "X"), ("C", "Y")]),
    ):
        handles.append(Line2D([], [], color=colour, linestyle=dashes, label=kind))
        for start, end in pairs:
            arrow(start, end, arrowstyle="-", shrinkB=25, color=colour, linestyle=dashes, linewidth=1.3)
            # The head is drawn alone, since a dotted outline would break it up.
            arrow(start, end, arrowstyle="-|>", shrinkB=19, color=colour, linewidth=0)
            arrows.append((start, end, kind))
    for name, role in {"C": "context", "X": "features", "Y": "label"}.items():
        axes.text(nodes[name][0], nodes[name][1] - 0.5, role, ha="center", va="center")
    axes.set(xlim=(-2, 2), ylim=(-1.7, 1.4), aspect="equal")
    axes.set_axis_off()
    figure.legend(handles=handles, loc="outside lower center")
    arrows += [("Xᴴ", "Yᴴ", "influence"), ("Yᴴ", "Xᴴ", "influence")]
    return Drawing(figure, pd.DataFrame(arrows, columns=["from", "to", "kind"]))


def _draw(rng: Generator, share: float = 0.5, points: int = POINTS, centre: tuple[float, float] = (-3, 0)) -> Sample:
    positive = np.arange(points) < round(share * points)
    return np.where(positive[:, None], centre, (3, 0)) + np.sqrt(2) * rng.normal(size=(points, 2)), positive


def _selected_by_features(rng: Generator) -> Sample:
    """Points left of 3 are thinned, the more the further left, at the rate that leaves 15% positives."""
    features, positive = _draw(rng, points=20 * POINTS)
    distance = np.maximum(3 - features[:, 0], 0)
    rates = np.linspace(0, 1, 201)
    shares = np.array([np.average(positive, weights=np.exp(-rate * distance)) for rate in rates])
    chance = np.exp(-rates[np.abs(shares - 0.15).argmin()] * distance)
    kept = rng.choice(len(chance), POINTS, replace=False, p=chance / chance.sum())
    return features[kept], positive[kept]


def _new_region(rng: Generator) -> Sample:
    """A fifth of the points lie where none were seen. The old posterior makes them positive."""
    features, positive = _draw(rng, points=POINTS * 4 // 5)
    unseen = rng.normal((-5, 7), 1, (POINTS // 5, 2))
    return np.vstack([features, unseen]), np.append(positive, rng.logistic(size=len(unseen)) < -3 * unseen[:, 0])


def _new_posterior(rng: Generator) -> Sample:
    features, _ = _draw(rng)
    scores = 3 * (features[:, 1] - features[:, 0]) + rng.logistic(size=POINTS)
    return features, scores > np.quantile(scores, 0.85)


PATTERNS: dict[str, Callable[[Generator], Sample]] = {
    "Original distribution": _draw,
    "Prior shift": lambda rng: _draw(rng, share=0.15),
    "Covariate shift by selection": _selected_by_features,
    "Covariate shift to a new region": _new_region,
    "Concept shift of P(Y | X)": _new_posterior,
    "Concept shift of P(X | Y)": lambda rng: _draw(rng, centre=(0, 4.5)),
    "Other shift": lambda rng: _draw(rng, share=0.15, centre=(-1, -3)),
}


def pattern(name: str, seed: int) -> Drawing:
    """Figures 2 to 8: two Gaussian classes under each pattern of shift."""
    features, positive = PATTERNS[name](random_stream(seed, "pattern", name))
    figure, axes = new_figure(NARROW, 3.6)
    for side, members, colour in (("negative", ~positive, ORANGE), ("positive", positive, BLUE)):
        label = f"{side}, {members.mean():.0%}"
        axes.scatter(*features[members].T, s=3, color=colour, alpha=0.5, linewidth=0, rasterized=True, label=label)
    axes.set(title=name, xlabel="x₁", ylabel="x₂", aspect="equal")
    axes.set(xlim=(-10, 10), ylim=(-9, 11), xticks=range(-9, 10, 3), yticks=range(-9, 10, 3))
    axes.legend(loc="upper right", markerscale=3.5, handletextpad=0, borderaxespad=0)
    return Drawing(figure, pd.DataFrame(features.round(4), columns=["x1", "x2"]).assign(positive=positive))


def _binary(*positive: float) -> Floats:
    """Class-major rows of two classes."""
    return np.array([positive, np.subtract(1, positive)])


def bregman_geometry() -> Drawing:
    """Figure 9: what a Bregman divergence measures."""
    figure, axes = new_figure(NARROW + 0.6, 3)
    x, a, b = np.linspace(0.02, 0.98, 200), 0.3, 0.85
    at_a, at_b = LOG.generator(_binary(a, b))
    slopes, gap = LOG.gradient(_binary(a))[:, 0], LOG.between(_binary(a), _binary(b))[0]
    curves = {"generator": LOG.generator(_binary(*x)), "tangent": at_a + (slopes[0] - slopes[1]) * (x - a)}
    axes.plot(x, curves["generator"], color=BLUE, label="generator φ")
    axes.plot(x, curves["tangent"], color=GREY, linestyle="--", label="tangent at a")
    arrow = {"arrowstyle": "<->", "color": RED, "shrinkA": 2, "shrinkB": 3}
    axes.annotate("", (b, at_b), (b, at_b - gap), arrowprops=arrow)
    axes.text(b - 0.02, at_b - 0.6 * gap, f"d(a, b) = {gap:.2f}", color=RED, ha="right")
    axes.plot([a, b], [at_a, at_b], "o", color="black", markersize=4)
    axes.set_xticks([0, a, b, 1], ["0", "a", "b", "1"])
    axes.set(xlabel="Probability of the positive class", ylabel="φ (negative entropy)")
    axes.legend(loc="upper center")
    return Drawing(figure, pd.DataFrame({"probability": x} | curves))


def divergence_curve(name: str, title: str, start: float, top: float | None) -> Drawing:
    """Figures 10 to 12. The axis of predictions begins at `start`, and `top` is the highest value shown."""
    figure, axes = new_figure(NARROW, 2.7)
    # Two of the three are infinite at 0 and 1.
    predictions, truth = np.linspace(start, 1, 400).clip(1e-6, 1 - 1e-6), 0.7
    divergences = DIVERGENCES[name].between(_binary(*predictions), _binary(*[truth] * 400))
    axes.plot(predictions, divergences, color=BLUE)
    axes.axvline(truth, color=GREY, linestyle=":", label=f"b₊ = {truth}")
    axes.set(title=title, xlabel="Prediction a₊", ylabel="d(a, b)", xlim=(start, 1), ylim=(0, top))
    axes.legend(loc="upper center", bbox_to_anchor=(0.4, 1))
    return Drawing(figure, pd.DataFrame({"prediction": predictions, "divergence": divergences}))


def projection(method: str) -> Drawing:
    """Figures 13 and 14: UGA and BGA as projections, solved for two rows of two classes."""
    predictions, share = (0.1, 0.85), 0.78
    # One possible pair of true posteriors with that mean.
    truth = share + 0.12, share - 0.12
    task = Task(_binary(*predictions).T, np.array([share, 1 - share]))
    solved = {name: METHODS[name].adjust(task, BRIER)[:, 0] for name in ("uga", "bga")}
    figure, axes = new_figure(NARROW + 0.4, 4)
    axes.add_patch(Rectangle((0, 0), 1, 1, facecolor="#F0F0F0", edgecolor="#BBBBBB", zorder=0))
    axes.text(0.03, 0.03, "valid probabilities", color=GREY)
    radius = float(np.linalg.norm(solved[method] - predictions))
    axes.add_patch(Circle(predictions, radius, fill=False, color=GREY, linestyle=":"))
    axes.axline((share, share), slope=-1, color=BLUE, linewidth=1, label=f"Q*: the mean is {share}")
    points: dict[str, Any] = {"p": (predictions, (-10, -8)), "q": (truth, (5, 3)), "a*": (solved["uga"], (5, 4))}
    if method == "bga":
        ends = [2 * share - 1, 1]
        axes.plot(ends, ends[::-1], color=BLUE, linewidth=3.5, solid_capstyle="butt", label="Q°: valid too")
        points["a°"] = solved["bga"], (5, 4)
    axes.plot(*np.array([predictions, truth]).T, color=GREY, linewidth=0.8, linestyle="--")
    arrow = {"arrowstyle": "-|>", "color": RED, "linewidth": 1.4, "shrinkB": 3}
    axes.annotate("", solved[method], predictions, arrowprops=arrow)
    for name, (place, offset) in points.items():
        axes.plot(*place, "o", color="black", markersize=4)
        axes.annotate(name, place, offset, textcoords="offset points", fontsize="large")
    axes.set(xlabel="Positive probability of row 1", ylabel="Positive probability of row 2")
    axes.set(title=f"{method.upper()} under Brier score", xlim=(-0.1, 1.3), ylim=(-0.05, 1.4), aspect="equal")
    axes.legend(loc="upper right", borderaxespad=0, handlelength=1.2)
    places = [(name, *place) for name, (place, _) in points.items()]
    return Drawing(figure, pd.DataFrame(places, columns=["point", "row_1", "row_2"]))
