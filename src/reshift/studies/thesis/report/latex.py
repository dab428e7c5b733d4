"""The main tables for a paper. They need the packages booktabs and longtable."""

import re
import textwrap
import unicodedata
from collections.abc import Callable, Iterable, Iterator

import pandas as pd

from reshift.pipeline.report.findings import Results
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
    return re.sub("|".join(map(re.escape, SPELLINGS)), lambda mark: SPELLINGS[mark[0]], text)


def typeset(name: str, findings: Results) -> str:
    lines = _standings(name, findings) if name in STANDINGS else _plain(name, findings)
    return "".join(f"{line}\n" for line in lines)


def _plain(name: str, findings: Results) -> list[str]:
    make, first = TABLES[name]
    table = make(findings)
    head, *body = (_row(map(escaped, row)) for row in [table.columns, *table.to_numpy()])
    return _environment("".join(first) + "r" * (len(table.columns) - len(first)), [head], body, name in LONG)


def _standings(name: str, findings: Results) -> Iterator[str]:
    """In small type, with long names on several lines, and with the loss as a heading in place of a column."""
    make, names = STANDINGS[name]
    table = make(findings)
    if table.empty:
        yield "No set passed the filters."
        return
    losses = {str(loss): rows.drop(columns="Loss") for loss, rows in table.groupby("Loss", sort=False)}
    yield r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}%"
    if name in LONG or table["Loss"].value_counts().max() > MOST_RANKED:
        abreast, letters = table.shape[1], HEADING_LETTERS
        if name == "by_dataset":
            widest = max(len(line) for heading in table.columns for line in _lines(heading, ENTRANT_LETTERS))
            abreast, letters = max(LETTERS_ABREAST // max(widest, ENTRANT_LETTERS), 1), ENTRANT_LETTERS
        for loss, rows in losses.items():
            for start in range(names, rows.shape[1], abreast):
                part = pd.concat([rows.iloc[:, :names], rows.iloc[:, start : start + abreast]], axis=1)
                head = [_title(loss, part), _head(part, names, letters)]
                yield from _environment(_types(part, names), head, _body(part, names), long=True)
    else:
        body = []
        for loss, rows in losses.items():
            body += [r"\midrule", _title(loss, rows), *_body(rows, names)]
        yield from _environment(_types(rows, names), [_head(rows, names, HEADING_LETTERS)], body[1:], long=False)
    yield r"\endgroup"


def _environment(types: str, head: list[str], body: list[str], long: bool) -> list[str]:
    kind, rule = ("longtable", r"\midrule\endhead") if long else ("tabular", r"\midrule")
    return [rf"\begin{{{kind}}}{{{types}}}", r"\toprule", *head, rule, *body, r"\bottomrule", rf"\end{{{kind}}}"]


def _types(table: pd.DataFrame, names: int) -> str:
    return "l" * names + "r" * (table.shape[1] - names)


def _title(loss: str, table: pd.DataFrame) -> str:
    return _row([rf"\multicolumn{{{table.shape[1]}}}{{l}}{{\emph{{{loss[0].upper()}{loss[1:]}}}}}"])


def _head(table: pd.DataFrame, names: int, letters: int) -> str:
    sides = _types(table, names)
    return _row(_stacked(heading, letters, side, "b") for heading, side in zip(table.columns, sides, strict=True))


def _body(table: pd.DataFrame, names: int) -> list[str]:
    return [
        _row([*(_stacked(cell, NAME_LETTERS, "l", "t") for cell in row[:names]), *map(escaped, row[names:])])
        for row in table.to_numpy()
    ]


def _lines(text: str, letters: int) -> list[str]:
    if len(text) <= letters:
        return [text]
    return textwrap.wrap(text.replace("(", " (", 1), letters, break_long_words=False, break_on_hyphens=False)


def _stacked(text: str, letters: int, side: str, level: str) -> str:
    lines = _lines(text, letters)
    if len(lines) < 2:
        return escaped(text)
    return rf"\begin{{tabular}}[{level}]{{@{{}}{side}@{{}}}}" + r"\\".join(map(escaped, lines)) + r"\end{tabular}"


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"
