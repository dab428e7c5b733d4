"""What tracking did: the gain in each period, the history of the correction, and reliability before and after."""

import io
import textwrap
from collections.abc import Sequence
from functools import partial
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from reshift.core.calibrate.backtest import Backtest, Gain
from reshift.core.evaluate.losses import HARM, LOSS_NAMES
from reshift.core.evaluate.quality import Reliability
from reshift.plots.shares import CLASS_STYLES, COLOURS, draw_reliability
from reshift.plots.theme import BLUE, GREY, RED, SKY, WIDE, is_cramped, new_figure, percent_ticks, say_empty

MAX_CLASSES = 4
# With more periods, marks would hide the lines.
MARKED_PERIODS = 60
NOTHING_SCORED = "no period could be scored"


# The look must not leak into the user's own figures.
@mpl.rc_context()
def history_plot(backtest: Backtest, gain: Gain | None, answer: Sequence[str]) -> Figure:
    """Everything in one figure, under the answer in words."""
    figure, panels = new_figure(WIDE, 10.2, 5, height_ratios=[1.7, 1.3, 1, 0.8, 2.5])
    draw_gains(panels[0], backtest, gain)
    draw_correction(panels[1:4], backtest)
    draw_scored_reliability(panels[4], backtest)
    lines = [textwrap.fill(line, 95, max_lines=2, placeholder=" …") for line in answer]
    figure.suptitle("\n".join(lines), x=0.01, ha="left", fontsize="medium", fontweight="bold")
    figure.align_ylabels(panels[:4])
    return for_notebooks(figure)


def for_notebooks(figure: Figure) -> Figure:
    """A notebook then shows it, even if pyplot was never loaded."""
    vars(figure)["_repr_png_"] = partial(as_png, figure, 100)
    return figure


def as_png(figure: Figure, dpi: int) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=dpi)
    return stream.getvalue()


def draw_gains(axes: Any, backtest: Backtest, overall: Gain | None) -> None:
    table = backtest.table
    axes.set_ylabel(f"Fall in {LOSS_NAMES[backtest.loss]}")
    _over_periods(axes, backtest)
    percent_ticks(axes.yaxis, 5)
    if overall is None:
        say_empty(axes, NOTHING_SCORED)
        axes.set_yticks([])
        return
    gains = np.where(np.isfinite(table["gain"]), table["gain"], 0)
    # One shape for all the bars of a colour, as there may be thousands.
    edges = (np.arange(len(gains))[:, None] + [-0.4, 0.4]).ravel()
    for label, colour, chosen in (("helped", BLUE, gains > -HARM), ("harmed", RED, gains < HARM)):
        if chosen.any():
            heights = np.outer(gains * chosen, [1, 0]).ravel()
            axes.fill_between(edges, heights, step="post", color=colour, linewidth=0, label=label)
    if "loss_compared" in table:
        with np.errstate(divide="ignore", invalid="ignore"):
            compared = np.where(table["labels_known"] > 0, 1 - table["loss_compared"] / table["loss_before"], np.nan)
        axes.plot(compared, "D", color="black", markersize=2.5, label="compared model")
    axes.axhline(0, color="black", linewidth=0.6)
    axes.axhline(overall.estimate, color="black", linewidth=0.8, linestyle="--", label="all rows")
    # The periods set the scale: an interval from a few labels can be vast.
    axes.set_ylim(axes.get_ylim())
    axes.axhspan(overall.low, overall.high, color=SKY, alpha=0.2, linewidth=0, zorder=0, label="its 95% interval")
    _legend(axes, *axes.get_legend_handles_labels())


def draw_correction(panels: Sequence[Any], backtest: Backtest) -> None:
    table, (shares, biases, scale) = backtest.table, panels
    moved_most = sorted(backtest.classes, key=lambda name: -np.abs(table[f"bias_{name}"]).max())
    # Of two classes, one tells all.
    shown = [backtest.classes[1]] if len(moved_most) == 2 else moved_most[:MAX_CLASSES]
    size = 3 if len(backtest.period_names) <= MARKED_PERIODS else 0
    shares.plot(table[f"predicted_{shown[0]}"], "s-", color=COLOURS["before"], markersize=size, label="before")
    shares.plot(table[f"corrected_{shown[0]}"], "o-", color=COLOURS["after"], markersize=size, label="after")
    shares.plot(table[f"true_{shown[0]}"], "x", color="black", markersize=size + 1, label="in the labels")
    shares.set_ylabel(f"Share of\n{_short(shown[0])}")
    percent_ticks(shares.yaxis, 4)
    _legend(shares, *shares.get_legend_handles_labels())

    if len(moved_most) == 2:
        biases.plot(table[f"bias_{shown[0]}"] - table[f"bias_{backtest.classes[0]}"], "o-", color=BLUE, markersize=size)
        biases.set_ylabel("Shift in\nlog odds")
    else:
        for name, (colour, marker) in zip(shown, CLASS_STYLES, strict=False):
            biases.plot(table[f"bias_{name}"], color=colour, marker=marker, markersize=size)
        _legend(biases, biases.lines, [_short(name) for name in shown])
        biases.set_ylabel("Bias")
    scale.plot(table["scale"], "o-", color=BLUE, markersize=size)
    scale.set_ylabel("Scale")
    for axes, unchanged in ((biases, 0), (scale, 1)):
        axes.axhline(unchanged, color=GREY, linewidth=0.6, linestyle=":")
    for axes in panels:
        _over_periods(axes, backtest, named=axes is scale)


def draw_scored_reliability(axes: Any, backtest: Backtest) -> None:
    rows, reliability = backtest.judged, {moment: Reliability() for moment in COLOURS}
    for moment, probs in (("before", backtest.before), ("after", backtest.after)):
        reliability[moment].add(probs[rows], backtest.labels[rows], backtest.weights[rows])
    draw_reliability(axes, reliability, [_short(name) for name in backtest.classes])
    axes.legend(axes.lines[1:], list(COLOURS), loc="best")
    if not rows.any():
        say_empty(axes, NOTHING_SCORED)


def _over_periods(axes: Any, backtest: Backtest, *, named: bool = True) -> None:
    names = [_short(name) for name in backtest.period_texts]
    room = (30 if is_cramped() else 80) // (max(map(len, names)) + 2)
    step = -(-len(names) // max(room, 2))
    axes.set_xticks(range(0, len(names), step), names[::step])
    axes.set(xlim=(-0.6, len(names) - 0.4), xlabel="Period" if named else "")
    axes.tick_params(labelbottom=named)


def _legend(axes: Any, handles: Sequence[Any], labels: Sequence[str]) -> None:
    columns = 2 if is_cramped() and len(labels) > 3 else len(labels)
    spacing = {"borderaxespad": 0, "columnspacing": 1, "handlelength": 1.5}
    axes.legend(handles, labels, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, **spacing)


def _short(name: object) -> str:
    text = " ".join(str(name).split())
    return text if len(text) <= 16 else f"{text[:15]}…"
