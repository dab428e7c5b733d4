"""The natural study's figures, drawn from its summaries."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from reshift.core.diagnose.diagnosis import VERDICTS
from reshift.core.evaluate.losses import LOSS_NAMES
from reshift.plots import theme
from reshift.plots.monitoring import VERDICT_COLOURS
from reshift.plots.theme import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY, WIDE, Drawing, is_cramped, percent_ticks
from reshift.studies.natural import names
from reshift.studies.natural.advice import advise
from reshift.studies.natural.names import ESTIMATE, LABELS, NATURAL, NOTHING, TRUE_SHARES, method_label, own_functions
from reshift.studies.natural.summary import Summaries, select

TITLES = {
    TRUE_SHARES: "Knowing the true shares",
    names.LAST_PERIOD: "Knowing last period's shares",
    NOTHING: "Knowing nothing (EM)",
}
RANKINGS = {"by_knowledge": TITLES, "by_supply": {supply: names.KNOWLEDGE[supply] for supply in names.SUPPLIES}}
HARM_LABEL = "Targets harmed\nby over 5%"
NO_TARGETS = "no targets"


def natural_figure(stem: str, summaries: Summaries) -> Drawing:
    """By the name of its file, such as by_task_brier."""
    name, _, loss = stem.rpartition("_")
    if not name:
        return {"verdicts": verdicts, "advice": advice}[stem](summaries)
    rows = select(summaries.tasks if name == "by_task" else summaries.methods, shift=NATURAL, loss=loss)
    if name in RANKINGS:
        return ranking(rows, loss, RANKINGS[name])
    return {"by_labels": by_labels, "by_task": by_task}[name](rows, loss)


def _panels(count: int, height: float, stacked_height: float, **options: Any) -> tuple[Figure, Any]:
    """Side by side, or stacked where that would be cramped."""
    layout = (stacked_height, count, 1) if is_cramped() else (height, 1, count)
    return theme.new_figure(WIDE, *layout, **options)


def _with_legend(figure: Figure, numbers: pd.DataFrame) -> Drawing:
    for axes in figure.axes if numbers.empty else ():
        theme.say_empty(axes, NO_TARGETS)
    theme.legend_above(figure, figure.axes[0].get_legend_handles_labels()[0])
    return Drawing(figure, numbers)


def ranking(methods: pd.DataFrame, loss: str, titles: dict[str, str]) -> Drawing:
    rows = select(methods, labelled=0).sort_values("estimate", ascending=False)
    rows["colour"] = np.where(rows["method"].isin(own_functions(rows["method"])), GREEN, BLUE)
    return _gains_and_harms({title: select(rows, knowledge=knowledge) for knowledge, title in titles.items()}, loss)


def advice(summaries: Summaries) -> Drawing:
    """The advised method, above its strongest rival and, where users would expect it, PPA."""
    groups = {}
    for each in advise(summaries):
        rows = [each.best | {"colour": BLUE, "role": " (advised)"}]
        rows += [each.rival | {"colour": GREY, "role": " (a tie)" if each.is_tie else ""}]
        if each.knowledge in (TRUE_SHARES, NOTHING) and ESTIMATE not in (row["method"] for row in rows):
            ppa = select(summaries.methods, shift=NATURAL, loss="brier", knowledge=each.knowledge, method=ESTIMATE)
            role = " to estimated shares" if each.knowledge == NOTHING else ""
            rows += [row | {"colour": GREY, "role": role} for row in ppa.to_dict("records")]
        known = {"knowledge": each.knowledge, "labelled": each.labelled}
        groups[f"Known: {each.known.lower()}"] = pd.DataFrame(rows).assign(**known)
    return _gains_and_harms(groups or {"": summaries.methods.assign(colour=BLUE)[:0]}, "brier")


def _gains_and_harms(groups: dict[str, pd.DataFrame], loss: str) -> Drawing:
    """Under each title, each method's mean gain with its interval, its median task, and how often it does bad harm."""
    shown = pd.concat(groups.values(), ignore_index=True)
    heights = [max(len(group), 2) for group in groups.values()]
    layout = {"sharex": "col", "sharey": "row", "height_ratios": heights, "width_ratios": [2.6, 1], "squeeze": False}
    figure, panels = theme.new_figure(WIDE, 0.8 + 0.27 * len(groups) + 0.17 * sum(heights), len(groups), 2, **layout)
    for (gain, harm), (title, group) in zip(panels, groups.items(), strict=True):
        places, colours = np.arange(len(group)), group["colour"].tolist()
        gain.hlines(places, group["low"], group["high"], colors=colours, linewidth=1)
        gain.scatter(group["estimate"], places, c=colours, s=16, zorder=3)
        gain.scatter(group["median"], places, color="black", marker="|", s=30, linewidth=1, zorder=4)
        gain.axvline(0, color="black", linewidth=0.6, zorder=0)
        gain.set_yticks(places, [method_label(row["method"]) + row.get("role", "") for _, row in group.iterrows()])
        gain.set_ylim(max(len(group), 1) - 0.4, -0.6)
        gain.set_title(title, loc="left", fontweight="bold", fontsize="small", pad=2)
        bars = harm.barh(places, group["badly_harmed"], 0.65, color=RED)
        harm.bar_label(bars, [f"{share:.1%}" for share in group["badly_harmed"]], padding=2, fontsize="small")
        harm.tick_params(left=False)
        if group.empty:
            theme.say_empty(gain, NO_TARGETS)
    gain.set_xlabel(f"Gain: the fall in {LOSS_NAMES[loss]}")
    harm.set(xlabel=HARM_LABEL, xlim=(0, (1.8 if is_cramped() else 1.4) * np.nanmax([0.05, *shown["badly_harmed"]])))
    percent_ticks(gain.xaxis)
    percent_ticks(harm.xaxis, 4)
    mean = Line2D([], [], color=BLUE, marker="o", markersize=4, linewidth=1, label="mean, with its 95% interval")
    theme.legend_above(figure, [mean, Line2D([], [], color="black", marker="|", linestyle="", label="median task")])
    return Drawing(figure, shown.drop(columns=["colour", "role"], errors="ignore"))


def by_labels(methods: pd.DataFrame, loss: str) -> Drawing:
    """Recalibrating against its rivals, and users' own adjusters, as the labelled rows grow."""
    rows = select(methods, knowledge=LABELS)
    styles = {
        names.RECALIBRATE: (BLUE, "o", "-"),
        names.PLAIN_BCTS: (PURPLE, "P", "-"),
        f"safe-bga-{loss}": (RED, "D", "-"),
        f"tolerant-bga-{loss}": (SKY, "X", "-"),
        "ppa": (ORANGE, "s", "-"),
        names.REFIT: (GREY, "h", ":"),
    }
    for place, key in enumerate(own_functions(rows["method"])):
        styles[key] = (GREEN, "black")[place % 2], "^v<>*"[place % 5], "--"
    shown = rows[rows["method"].isin(list(styles))].sort_values(["method", "labelled"])
    figure, (gain, harm) = _panels(2, 3.0, 5.0)
    # Side by side, so that the intervals do not hide each other.
    spacing = min(1.05, 1.6 ** (1 / len(styles)))
    for place, (method, (colour, marker, dashes)) in enumerate(styles.items()):
        line = select(shown, method=method)
        counts = line["labelled"].to_numpy(float) * spacing ** (place - (len(styles) - 1) / 2)
        style = {"color": colour, "marker": marker, "linestyle": dashes, "markersize": 3.6, "linewidth": 1}
        gain.plot(counts, line["estimate"].to_numpy(float), label=method_label(method), **style)
        gain.vlines(counts, line["low"], line["high"], color=colour, linewidth=0.7, alpha=0.6)
        harm.plot(counts, line["badly_harmed"].to_numpy(float), **style)
    gain.axhline(0, color="black", linewidth=0.6, zorder=0)
    gain.set_ylabel(f"Mean gain in {LOSS_NAMES[loss]}")
    harm.set(ylabel=HARM_LABEL, ylim=(0, None))
    ticks = shown.groupby("labelled")["targets"].max()
    for axes in (gain, harm):
        percent_ticks(axes.yaxis)
        axes.set_xlabel("Labelled rows (targets scored)")
        if not shown.empty:
            axes.set_xscale("log")
            axes.set_xticks(ticks.index, [f"{count}\n({targets:,})" for count, targets in ticks.items()])
            axes.minorticks_off()
    return _with_legend(figure, shown)


def verdicts(summaries: Summaries) -> Drawing:
    """What the diagnosis said of natural shifts and of true prior shifts, with features and without."""
    rows = summaries.verdicts
    bars = {
        f"{shift_name},\n{test_name}": select(rows, shift=shift, test=test).set_index("verdict")["estimate"]
        for shift, shift_name in ((NATURAL, "Natural shifts"), (names.CONTROL, "True prior shifts"))
        for test, test_name in (("features", "with features"), ("scores", "scores alone"))
    }
    figure, axes = theme.new_figure(WIDE, 2.6)
    left = np.zeros(len(bars))
    for verdict in VERDICTS:
        widths = np.array([shares.get(verdict, 0.0) for shares in bars.values()])
        drawn = axes.barh(list(bars), widths, 0.7, left, color=VERDICT_COLOURS[verdict], label=f"“{verdict}”")
        labels = [f"{width:.0%}" if width >= (0.08 if is_cramped() else 0.03) else "" for width in widths]
        axes.bar_label(drawn, labels, label_type="center", fontsize="x-small")
        left += widths
    axes.set(xlim=(0, 1), xlabel="Share of targets (tasks count equally)")
    axes.invert_yaxis()
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return _with_legend(figure, rows)


def by_task(rows: pd.DataFrame, loss: str) -> Drawing:
    """Where the means come from: the main methods in each task."""
    counts = sorted(set(select(rows, knowledge=LABELS)["labelled"]))
    count = min(counts, key=lambda each: abs(each - 30), default=30)
    panels = {
        TITLES[TRUE_SHARES]: (select(rows, knowledge=TRUE_SHARES), "ppa", f"bga-{loss}"),
        "Knowing nothing": (select(rows, knowledge=NOTHING), ESTIMATE, names.GATED_BY_FEATURES),
        f"With {count} labelled rows": (
            select(rows, knowledge=LABELS, labelled=count),
            names.PLAIN_BCTS,
            names.RECALIBRATE,
        ),
    }
    ranked = select(rows, knowledge=TRUE_SHARES, method=f"bga-{loss}").sort_values("estimate", ascending=False)
    height = 1.4 + 0.16 * max(len(ranked), 3)
    figure, row = _panels(3, height, 3 * height - 1, sharey=True)
    places, shown = np.arange(len(ranked)), []
    for axes, (title, (own, *pair)) in zip(row, panels.items(), strict=True):
        shown.append(own[own["method"].isin(pair)])
        values = [select(own, method=each).set_index("task")["estimate"].reindex(ranked["task"]) for each in pair]
        axes.hlines(places, *values, color=GREY, linewidth=0.6)
        for method, estimates, colour, marker in zip(pair, values, (ORANGE, BLUE), "so", strict=True):
            axes.scatter(estimates, places, s=13, color=colour, marker=marker, label=method_label(method), zorder=3)
        axes.axvline(0, color="black", linewidth=0.6, zorder=0)
        font = {"weight": "bold", "size": "small"}
        axes.legend(title=title, loc="lower center", bbox_to_anchor=(0.5, 1), title_fontproperties=font)
        percent_ticks(axes.xaxis, 4)
        if own.empty:
            theme.say_empty(axes, NO_TARGETS)
    row[0].set_yticks(places, ranked["task"] + " (" + ranked["kind"] + ")")
    row[0].set_ylim(max(len(ranked), 1) - 0.4, -0.6)
    figure.supxlabel(f"Mean gain in {LOSS_NAMES[loss]} (scales differ)", fontsize="medium")
    return Drawing(figure, pd.concat(shown, ignore_index=True))
