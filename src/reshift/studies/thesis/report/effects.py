"""The thesis's verdicts under the configured choices, and the effect behind each in plain units."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from reshift.pipeline.methods.entrants import label_of
from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import percent, series, span
from reshift.pipeline.verdicts import CHOICES, FAILS
from reshift.studies.thesis.choices import MAIN_READING
from reshift.studies.thesis.claims import PARTS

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
