"""Which method the natural study favours under each state of knowledge. Every method that ran takes part."""

import math
from typing import NamedTuple

import pandas as pd

from reshift.studies.natural.names import KNOWLEDGE, LABELS, NATURAL, UNCHANGED, Row, knowledge_label
from reshift.studies.natural.summary import INTERVAL, SPREAD, Summaries, select

DOING_NOTHING = dict.fromkeys([*INTERVAL, *SPREAD], 0.0) | {"method": UNCHANGED, "unchanged": 1.0}


class Advice(NamedTuple):
    """The methods are rows of the summary by Brier score."""

    knowledge: str
    labelled: int
    best: Row
    # Of all the others, the one that gains most.
    rival: Row
    # The best one's mean less the rival's, with its interval.
    lead: Row

    @property
    def known(self) -> str:
        return knowledge_label(self.knowledge, self.labelled)

    @property
    def is_tie(self) -> bool:
        return _is_tie(self.lead)


def advise(summaries: Summaries) -> list[Advice]:
    """Numbers of labels that leave some targets out are not comparable, and get no advice."""
    rows = select(summaries.methods, shift=NATURAL, loss="brier").dropna(subset="estimate")
    most_targets = select(rows, knowledge=LABELS)["targets"].max()
    return [
        _advice(knowledge, int(labelled), cell, select(summaries.leads, knowledge=knowledge, labelled=labelled))
        for knowledge in KNOWLEDGE
        for labelled, cell in select(rows, knowledge=knowledge).groupby("labelled")
        if knowledge != LABELS or cell["targets"].max() == most_targets
    ]


def _advice(knowledge: str, labelled: int, cell: pd.DataFrame, leads: pd.DataFrame) -> Advice:
    nothing: Row = DOING_NOTHING | {"tasks": cell["tasks"].max()}
    ranked = sorted([nothing, *cell.to_dict("records")], key=lambda row: -round(row["estimate"], 9))

    def lead(method: Row, rival: Row) -> Row:
        if rival is nothing:
            return method
        if method is nothing:
            return {"estimate": -rival["estimate"], "low": -rival["high"], "high": -rival["low"]}
        return dict(select(leads, method=method["method"], rival=rival["method"]).iloc[0])

    # Exact zeros are never advised, and a mean that leaves out failures is no fair ground for advice.
    helpful = [row for row in ranked if row["estimate"] > 0 and not _is_tie(row)]
    helpful = [row for row in helpful if not row["zeros"] and not row["failed"]]
    tied = [row for row in helpful if row is helpful[0] or _is_tie(lead(helpful[0], row))]
    best = min(tied, key=lambda row: round(row["badly_harmed"], 2), default=nothing)
    rival = next(row for row in ranked if row is not best)
    return Advice(knowledge, labelled, best, rival, lead(best, rival))


def _is_tie(difference: Row) -> bool:
    """One task gives no interval, so there the mean decides."""
    if not math.isfinite(difference["low"]) and not math.isfinite(difference["high"]):
        return bool(abs(difference["estimate"]) < 1e-9)
    return bool(difference["low"] <= 0 <= difference["high"])
