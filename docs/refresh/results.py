"""The manual's tables of results."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from docs.refresh.blocks import markdown
from reshift.report import brief, natural, sentences, tables
from reshift.report.findings import Findings
from reshift.report.formatting import depends_on, number, span

# The thesis's main findings in plain words, each with the parts that test it.
MAIN_FINDINGS = {
    "By Brier score, BGA-Brier beats BGA-log": ["A"],
    "By log loss, BGA-log beats BGA-Brier": ["B1"],
    "If only the shares changed and they are known exactly, BGA beats PPA": ["C-brier", "C-log"],
    "If they are 8 points off, PPA still does well": ["E1-brier", "E1-log"],
    "If they are 8 points off, BGA often does harm": ["E2-brier", "E2-log"],
    "If more than the shares changed, BGA beats PPA by far in Brier score": ["F2"],
    "After the largest such shifts, BGA cuts Brier score by nearly 40%, even with wrong shares": ["G"],
    "If more than the shares changed, BGA is mostly better than PPA in log loss": ["H1"],
}


def main_findings(findings: Findings) -> pd.DataFrame:
    verdicts, rows = findings.thesis_verdicts.set_index("claim"), []
    for statement, names in MAIN_FINDINGS.items():
        parts = verdicts.loc[names]
        first, last = parts["verdict"].iloc[[0, -1]]
        verdict = first if first == last else f"{first} by Brier score, {last} by log loss"
        choices = dict.fromkeys(choice for each in parts["depends_on"] for choice in each.split(", "))
        rows.append((statement, verdict, depends_on({"depends_on": ", ".join(choices)}) or "none"))
    return pd.DataFrame(rows, columns=["The thesis says", "Here", "Choices that change this"])


def _parts(claims: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (
            row["claim"].partition("-")[0] if "by_rivals" in row else row["claim"],
            row["statement"],
            row["test"],
            f"{number(row['estimate'])} ({span(row)})",
            row["verdict"],
            f"{depends_on(row).capitalize()}. {sentences.across_choices(row)}" if row["depends_on"] else "None",
        )
        for row in claims.to_dict("records")
    ]
    return pd.DataFrame(rows, columns=["Part", "Claim", "Test", "Effect (95% interval)", "Verdict", "Changes with"])


def _kept(findings: Findings) -> pd.DataFrame:
    return tables.counts(findings).query("Outcome == 'kept'").drop(columns="Outcome")


def _by_error(findings: Findings, shifts: str) -> pd.DataFrame:
    rows = tables.leaderboard(findings, shifts, errors=True).query("Loss == 'Brier score'")
    rows = rows[rows["Error"].isin(["0", "0.04", "0.08"])]
    cells = rows.assign(cell=rows["Mean"] + " (" + rows["Harmed"] + " harmed)", Error="Error " + rows["Error"])
    return cells.pivot(index="Method", columns="Error", values="cell").reset_index()


def _robustness(findings: Findings) -> pd.DataFrame:
    tellers = sentences.wrong_estimates, sentences.estimated_shares, sentences.labelled_rows, sentences.ranking
    return pd.DataFrame(
        [line for tell in tellers for line in tell(findings.table(f"robustness/{tell.__name__}_summary"))]
    )


TABLES: dict[str, Callable[[Findings], pd.DataFrame]] = natural.MANUAL_TABLES | {
    "advice": lambda findings: pd.DataFrame(brief.advice(findings)),
    "main_findings": main_findings,
    "thesis_parts": lambda findings: _parts(findings.thesis_verdicts),
    "slides_parts": lambda findings: _parts(findings.table("label_shift/claims")),
    "kept": _kept,
    "never_kept": lambda findings: pd.DataFrame({"": list(sentences.never_kept(findings.table("thesis/filtered")))}),
    "readings": tables.readings,
    "leaderboard": tables.leaderboard,
    "all_shifts_by_error": partial(_by_error, shifts="all"),
    "prior_shift_by_error": partial(_by_error, shifts="prior"),
    "robustness": _robustness,
}


def result_blocks(findings: Findings) -> dict[str, Callable[[], str]]:
    def block(name: str) -> str:
        return markdown(TABLES[name](findings))

    return {name: partial(block, name) for name in TABLES}
