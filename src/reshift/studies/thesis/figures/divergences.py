"""Figures 9 to 12: what a Bregman divergence measures, and three of them as curves."""

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats
from reshift.core.bregman.generators import DIVERGENCES, LOG
from reshift.plots.theme import BLUE, GREY, NARROW, RED, Drawing, new_figure

TRUTH = 0.7
# The title, the predictions at which the axis begins, and the highest value shown.
CURVES = {
    "brier": ("Brier score", 0.0, None),
    "log": ("Kullback-Leibler divergence", 0.0, 3.2),
    "itakura-saito": ("Itakura-Saito distance", 0.2, 3.2),
}


def _binary(positive: Floats) -> Floats:
    return np.array([positive, 1 - positive])


def bregman_geometry() -> Drawing:
    figure, axes = new_figure(NARROW + 0.6, 3)
    x, (a, b) = np.linspace(0.02, 0.98, 200), (0.3, 0.85)
    at_a, at_b = LOG.generator(_binary(np.array([a, b])))
    slopes = LOG.gradient(_binary(np.array([a])))[:, 0]
    gap = LOG.between(_binary(np.array([a])), _binary(np.array([b])))[0]
    curves = {"generator": LOG.generator(_binary(x)), "tangent": at_a + (slopes[0] - slopes[1]) * (x - a)}
    axes.plot(x, curves["generator"], color=BLUE, label="generator φ")
    axes.plot(x, curves["tangent"], color=GREY, linestyle="--", label="tangent at a")
    axes.annotate(
        "", (b, at_b), (b, at_b - gap), arrowprops={"arrowstyle": "<->", "color": RED, "shrinkA": 2, "shrinkB": 3}
    )
    axes.text(b - 0.02, at_b - 0.6 * gap, f"d(a, b) = {gap:.2f}", color=RED, ha="right")
    axes.plot([a, b], [at_a, at_b], "o", color="black", markersize=4)
    axes.set(
        xticks=[0, a, b, 1],
        xticklabels=["0", "a", "b", "1"],
        xlabel="Probability of the positive class",
        ylabel="φ (negative entropy)",
    )
    axes.legend(loc="upper center")
    return Drawing(figure, pd.DataFrame({"probability": x} | curves))


def divergence_curve(name: str) -> Drawing:
    title, start, top = CURVES[name]
    figure, axes = new_figure(NARROW, 2.7)
    # Two of the three are infinite at 0 and 1.
    predictions = np.linspace(start, 1, 400).clip(1e-6, 1 - 1e-6)
    divergences = DIVERGENCES[name].between(_binary(predictions), _binary(np.full(400, TRUTH)))
    axes.plot(predictions, divergences, color=BLUE)
    axes.axvline(TRUTH, color=GREY, linestyle=":", label=f"b₊ = {TRUTH}")
    axes.set(title=title, xlabel="Prediction a₊", ylabel="d(a, b)", xlim=(start, 1), ylim=(0, top))
    axes.legend(loc="upper center", bbox_to_anchor=(0.4, 1))
    return Drawing(figure, pd.DataFrame({"prediction": predictions, "divergence": divergences}))
