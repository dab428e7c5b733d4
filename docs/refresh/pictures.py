"""The manual's own pictures: graphs of the rules and of the layers in Graphviz's language."""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

STYLE = """graph [dpi=110, ranksep=0.3, nodesep=0.22];
node [shape=box, style="rounded,filled", fillcolor="#E3EFF7", color="#0072B2", fontname="DejaVu Sans", fontsize=10];
edge [color="#777777", arrowsize=0.6];"""
LAYERS = {
    "studies": "a folder for each",
    "pipeline": "config, jobs, folds, report",
    "cli": "the command",
    "api": "the public names",
    "plots": "the library's pictures",
    "inputs": "what the user meant",
    "tables": "users' files, as cells",
    "corrections": "saved forms, SQL",
    "storage": "versions, atomic writes",
    "core": "arrays in, arrays out",
}
IMPORTS = (
    "studies -> pipeline -> api -> inputs -> tables -> storage -> core; "
    "cli -> api -> plots -> storage; api -> corrections -> storage;"
)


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
