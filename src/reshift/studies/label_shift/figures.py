"""The label-shift study's comparisons: errors of the weights, changes in accuracy, and ranks."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.patches import Patch

from reshift.plots import theme
from reshift.plots.theme import WIDE, Drawing, legend_above, new_figure, plain_log_ticks, say_empty
from reshift.studies.label_shift.names import cell_name, method_name

COLOURS = ("#BBBBBB", theme.SKY, theme.GREEN, theme.BLUE, theme.ORANGE, theme.PURPLE, theme.RED)
METRICS = {"mse": "Mean squared error of the weights", "accuracy_change": "Change in accuracy (points)"}
CELL = ["shift", "parameter", "n"]


def label_shift_figure(kind: str, trials: pd.DataFrame, summary: pd.DataFrame) -> Drawing:
    if kind == "ranks":
        return rank_table(summary)
    return trial_boxes(trials, summary, "mse" if kind == "error" else "accuracy_change")


def trial_boxes(trials: pd.DataFrame, summary: pd.DataFrame, metric: str) -> Drawing:
    """One panel for each headline cell."""
    cells = summary.loc[summary["headline"], CELL].drop_duplicates()
    shown = trials.merge(cells)
    figure, panels = new_figure(WIDE, 0.5 + 2.7 * len(cells), len(cells), squeeze=False)
    calibrations = trials["calibration"].unique().tolist()
    drawn = set(shown.dropna(subset=metric)["calibration"])
    palette = {name: COLOURS[place % len(COLOURS)] for place, name in enumerate(calibrations) if name in drawn}
    for axes, (cell, rows) in zip(panels[:, 0], shown.groupby(CELL, sort=False), strict=True):
        values = rows[metric] * (1 if metric == "mse" else 100)
        if values.notna().any():
            sns.boxplot(
                x=rows["estimator"].map(method_name),
                y=values,
                hue=rows["calibration"],
                hue_order=list(palette),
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
    if handles:
        legend_above(figure, handles, len(handles), title="Calibration, left to right")
    boxes = shown.groupby([*CELL, "estimator", "calibration"], sort=False)[metric]
    return Drawing(figure, boxes.describe(percentiles=[0.05, 0.25, 0.5, 0.75, 0.95]).reset_index())


def rank_table(summary: pd.DataFrame) -> Drawing:
    summary = summary.iloc[pd.factorize(summary["estimator"])[0].argsort(kind="stable")]
    methods = summary["estimator"].map(method_name) + ", " + summary["calibration"].map(method_name)
    cells = [cell_name(*cell) for cell in summary[CELL].itertuples(index=False)]
    laid_out = summary.assign(method=methods, cell=cells).set_index(["method", "cell"])
    ranks, tied = (
        laid_out[column].unstack().reindex(index=methods.unique(), columns=pd.unique(np.array(cells)))
        for column in ("mse_rank", "mse_tied")
    )
    figure, axes = new_figure(WIDE, 2.6 + 0.15 * len(ranks))
    sns.heatmap(
        ranks,
        cmap="Blues_r",
        vmin=1,
        vmax=max(len(ranks), 2),
        linewidths=0.4,
        xticklabels=True,
        yticklabels=True,
        cbar_kws={"label": "Median rank (1 is best)", "shrink": 0.4},
        ax=axes,
    )
    rows, columns = np.nonzero(tied.to_numpy(bool))
    axes.plot(columns + 0.5, rows + 0.5, "o", color="white", markeredgecolor="black", markersize=4.5, mew=0.6)
    for boundary in np.flatnonzero(np.diff(pd.factorize(ranks.index.str.split(",").str[0])[0])):
        axes.axhline(boundary + 1, color="white", linewidth=3)
    axes.set(xlabel="", ylabel="")
    axes.tick_params(length=0)
    axes.set_xticklabels(ranks.columns, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_title(
        f"{summary['dataset'].iloc[0]}: ranks by error of the weights\n○ ties with the best (Wilcoxon, 0.01)",
        loc="left",
    )
    return Drawing(figure, summary[[*CELL, "estimator", "calibration", "mse", "mse_rank", "mse_tied"]])
