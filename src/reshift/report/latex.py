"""The main tables for a paper. They need the packages booktabs and longtable."""

import re
from collections.abc import Callable

import pandas as pd

from reshift.report import leaderboard, tables
from reshift.report.findings import Results

# By the name of the file: the table, and the types of its first columns. The others are aligned right.
TABLES: dict[str, tuple[Callable[[Results], pd.DataFrame], list[str]]] = {
    "claims": (tables.claims, ["p{1.5cm}", "p{4cm}", "r", "p{1.5cm}", "l", "p{2.5cm}"]),
    "leaderboard": (leaderboard.ranking, ["l", "l"]),
    "comparisons": (leaderboard.pairs, ["l", "l", "l"]),
    "by_dataset": (leaderboard.by_dataset, ["l", "l"]),
    "counts": (tables.counts, ["l", "l", "l"]),
    "readings": (tables.readings, ["p{5.5cm}"]),
    "table_3": (tables.table_3, ["l"]),
}
# Taller than a page, so they must be able to break.
LONG = {"claims", "comparisons", "by_dataset"}
SPELLINGS = {mark: f"\\{mark}" for mark in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": r"\textbar{}",
    "[": "{[}",
    "−": "$-$",
    "–": "--",
    "Δ": r"$\Delta$",
    "×": r"$\times$",
    "\n": " ",
}


def escaped(text: str) -> str:
    return re.sub("|".join(map(re.escape, SPELLINGS)), lambda mark: SPELLINGS[mark[0]], text)


def typeset(name: str, findings: Results) -> str:
    make, first = TABLES[name]
    table = make(findings)
    types = "".join([*first, *"r" * (len(table.columns) - len(first))])
    head, *body = (" & ".join(map(escaped, row)) + r" \\" for row in [table.columns, *table.to_numpy()])
    kind, rule = ("longtable", r"\midrule\endhead") if name in LONG else ("tabular", r"\midrule")
    lines = [rf"\begin{{{kind}}}{{{types}}}", r"\toprule", head, rule, *body, r"\bottomrule", rf"\end{{{kind}}}"]
    return "".join(f"{line}\n" for line in lines)
