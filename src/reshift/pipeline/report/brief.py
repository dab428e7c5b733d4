"""The findings in a few plain sentences: for the report's first screen, and for the terminal."""

import textwrap
from collections.abc import Iterator

from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.tally import tally
from reshift.pipeline.verdicts import FAILS, HOLDS
from reshift.studies.natural import report as natural
from reshift.studies.natural.advice_text import sentences, under_artificial_shifts
from reshift.studies.thesis.report import headlines


def advice(findings: Results) -> Iterator[str]:
    """Which method to use when: by natural shifts first, and by artificial ones second."""
    if findings.shows("natural"):
        yield from sentences(natural.summaries_of(findings))
    if findings.shows("thesis"):
        yield from under_artificial_shifts(findings.table("thesis/leaderboard"))


def what_held(findings: Results) -> Iterator[str]:
    if findings.shows("thesis"):
        yield from headlines.answer(findings)
    if findings.shows("heiser2019") and not findings.shows("thesis"):
        claims = findings.table("heiser2019/claims").query("rows == 'all'")
        yield f"On its author's rows, the thesis is tested in parts: {tally(claims)}"
    if findings.shows("label_shift"):
        claims = findings.table("label_shift/claims")
        main = claims.loc[claims["claim"].str.startswith("L1-"), "verdict"]
        failures = f", and fails in {(main == FAILS).sum()}" if (main == FAILS).any() else ""
        yield (
            "Alexandari et al. (2020) say that calibrated maximum likelihood estimates the shares best. That holds in "
            f"{(main == HOLDS).sum()} of {len(main)} experiment{'s' * (len(main) > 1)}{failures}. "
            f"Their whole study is tested in parts: {tally(claims)}"
        )


def brief_text(findings: Results) -> str:
    sections = {"What held": what_held(findings), "Which method (a gain is the fall in Brier score)": advice(findings)}
    lines = []
    for title, said in sections.items():
        if wrapped := [textwrap.fill(each, 100, initial_indent="- ", subsequent_indent="  ") for each in said]:
            lines += [title, *wrapped]
    return "".join(f"{line}\n" for line in lines)
