"""Roots of many rising functions of one number each, side by side."""

from collections.abc import Callable

import numpy as np

from reshift.core.arrays import Floats

MAX_ROUNDS = 200


def rising_roots(
    evaluate: Callable[[Floats], tuple[Floats, Floats]],
    slopes: Callable[[Floats], Floats],
    start: Floats,
    bracket: tuple[Floats, Floats],
    accuracy: Floats | float,
) -> tuple[Floats, Floats]:
    """Newton's steps, with bisection where one leaves the bracket.

    `evaluate` gives the values at some points, and the terms that they and their `slopes` are made of.
    The result is the roots, and the terms there.
    """
    points, (low, high) = start, bracket
    for _ in range(MAX_ROUNDS):
        values, terms = evaluate(points)
        unsolved = np.abs(values) > accuracy
        if not unsolved.any():
            break
        low, high = np.where(values < 0, points, low), np.where(values > 0, points, high)
        newton = points - values / slopes(terms)
        moved = np.where((low < newton) & (newton < high), newton, (low + high) / 2)
        if not (unsolved & (moved != points)).any():
            break
        points = np.where(unsolved, moved, points)
    return points, terms
