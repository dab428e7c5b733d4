"""Figures 2 to 8: two Gaussian classes under each pattern of shift."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator

from reshift.core.arrays import Booleans, Floats
from reshift.core.seeds import random_stream
from reshift.plots.theme import BLUE, NARROW, ORANGE, Drawing, new_figure

POINTS = 7000
SPREAD = np.sqrt(2)
# The points, and which of them are positive.
Sample = tuple[Floats, Booleans]


def _draw(rng: Generator, share: float = 0.5, points: int = POINTS, centre: tuple[float, float] = (-3, 0)) -> Sample:
    positive = np.arange(points) < round(share * points)
    return np.where(positive[:, None], centre, (3, 0)) + SPREAD * rng.normal(size=(points, 2)), positive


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
    features, positive = PATTERNS[name](random_stream(seed, "pattern", name))
    figure, axes = new_figure(NARROW, 3.6)
    for label, members, colour in (("negative", ~positive, ORANGE), ("positive", positive, BLUE)):
        axes.scatter(
            *features[members].T,
            s=3,
            color=colour,
            alpha=0.5,
            linewidth=0,
            rasterized=True,
            label=f"{label}, {members.mean():.0%}",
        )
    axes.set(
        title=name,
        xlabel="x₁",
        ylabel="x₂",
        xlim=(-10, 10),
        ylim=(-9, 11),
        xticks=range(-9, 10, 3),
        yticks=range(-9, 10, 3),
        aspect="equal",
    )
    axes.legend(loc="upper right", markerscale=3.5, handletextpad=0, borderaxespad=0)
    return Drawing(figure, pd.DataFrame(features.round(4), columns=["x1", "x2"]).assign(positive=positive))
