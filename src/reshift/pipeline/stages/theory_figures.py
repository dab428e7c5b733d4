"""Draw figures 1 to 14."""

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from reshift.figures.causes import causal_diagram
from reshift.figures.divergences import bregman_geometry, divergence_curve
from reshift.figures.patterns import pattern
from reshift.figures.projections import projection
from reshift.figures.theme import save
from reshift.pipeline.job import Job
from reshift.studies.thesis.patterns import PATTERNS


def run(job: Job) -> None:
    drawings: list[Callable[[], Figure]] = [
        causal_diagram,
        *(partial(pattern, name, job.settings.seed) for name in PATTERNS),
        bregman_geometry,
        *(partial(divergence_curve, name) for name in ("brier", "log", "itakura-saito")),
        *(partial(projection, method) for method in ("uga", "bga")),
    ]
    for number, draw in enumerate(drawings, 1):
        save(draw(), job.outputs("figures"), f"figure_{number:02d}")
