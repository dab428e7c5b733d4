"""Every sentence of the report that states a result. None says more than its numbers do."""

from collections.abc import Iterator

import pandas as pd

from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import number, percent, series
from reshift.pipeline.verdicts import FAILS, INCONCLUSIVE
from reshift.studies.thesis.report.effects import main_verdicts, reading_name
from reshift.studies.thesis.sets import KEPT


def moved_by(findings: Results, choice: str) -> str:
    """The verdicts that differ when this choice alone is made the other way."""
    claims = findings.table("thesis/claims")
    other = claims[claims["reading"].str.startswith(f"{choice}: ")]
    both = main_verdicts(findings).merge(other, on="claim", suffixes=("", "_then"))
    moved = both[both["verdict"] != both["verdict_then"]].groupby(["verdict", "verdict_then"])["claim"]
    clauses = [f"{series(parts)} from “{here}” to “{then}”" for (here, then), parts in moved]
    return f"With {reading_name(other['reading'].iloc[0])}, " + (
        f"these verdicts move: {'; '.join(clauses)}." if clauses else "no verdict moves."
    )


def never_kept(outcomes: pd.DataFrame) -> Iterator[str]:
    """The kinds of shift that some rates leave without a set, under both losses."""
    kept = outcomes.assign(sets=outcomes["sets"].where(outcomes["outcome"] == KEPT, 0))
    for kind, rows in kept.groupby("shifts", sort=False):
        by_rate = rows.groupby("rate")["sets"].sum()
        if len(empty := by_rate.index[by_rate == 0]):
            rates = f"rate{'s' * (len(empty) > 1)} {series(f'{rate:g}' for rate in empty)}"
            yield f"No set of {kind} shift{' alone' * ('+' not in kind)} survives at the {rates}."


def drivers(findings: Results) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each part of F and G that is not shown to hold: a sentence, and the rows behind it."""
    verdicts = main_verdicts(findings).set_index("claim")["verdict"]
    for claim, rows in findings.table("thesis/drivers").groupby("claim"):
        if verdicts[claim] in (FAILS, INCONCLUSIVE):
            ordered = rows.sort_values("estimate")
            weakest, strongest = ordered.iloc[0], ordered.iloc[-1]
            verdict = "is inconclusive" if verdicts[claim] == INCONCLUSIVE else FAILS
            yield (
                f"{claim} {verdict}. {weakest['scope']} is lowest under {weakest['shifts']} shift "
                f"({number(weakest['estimate'])}, {percent(weakest['share'], 0)} of the points) and highest under "
                f"{strongest['shifts']} shift ({number(strongest['estimate'])}, {percent(strongest['share'], 0)}).",
                ordered,
            )
