"""The manual's tables of results."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from docs.refresh import front_page
from docs.refresh.blocks import markdown
from docs.refresh.findings import BLOCKS as FINDINGS
from reshift.pipeline.report.findings import Results
from reshift.studies.natural import report as natural
from reshift.studies.natural.summary import Summaries
from reshift.studies.thesis.report import leaderboard


def _by_error(findings: Results) -> pd.DataFrame:
    rows = leaderboard.ranking(findings, "all", errors=True).query("Loss == 'Brier score'")
    methods = ["BGA-Brier", "BGA-log", "PPA", "safe BGA-log"]
    rows = rows[rows["Error"].isin(["0", "0.04", "0.08"]) & rows["Method"].isin(methods)]
    cells = rows.assign(cell=rows["Mean"] + " (" + rows["Harmed"] + ")", Error="Error " + rows["Error"])
    return cells.pivot(index="Method", columns="Error", values="cell").reset_index()


def _of_natural(make: Callable[[Summaries], Any], *left_out: str) -> Callable[[Results], pd.DataFrame]:
    """A table of the report, without the columns that the manual has elsewhere or can spare."""
    return lambda findings: pd.DataFrame(make(natural.summaries_of(findings))).drop(columns=list(left_out))


def _assessing(summaries: Summaries) -> pd.DataFrame:
    return natural.assessing_table(summaries).query("Metric in ['precision', 'recall']")


TABLES: dict[str, Callable[[Results], pd.DataFrame | str]] = {
    "advice_notes": _of_natural(natural.notes),
    "which_method": _of_natural(natural.which_method, "Method", "95% interval", "Left alone", "By log loss"),
    "natural_findings": _of_natural(natural.details),
    "natural_learners": _of_natural(natural.learners_table, "Method"),
    "natural_counting": _of_natural(natural.counting_table, "Median task"),
    "natural_assessing": _of_natural(_assessing),
    **FINDINGS,
    "main_findings": front_page.thesis,
    "slides_verdict": front_page.study_of_2020,
    "by_error": _by_error,
}


def result_blocks(findings: Results) -> dict[str, Callable[[], str]]:
    def block(name: str) -> str:
        content = TABLES[name](findings)
        return content if isinstance(content, str) else markdown(content)

    return {name: partial(block, name) for name in TABLES}
