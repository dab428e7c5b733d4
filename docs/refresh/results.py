"""The manual's tables of results."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from docs.refresh import front_page
from docs.refresh.blocks import markdown
from docs.refresh.findings import BLOCKS as FINDINGS
from reshift.pipeline.report.findings import Results
from reshift.studies.natural import report as natural
from reshift.studies.thesis.report import leaderboard


def _by_error(findings: Results) -> pd.DataFrame:
    rows = leaderboard.ranking(findings, "all", errors=True).query("Loss == 'Brier score'")
    methods = ["BGA-Brier", "BGA-log", "PPA", "safe BGA-log"]
    rows = rows[rows["Error"].isin(["0", "0.04", "0.08"]) & rows["Method"].isin(methods)]
    cells = rows.assign(cell=rows["Mean"] + " (" + rows["Harmed"] + ")", Error="Error " + rows["Error"])
    return cells.pivot(index="Method", columns="Error", values="cell").reset_index()


def _of_natural(name: str, *left_out: str) -> Callable[[Results], pd.DataFrame]:
    """A table of the report, without the columns that the manual has elsewhere or can spare."""
    return lambda findings: natural.MANUAL_TABLES[name](findings).drop(columns=list(left_out))


def _assessing(findings: Results) -> pd.DataFrame:
    table = natural.MANUAL_TABLES["natural_assessing"](findings)
    return table[table["Metric"].isin(["precision", "recall"])]


TABLES: dict[str, Callable[[Results], pd.DataFrame | str]] = {
    **natural.MANUAL_TABLES,
    "natural_learners": _of_natural("natural_learners", "Method"),
    "natural_counting": _of_natural("natural_counting", "Median task"),
    "natural_assessing": _assessing,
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
