"""Figures 15 and 16: the unadjusted loss of the sets that are kept."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from reshift.figures.theme import BLUE, NARROW, new_figure, say_empty
from reshift.studies.thesis.reductions import LOSS_NAMES


def loss_histogram(paired: pd.DataFrame, loss: str) -> Figure:
    figure, axes = new_figure(NARROW + 0.6, 2.8)
    sets = paired.drop_duplicates("set")
    if sets.empty:
        say_empty(axes)
    else:
        sns.histplot(x=sets["before"].to_numpy(), bins=30, color=BLUE, edgecolor="white", ax=axes)
        folds = len(sets.drop_duplicates(["dataset", "model", "fold"]))
        axes.set_title(f"{len(sets):,} sets from {folds:,} folds of {sets['dataset'].nunique():,} datasets")
    axes.set(xlabel=f"Unadjusted {LOSS_NAMES[loss]}", ylabel="Sets", xlim=(0, None))
    return figure
