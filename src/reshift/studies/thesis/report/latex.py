"""The main tables for a paper. They need the packages booktabs and longtable."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import product

import pandas as pd

from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import name_lines
from reshift.studies.thesis.report import leaderboard, tables

# By the name of the file: the table, and the types of its first columns. The others are aligned right.
TABLES: dict[str, tuple[Callable[[Results], pd.DataFrame], list[str]]] = {
    "claims": (tables.claims, ["p{1.5cm}", "p{4cm}", "r", "p{1.5cm}", "l", "p{2.5cm}"]),
    "counts": (tables.counts, ["l", "l", "l"]),
    "readings": (tables.readings, ["p{5.5cm}"]),
    "table_3": (tables.table_3, ["l"]),
}
# These grow with the entrants, so they are fitted to the page. By name: the table, and how many columns hold names.
STANDINGS: dict[str, tuple[Callable[[Results], pd.DataFrame], int]] = {
    "leaderboard": (leaderboard.ranking, 1),
    "comparisons": (leaderboard.pairs, 2),
    "by_dataset": (leaderboard.by_dataset, 1),
}
# Taller than a page, so they must be able to break.
LONG = {"claims", "comparisons", "by_dataset"}
# What a page with 6.5 inches of text holds: entrants in a ranking that cannot break, and letters in all the headings
# of entrants side by side. Then the letters in a line of a name, of an entrant's heading, and of another heading.
MOST_RANKED, LETTERS_ABREAST = 14, 84
NAME_LETTERS, ENTRANT_LETTERS, HEADING_LETTERS = 22, 14, 6
GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"


def _greek(letter: str) -> str:
    """pdfLaTeX stops at a Greek letter in text."""
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return f"$\\{name.capitalize() if letter.isupper() else name.lower()}$"


SPELLINGS = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{letter: _greek(letter) for letter in GREEK},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": r"\textbar{}",
    # At the start of a row, these two would be read as options of the line break before.
    "[": "{[}",
    "*": "{*}",
    "−": "$-$",
    "–": "--",
    "×": r"$\times$",
    "\n": " ",
}


def escaped(text: str) -> str:
    return text.translate(str.maketrans(SPELLINGS))


def typeset(name: str, findings: Results) -> str:
    if name in STANDINGS:
        lines = list(_standings(name, findings))
    else:
        make, first = TABLES[name]
        table = make(findings)
        head, *body = (_row(map(escaped, row)) for row in [table.columns, *table.to_numpy()])
        lines = _environment("".join(first) + "r" * (table.shape[1] - len(first)), [head], body, name in LONG)
    return "".join(f"{line}\n" for line in lines)


def _standings(name: str, findings: Results) -> Iterator[str]:
    """In small type, with long names on several lines, and with the loss as a heading in place of a column."""
    make, names = STANDINGS[name]
    table = make(findings)
    if table.empty:
        yield "No set passed the filters."
        return
    long, headings = name in LONG or table["Loss"].value_counts().max() > MOST_RANKED, list(table.columns[1:])
    abreast, letters = len(headings), HEADING_LETTERS
    if name == "by_dataset":
        widest = max(len(line) for heading in headings for line in name_lines(heading, ENTRANT_LETTERS))
        abreast, letters = max(LETTERS_ABREAST // max(widest, ENTRANT_LETTERS), 1), ENTRANT_LETTERS
    yield r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}%"
    together = []
    for (loss, rows), start in product(table.groupby("Loss", sort=False), range(names, len(headings), abreast)):
        shown = headings[:names] + headings[start : start + abreast]
        types = "l" * names + "r" * (len(shown) - names)
        title = _row([rf"\multicolumn{{{len(shown)}}}{{l}}{{\emph{{{str(loss).capitalize()}}}}}"])
        head = _row(_stacked(heading, letters, side, "b") for heading, side in zip(shown, types, strict=True))
        body = [
            _row([*(_stacked(cell, NAME_LETTERS, "l", "t") for cell in row[:names]), *map(escaped, row[names:])])
            for row in rows[shown].to_numpy()
        ]
        if long:
            yield from _environment(types, [title, head], body, long)
        together += [r"\midrule", title, *body]
    if not long:
        yield from _environment(types, [head], together[1:], long)
    yield r"\endgroup"


def _environment(types: str, head: list[str], body: list[str], long: bool) -> list[str]:
    kind, rule = ("longtable", r"\midrule\endhead") if long else ("tabular", r"\midrule")
    return [rf"\begin{{{kind}}}{{{types}}}", r"\toprule", *head, rule, *body, r"\bottomrule", rf"\end{{{kind}}}"]


def _stacked(text: str, letters: int, side: str, level: str) -> str:
    lines = name_lines(text, letters)
    if len(lines) < 2:
        return escaped(text)
    return rf"\begin{{tabular}}[{level}]{{@{{}}{side}@{{}}}}" + r"\\".join(map(escaped, lines)) + r"\end{tabular}"


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
