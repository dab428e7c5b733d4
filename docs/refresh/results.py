"""The manual's tables of results."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from docs.refresh import front_page
from docs.refresh.blocks import markdown
from reshift.report import label_shift, leaderboard, natural, sentences, tables
from reshift.report.findings import Results


def _kept(findings: Results) -> pd.DataFrame:
    return tables.counts(findings).query("Outcome == 'kept'").drop(columns="Outcome")


def _by_error(findings: Results, shifts: str) -> pd.DataFrame:
    rows = leaderboard.ranking(findings, shifts, errors=True).query("Loss == 'Brier score'")
    rows = rows[rows["Error"].isin(["0", "0.04", "0.08"])]
    cells = rows.assign(cell=rows["Mean"] + " (" + rows["Harmed"] + " harmed)", Error="Error " + rows["Error"])
    return cells.pivot(index="Method", columns="Error", values="cell").reset_index()


def _robustness(findings: Results) -> pd.DataFrame:
    tellers = sentences.wrong_estimates, sentences.estimated_shares, sentences.labelled_rows, sentences.ranking
    return pd.DataFrame(
        [line for tell in tellers for line in tell(findings.table(f"robustness/{tell.__name__}_summary"))]
    )


TABLES: dict[str, Callable[[Results], pd.DataFrame | str]] = {
    **natural.MANUAL_TABLES,
    "main_findings": front_page.thesis,
    "slides_verdict": front_page.study_of_2020,
    "thesis_parts": tables.thesis_parts,
    "slides_parts": label_shift.by_dataset,
    "slides_claims": label_shift.statements,
    "kept": _kept,
    "never_kept": lambda findings: pd.DataFrame({"": list(sentences.never_kept(findings.table("thesis/filtered")))}),
    "readings": tables.readings,
    "leaderboard": leaderboard.ranking,
    "all_shifts_by_error": partial(_by_error, shifts="all"),
    "prior_shift_by_error": partial(_by_error, shifts="prior"),
    "robustness": _robustness,
}


def result_blocks(findings: Results) -> dict[str, Callable[[], str]]:
    def block(name: str) -> str:
        content = TABLES[name](findings)
        return content if isinstance(content, str) else markdown(content)

    return {name: partial(block, name) for name in TABLES}
