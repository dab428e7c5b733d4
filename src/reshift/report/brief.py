"""The findings in a few plain sentences: for the report's first screen, and for the terminal."""

import textwrap
from collections.abc import Iterator

import pandas as pd

from reshift.report import headlines, natural
from reshift.report.findings import Results
from reshift.report.formatting import percent
from reshift.report.sentences import tally
from reshift.studies.entrants import label_of


def advice(findings: Results) -> Iterator[str]:
    """Which method to use when: by natural shifts first, and by artificial ones second."""
    if findings.shows("natural"):
        yield from natural.advice(findings)
    if findings.shows("thesis"):
        yield from _under_artificial_shifts(findings.table("thesis/leaderboard"))


def _under_artificial_shifts(leaderboard: pd.DataFrame) -> Iterator[str]:
    rows = leaderboard[(leaderboard["loss"] == "brier") & (leaderboard["shifts"] == "all")]
    errors = sorted(set(rows["error"]) - {"all"}, key=lambda error: abs(float(error)))
    clauses = []
    for error in dict.fromkeys(errors[:1] + errors[-1:]):
        cell = rows[rows["error"] == error].set_index("adjuster")
        best = cell["rank"].idxmin()
        shares = f"shares that are off by {100 * float(error):g} points" if float(error) else "the true shares"
        rival = "" if best == "ppa" else f", against PPA's {percent(cell.loc['ppa', 'mean'], 0)}"
        clauses.append(f"with {shares}, {label_of(best)} gains most ({percent(cell.loc[best, 'mean'], 0)}{rival})")
    if clauses:
        yield f"Under artificial shifts: {'; '.join(clauses)}."


def what_held(findings: Results) -> Iterator[str]:
    if findings.shows("thesis"):
        yield from headlines.answer(findings)
    if findings.shows("heiser2019") and not findings.shows("thesis"):
        claims = findings.table("heiser2019/claims").query("rows == 'all'")
        yield f"On its author's rows, the thesis is tested in parts: {tally(claims)}"
    if findings.shows("label_shift"):
        claims = findings.table("label_shift/claims")
        yield f"The study of estimating the shares (Alexandari et al. 2020) is tested in parts: {tally(claims)}"


def brief_text(findings: Results) -> str:
    sections = {"What held": what_held(findings), "Which method (a gain is the fall in Brier score)": advice(findings)}
    lines = []
    for title, sentences in sections.items():
        if wrapped := [textwrap.fill(each, 100, initial_indent="- ", subsequent_indent="  ") for each in sentences]:
            lines += [title, *wrapped]
    return "".join(f"{line}\n" for line in lines)
