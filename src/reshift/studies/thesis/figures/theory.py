"""Figures 1 to 14, by number."""

from collections.abc import Callable
from functools import partial

from reshift.plots.theme import Drawing
from reshift.studies.thesis.figures.causes import causal_diagram
from reshift.studies.thesis.figures.divergences import CURVES, bregman_geometry, divergence_curve
from reshift.studies.thesis.figures.patterns import PATTERNS, pattern
from reshift.studies.thesis.figures.projections import projection


def theory_figure(number: int, seed: int) -> Drawing:
    drawings: list[Callable[[], Drawing]] = [
        causal_diagram,
        *(partial(pattern, name, seed) for name in PATTERNS),
        bregman_geometry,
        *(partial(divergence_curve, name) for name in CURVES),
        *(partial(projection, method) for method in ("uga", "bga")),
    ]
    return drawings[number - 1]()
