"""The label-shift study's comparisons: errors of the weights, changes in accuracy, and ranks."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from reshift.figures.theme import BLUE, GREEN, ORANGE, PURPLE, RED, SKY, WIDE, new_figure, plain_log_ticks, say_empty
from reshift.studies.label_shift.names import cell_name, method_name

COLOURS = ("#BBBBBB", SKY, GREEN, BLUE, ORANGE, PURPLE, RED)
METRICS = {"mse": "Mean squared error of the weights", "accuracy_change": "Change in accuracy (points)"}
CELL = ["shift", "parameter", "n"]


def trial_boxes(trials: pd.DataFrame, summary: pd.DataFrame, metric: str) -> Figure:
    """One panel for each headline cell."""
    cells = summary.loc[summary["headline"], CELL].drop_duplicates()
    figure, panels = new_figure(WIDE, 0.5 + 2.7 * len(cells), len(cells), squeeze=False)
    calibrations = trials["calibration"].unique().tolist()
    palette = {name: COLOURS[place % len(COLOURS)] for place, name in enumerate(calibrations)}
    for axes, cell in zip(panels[:, 0], cells.itertuples(index=False), strict=True):
        rows = trials[(trials[CELL] == tuple(cell)).all(axis=1)]
        values = rows[metric] * (1 if metric == "mse" else 100)
        if values.notna().any():
            sns.boxplot(
                x=rows["estimator"].map(method_name),
                y=values,
                hue=rows["calibration"],
                palette=palette,
                whis=(5, 95),
                showfliers=False,
                saturation=1,
                linewidth=0.6,
                linecolor="black",
                gap=0.15,
                legend=False,
                ax=axes,
            )
        else:
            say_empty(axes, "no method could be used")
        if metric == "mse":
            axes.set_yscale("log")
            plain_log_ticks(axes.yaxis)
        else:
            axes.axhline(0, color="black", linewidth=0.7, zorder=0)
        axes.set(xlabel="", ylabel=METRICS[metric])
        axes.set_title(f"{rows['dataset'].iloc[0]}: {cell_name(*cell)}; {rows['trial'].nunique()} trials", loc="left")
    handles = [Patch(facecolor=colour, edgecolor="black", label=method_name(name)) for name, colour in palette.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles), title="Calibration, left to right")
    return figure


def rank_table(summary: pd.DataFrame) -> Figure:
    summary = summary.iloc[pd.factorize(summary["estimator"])[0].argsort(kind="stable")]
    methods = summary["estimator"].map(method_name) + ", " + summary["calibration"].map(method_name)
    cells = [cell_name(*cell) for cell in summary[CELL].itertuples(index=False)]
    laid_out = summary.assign(method=methods, cell=cells).set_index(["method", "cell"])
    ranks, tied = (
        laid_out[column].unstack().reindex(index=methods.unique(), columns=pd.unique(np.array(cells)))
        for column in ("mse_rank", "mse_tied")
    )
    figure, axes = new_figure(WIDE, 2.4 + 0.17 * len(ranks))
    sns.heatmap(
        ranks,
        annot=ranks.map("{:g}".format) + np.where(tied, "*", ""),
        fmt="",
        annot_kws={"fontsize": 6},
        cmap="Blues_r",
        vmin=1,
        vmax=max(len(ranks), 2),
        linewidths=0.4,
        xticklabels=True,
        yticklabels=True,
        cbar_kws={"label": "Median rank (1 is best)", "shrink": 0.4},
        ax=axes,
    )
    axes.set(xlabel="", ylabel="")
    axes.tick_params(labelsize=7, length=0)
    axes.set_xticklabels(ranks.columns, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_title(
        f"{summary['dataset'].iloc[0]}: ranks by error of the weights; * ties with the best (Wilcoxon, 0.01)",
        loc="left",
    )
    return figure
