"""The results in words: each verdict's effect in plain units, and what it hangs on. None says more than its numbers."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import pandas as pd

from reshift.pipeline.methods.entrants import label_of
from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import number, percent, series, span
from reshift.pipeline.verdicts import FAILS, INCONCLUSIVE
from reshift.studies.thesis.choices import CHOICES, MAIN_READING
from reshift.studies.thesis.claims import PARTS
from reshift.studies.thesis.sets import KEPT

SHARES_OF_CASES = {"harms": "harms", "improves": "improves", "wins": "beats {rival} in"}
# Rows of a table of claims, by the name of the part.
Parts = dict[str, dict[str, Any]]


def by_part(claims: pd.DataFrame) -> Parts:
    return {row["claim"]: row for row in claims.to_dict("records")}


def main_verdicts(findings: Results) -> pd.DataFrame:
    claims = findings.table("thesis/claims")
    return claims[claims["reading"] == MAIN_READING]


def effect(claim: Mapping[str, Any], digits: int = 1) -> str:
    """For a row of a table of claims. A gain is the reduction in loss, and a case is a point."""
    part, estimate = PARTS[claim["claim"]], claim["estimate"]
    mean = part.means[0].against(claim["ppa"])
    method, rival = label_of(mean.adjuster), label_of(mean.rival)
    if not math.isfinite(estimate):
        return "–"
    if mean.quantity in SHARES_OF_CASES:
        return f"{method} {SHARES_OF_CASES[mean.quantity].format(rival=rival)} {percent(estimate, 0)} of cases"
    if part.baseline is None and mean.quantity == "lead":
        side = "leads by at least" if estimate > 0 else "trails by up to"
        return f"{method} {side} {100 * abs(estimate):.{digits}f} percentage points"
    if part.baseline is None:
        return f"{method} gains {percent(estimate, digits)}"
    baseline = claim["baseline"]
    if mean.quantity == "lead":
        own, rivals = percent(baseline + estimate, digits), percent(baseline, digits)
        lacks_premise = part.premise and claim["verdict"] == FAILS and estimate < 0
        remark = "; but there was no lead to lose" if lacks_premise else ""
        return f"{method} gains {own}, {rival} {rivals}{remark}"
    subject = method if len(part.means) == 2 else "The better one"
    return f"{subject} gains {percent(baseline * estimate, digits)}; with exact shares, {percent(baseline, digits)}"


def amount(value: float, part: str) -> str:
    """A part's effect, bare: a lead in percentage points, and anything else as a percentage."""
    quantity = PARTS[part].means[0].quantity
    if quantity == "lead":
        return _signed(100 * value) if math.isfinite(value) else "–"
    return percent(value, 0 if quantity in SHARES_OF_CASES else 1)


def _signed(points: float) -> str:
    """A verdict can hang on the sign, so a small value is not rounded to 0."""
    digits = 1 if abs(points) >= 0.05 else 2 if abs(points) >= 0.005 else 3
    return f"{points:+.{digits}f}".replace("-", "−") if points else "0.0"


def amounts(claim: Mapping[str, Any], ends: tuple[str, str] = ("low", "high")) -> str:
    """Its interval, or another range."""
    low, high = (claim[end] for end in ends)
    return span({"low": low, "high": high}, partial(amount, part=claim["claim"]))


def reading_name(reading: str) -> str:
    choice, _, value = reading.partition(": ")
    return CHOICES[choice].values[value] if value else reading


def reversal(claim: Mapping[str, Any]) -> str:
    """The choices that turn "holds" into "does not hold" or the reverse, in some combination; or "" if none does."""
    choices = [CHOICES[choice].subject for choice in claim["reversed_by"].split(", ") if choice]
    return series(choices, "or") if choices else ""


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
