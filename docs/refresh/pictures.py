"""The manual's own pictures: the README's, and graphs of the rules and of the layers in Graphviz's language."""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from reshift.figures.theme import BLUE, RED, WIDE, new_figure, percent_label, percent_ticks, write
from reshift.studies.natural import names
from reshift.studies.natural.summary import select

# What is known, the method, and the number of labelled rows.
ADVICE = {
    "New shares known: BGA-log": (names.TRUE_SHARES, "bga-log", 0),
    "New shares known: BGA-Brier": (names.TRUE_SHARES, "bga-brier", 0),
    "New shares known: PPA": (names.TRUE_SHARES, "ppa", 0),
    "100 new labels: recalibrate": (names.LABELS, names.RECALIBRATE, 100),
    "10 new labels: recalibrate": (names.LABELS, names.RECALIBRATE, 10),
    "Nothing known: diagnose, then estimate": (names.NOTHING, names.GATED_BY_FEATURES, 0),
    "Nothing known: estimate unchecked": (names.NOTHING, names.ESTIMATE, 0),
}
STYLE = """graph [dpi=110, ranksep=0.3, nodesep=0.22];
node [shape=box, style="rounded,filled", fillcolor="#E3EFF7", color="#0072B2", fontname="DejaVu Sans", fontsize=10];
edge [color="#777777", arrowsize=0.6];"""
LAYERS = {
    "cli": "the command",
    "pipeline": "config, code hashes, terminal",
    "report": "sentences, tables, the page",
    "figures": "drawings",
    "api": "the public classes",
    "sources": "data to folds",
    "studies": "folds to flat rows",
    "storage": "every file format",
    "core": "arrays in, arrays out",
}
IMPORTS = (
    "cli -> pipeline -> report -> figures -> studies -> storage -> core; "
    "cli -> api -> storage; pipeline -> sources -> storage; cli -> figures;"
)


def draw_advice(methods: pd.DataFrame, path: Path) -> None:
    rows = pd.concat(
        select(methods, shift=names.NATURAL, loss="brier", knowledge=knowledge, method=method, labelled=labelled)
        for knowledge, method, labelled in ADVICE.values()
    )
    figure, (gain, harm) = new_figure(WIDE, 2.5, 1, 2, sharey=True, width_ratios=[2, 1])
    gain.hlines(list(ADVICE), rows["low"], rows["high"], color=BLUE)
    gain.plot(rows["estimate"], list(ADVICE), "o", color=BLUE, markersize=4.5)
    gain.axvline(0, color="black", linewidth=0.6, zorder=0)
    gain.set_xlabel("Mean gain, with its 95% interval")
    gain.invert_yaxis()
    bars = harm.barh(list(ADVICE), rows["badly_harmed"], 0.6, color=RED)
    harm.bar_label(bars, list(map(percent_label, rows["badly_harmed"])), padding=2, fontsize="small")
    harm.set(xlabel="Cases that lose over 5%", xlim=(0, 1.3 * rows["badly_harmed"].max()))
    harm.tick_params(left=False)
    percent_ticks(gain.xaxis)
    percent_ticks(harm.xaxis, 4)
    figure.suptitle(f"On {rows['tasks'].max()} real tasks that shifted over time or between places", fontsize="medium")
    write(figure, path)


def layers_graph() -> str:
    nodes = "".join(f"{name} [label=<<b>{name}</b><br/>{job}>];" for name, job in LAYERS.items())
    return f"digraph {{ {STYLE} {nodes} {IMPORTS} }}"


def rules_graph(root: Path) -> str:
    """The default run's rules, as Snakemake gives them."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "snakemake", "--snakefile", root / "Snakefile", "--rulegraph", "dot"]
        graph = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[start], names[end]) for start, end in re.findall(r"(\d+) -> (\d+)", graph)}

    def reached_from(rule: str) -> set[str]:
        nearest = {end for start, end in edges if start == rule}
        return nearest.union(*map(reached_from, nearest))

    # An arrow that others imply would only clutter the picture.
    needed = [
        f"{start} -> {end};"
        for start, end in sorted(edges)
        if end != "all" and not any(end in reached_from(other) for other in reached_from(start))
    ]
    return f"digraph {{ rankdir=LR; {STYLE} {' '.join(needed)} }}"
