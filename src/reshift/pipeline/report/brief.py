"""The findings in a few plain sentences: for the report's first screen, and for the terminal."""

import textwrap
from collections.abc import Iterator

from reshift.pipeline.report.findings import Results

TRIAL = "This is a quick trial run. It has too little data for verdicts or advice, so its report gives none."


def advice(findings: Results) -> Iterator[str]:
    """Which method to use when. The studies run from artificial shifts to real ones, whose advice comes first."""
    for chapter in reversed(findings.shown.values()):
        yield from chapter.advice(findings)


def what_held(findings: Results) -> Iterator[str]:
    for chapter in findings.shown.values():
        yield from chapter.held(findings)


def brief_text(findings: Results) -> str:
    if findings.is_trial:
        return f"{TRIAL}\n"
    sections = {"What held": what_held(findings), "Which method (a gain is the fall in Brier score)": advice(findings)}
    lines = []
    for title, said in sections.items():
        if wrapped := [textwrap.fill(each, 100, initial_indent="- ", subsequent_indent="  ") for each in said]:
            lines += [title, *wrapped]
    return "".join(f"{line}\n" for line in lines)
