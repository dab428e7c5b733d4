"""Figures 2 to 8: two Gaussian classes under each pattern of shift."""

import pandas as pd

from reshift.core.seeds import random_stream
from reshift.plots.theme import BLUE, NARROW, ORANGE, Drawing, new_figure
from reshift.studies.thesis.patterns import PATTERNS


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
