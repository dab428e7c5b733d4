"""The thesis's two Gaussian classes under each pattern of shift. Each pattern gives points and who is positive."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from reshift.core.arrays import Booleans, Floats

POINTS = 7000
SPREAD = np.sqrt(2)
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
