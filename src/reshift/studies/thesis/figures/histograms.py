"""Figures 15 and 16: the unadjusted loss of the sets that were kept."""

import numpy as np
import pandas as pd

from reshift.plots.theme import BLUE, NARROW, Drawing, new_figure, say_empty
from reshift.studies.thesis.columns import LOSS_NAMES
from reshift.studies.thesis.sets import KEPT, TOO_POOR

BINS = 24


def loss_histogram(sets: pd.DataFrame, loss: str, limits: tuple[float, float]) -> Drawing:
    """Of the sets that came as far as the filter on the loss."""
    figure, axes = new_figure(NARROW, 3)
    status = sets[f"{loss}_status"]
    kept = sets[status == KEPT]
    counts, edges = np.histogram(kept[f"{loss}_before"].to_numpy(float), BINS, limits)
    axes.bar(edges[:-1], counts, np.diff(edges), align="edge", color=BLUE, edgecolor="white", linewidth=0.4)
    if kept.empty:
        say_empty(axes)
    folds = len(kept.drop_duplicates(["dataset", "model", "fold"]))
    axes.set_title(
        f"Kept: {len(kept):,} sets of {folds:,} folds, {kept['dataset'].nunique():,} datasets\n"
        f"Dropped as too poor (over {limits[1]:g}): {(status == TOO_POOR).sum():,}",
        fontsize="small",
    )
    axes.set(xlabel=f"Unadjusted {LOSS_NAMES[loss]}", ylabel="Sets", xlim=(0, limits[1]))
    return Drawing(figure, pd.DataFrame({"from": edges[:-1], "to": edges[1:], "kept": counts}))
