"""The findings in a few plain sentences: for the report's first screen, and for the terminal."""

import textwrap
from collections.abc import Iterator

import pandas as pd

from reshift.report import natural
from reshift.report.findings import Findings
from reshift.report.formatting import percent, series
from reshift.report.sentences import tally
from reshift.studies.entrants import label_of
from reshift.studies.verdicts import CHOICES, FAILS, HOLDS


def advice(findings: Findings) -> Iterator[str]:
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


def what_held(findings: Findings) -> Iterator[str]:
    if findings.shows("thesis"):
        yield _outcome("The thesis (Heiser 2018)", findings.thesis_verdicts)
    if findings.shows("label_shift"):
        yield _outcome(
            "The study of estimating the shares (Alexandari et al. 2020)", findings.table("label_shift/claims")
        )


def _outcome(study: str, claims: pd.DataFrame) -> str:
    return f"{study} is tested in parts. {tally(claims).capitalize()} {_firmness(claims)}"


def _firmness(claims: pd.DataFrame) -> str:
    hanging = claims[claims["depends_on"] != ""]
    if hanging.empty:
        return "No verdict changes with the choices that were tried."
    firm = claims.loc[claims["depends_on"] == "", "verdict"]
    leading = hanging["depends_on"].str.split(", ").str[0].value_counts().index[:2]
    subjects = series(CHOICES[choice].question for choice in leading)
    return (
        f"{len(hanging)} of these verdicts change{'s' * (len(hanging) == 1)} with our choices, above all "
        f"{subjects}. Under every choice, {_parts(firm == HOLDS, 'hold')} and {_parts(firm == FAILS, 'fail')}."
    )


def _parts(chosen: pd.Series, verb: str) -> str:
    return f"{chosen.sum()} {verb}" if chosen.sum() > 1 else f"{'one' if chosen.any() else 'none'} {verb}s"


def brief_text(findings: Findings) -> str:
    sections = {"Which method (a gain is the fall in Brier score)": advice(findings), "What held": what_held(findings)}
    lines = []
    for title, sentences in sections.items():
        if wrapped := [textwrap.fill(each, 100, initial_indent="- ", subsequent_indent="  ") for each in sentences]:
            lines += [title, *wrapped]
    return "".join(f"{line}\n" for line in lines)
