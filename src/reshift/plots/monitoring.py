"""The plot of `reshift diagnose`: the predicted shares and the verdict, group by group."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from reshift.core.diagnose.diagnosis import CANNOT_TELL, LEVEL, NO_SHIFT, OTHER_SHIFT, PRIOR_SHIFT
from reshift.plots.shares import CLASS_STYLES
from reshift.plots.theme import GREY, RED, SKY, WIDE, new_figure

VERDICT_COLOURS = {NO_SHIFT: "#D9D9D9", PRIOR_SHIFT: SKY, OTHER_SHIFT: "#F08A3C", CANNOT_TELL: "#F0E442"}
MAX_FEATURES = 8
MAX_TICKS = 24
# Any smaller p-value says the same.
SMALLEST_P = 1e-8
# So does any larger move, in standard deviations.
LARGEST_SIZE = 3.0


def monitoring_plot(groups: Mapping[str, Mapping[str, Any]], valid_shares: Mapping[str, float], by: str) -> Figure:
    """Each group is a diagnosis as the command's JSON has it."""
    moves: dict[str, dict[int, float]] = {}
    for place, group in enumerate(groups.values()):
        for found in group["evidence"]:
            moves.setdefault(found["feature"], {})[place] = (
                LARGEST_SIZE if found["size"] is None else min(found["size"], LARGEST_SIZE)
            )
    features = sorted(moves, key=lambda name: -sum(moves[name].values()))[:MAX_FEATURES]
    heights = [2.0, 1.3, *([0.35 + 0.2 * len(features)] if features else [])]
    width = min(WIDE, 5.2 + 0.25 * len(groups))
    figure, panels = new_figure(width, 1.0 + sum(heights), len(heights), sharex=True, height_ratios=heights)
    _draw_shares(panels[0], list(groups.values()), valid_shares)
    _draw_verdicts(panels[1], list(groups.values()))
    if features:
        _draw_moves(panels[2], {name: moves[name] for name in features})
    step = -(-len(groups) // MAX_TICKS)
    names = [f"{name:.24}" for name in groups][::step]
    slanted = (
        {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if max(map(len, names)) * len(names) > 50 else {}
    )
    panels[-1].set_xticks(range(0, len(groups), step), names, **slanted)
    panels[-1].set(xlabel=f"{by:.60}", xlim=(-0.6, len(groups) - 0.4))
    figure.align_ylabels()
    return figure


def _beside(axes: Any, **options: Any) -> None:
    axes.legend(loc="center left", bbox_to_anchor=(1.01, 0.5), alignment="left", **options)


def _draw_shares(axes: Any, groups: list[Mapping[str, Any]], valid_shares: Mapping[str, float]) -> None:
    shares = {name: np.array([group["shares"][name] for group in groups]) for name in valid_shares}
    moved_most = sorted(shares, key=lambda name: -np.abs(shares[name] - valid_shares[name]).max())
    # Of two classes, the rarer one tells all.
    shown = [min(shares, key=valid_shares.__getitem__)] if len(shares) == 2 else moved_most[: len(CLASS_STYLES)]
    handles = []
    for name, (colour, marker) in zip(shown, CLASS_STYLES, strict=False):
        handles += axes.plot(shares[name], color=colour, marker=marker, markersize=3.5, linewidth=1)
        axes.axhline(valid_shares[name], color=colour, linestyle=":", linewidth=1)
    handles += axes.plot([], color=GREY, linestyle=":", linewidth=1)
    axes.set(ylabel="Mean predicted share", ylim=(0, 1.15 * axes.get_ylim()[1]))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    title = "Class" if len(shares) <= len(CLASS_STYLES) else "Classes that moved most"
    _beside(axes, handles=handles, labels=[*(f"{name:.24}" for name in shown), "in the validation"], title=title)


def _draw_verdicts(axes: Any, groups: list[Mapping[str, Any]]) -> None:
    verdicts = [group["verdict"] for group in groups]
    for place, verdict in enumerate(verdicts):
        axes.axvspan(place - 0.47, place + 0.47, color=VERDICT_COLOURS[verdict], linewidth=0, zorder=0)
    p_values = [max(group["p_prior_shift"], SMALLEST_P) for group in groups]
    axes.plot(p_values, "o", color="black", markersize=3.5)
    level = axes.axhline(LEVEL, color="black", linestyle="--", linewidth=0.7, label=f"p = {LEVEL:g}")
    axes.set(yscale="log", ylim=(SMALLEST_P / 5, 5), ylabel="p-value of\n“only shares moved”")
    axes.set_yticks([1, 1e-4, SMALLEST_P], ["1", "0.0001", "≤ 10⁻⁸"])
    axes.minorticks_off()
    given = [Patch(color=colour, label=verdict) for verdict, colour in VERDICT_COLOURS.items() if verdict in verdicts]
    _beside(axes, handles=[*given, level], title="Verdict")


def _draw_moves(axes: Any, moves: Mapping[str, Mapping[int, float]]) -> None:
    largest = max(max(scores.values()) for scores in moves.values())
    for row, scores in enumerate(moves.values()):
        sizes = 8 + 62 * np.array(list(scores.values())) / largest
        axes.scatter(list(scores), [row] * len(scores), sizes, RED, linewidth=0)
    key = axes.scatter([], [], 70, RED, linewidth=0, label=f"{largest:.2g} standard deviations")
    axes.set(yticks=range(len(moves)), yticklabels=[f"{name:.20}" for name in moves], ylim=(len(moves) - 0.4, -0.6))
    _beside(axes, handles=[key], title="Unexplained move")
