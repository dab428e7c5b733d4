"""Every sentence of the report that states a result. None says more than its numbers do."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from reshift.report.effects import reading_name
from reshift.report.findings import Results
from reshift.report.formatting import number, percent, series, span
from reshift.studies.label_shift.names import cell_name, method_name
from reshift.studies.robustness.summary import SAFE_LEAD
from reshift.studies.thesis.reductions import LOSS_NAMES
from reshift.studies.thesis.sets import KEPT, TOO_POOR
from reshift.studies.verdicts import FAILS, INCONCLUSIVE, NOT_TESTED, VERDICTS


def tally(claims: pd.DataFrame) -> str:
    held, failed, open_, untested = (int((claims["verdict"] == verdict).sum()) for verdict in VERDICTS)
    counts = [
        f"{held} hold{'s' * (held == 1)}",
        f"{failed} do{'es' * (failed == 1)} not hold",
        f"{open_} {'is' if open_ == 1 else 'are'} {INCONCLUSIVE}",
        *([f"{untested} {'is' if untested == 1 else 'are'} {NOT_TESTED}"] if untested else []),
    ]
    return f"of {len(claims)} parts, {series(counts)}."


def by_rivals(claim: Mapping[str, Any]) -> str:
    """For a claim of the 2020 study, if the choice of rivals moves its verdict."""
    others = claim["by_rivals"].replace(", -", ", −")
    return f"Verdict and effect against {others}." if claim["depends_on"] else ""


def too_poor(findings: Results) -> str:
    sets, clauses = findings.table("thesis/unadjusted"), []
    for loss, name in LOSS_NAMES.items():
        dropped = sets[f"{loss}_status"] == TOO_POOR
        limit = findings.config["filters"][loss][1]
        clauses.append(f"{dropped.sum():,} ({percent(dropped.mean(), 0)}) for a {name} over {limit:g}")
    return f"Of the {len(sets):,} sets that pass the other filters, we drop as too poor {series(clauses)}."


def moved_by(findings: Results, choice: str) -> str:
    """The verdicts that differ when this choice alone is made the other way."""
    claims = findings.table("thesis/claims")
    other = claims[claims["reading"].str.startswith(f"{choice}: ")]
    both = findings.thesis_verdicts.merge(other, on="claim", suffixes=("", "_then"))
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
    verdicts = findings.thesis_verdicts.set_index("claim")["verdict"]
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


def label_shift(summary: pd.DataFrame) -> Iterator[str]:
    """For one dataset."""
    winners = {}
    for (shift, parameter, size), cell in summary[summary["headline"]].groupby(["shift", "parameter", "n"], sort=False):
        best = cell.loc[cell["mse"].idxmin()]
        winners[shift] = f"{method_name(best['estimator'])} (calibration: {method_name(best['calibration'])})"
        healthy = f" The test samples are in fact {percent(best['first_class_share'], 0)} healthy." * shift.startswith(
            "healthy"
        )
        yield (
            f"At {cell_name(shift, parameter, size)}, the least median error is "
            f"{number(best['mse'])}, by {winners[shift]}.{healthy}"
        )
    for shift, winner in winners.items():
        if (coded := winners.get(f"{shift}-as-coded")) is not None:
            outcome = "The winner is the same either way." if coded == winner else "The winner changes between the two."
            yield f"The authors' code draws this shift differently from how they describe it. {outcome}"
    if failed := int(summary["failed"].sum()):
        yield (
            f"In {failed:,} of {summary['trials'].sum():,} cases a method could not be "
            "used; those rank last, and trials.parquet gives each reason."
        )


def wrong_estimates(summary: pd.DataFrame) -> Iterator[str]:
    sides = summary[summary["direction"].isin(["inside", "beyond"]) & (summary["loss"] == "brier")]
    for (side, tolerance), rows in sides.iloc[::-1].groupby(["direction", "tolerance"], sort=False):
        by_adjuster = rows.set_index("adjuster")
        if {"bga-brier", "safe-bga-brier"} <= set(by_adjuster.index):
            safe, plain = by_adjuster.loc["safe-bga-brier"], by_adjuster.loc["bga-brier"]
            yield (
                f"{side.capitalize()} a tolerance of {tolerance:g}, safe BGA raises Brier score in "
                f"{percent(safe['harmed'])} of {safe['points']:,} points and BGA in {percent(plain['harmed'])}. "
                f"Their mean reductions are {percent(safe['estimate'])} and {percent(plain['estimate'])}."
            )


def estimated_shares(summary: pd.DataFrame) -> Iterator[str]:
    rows = summary[
        (summary["loss"] == "brier") & (summary["adjuster"] == "bga-brier") & (summary["estimator"] != "true shares")
    ]
    for estimator, own in rows.groupby("estimator"):
        gains, harms = own.loc[own["low"] > 0, "shifts"], own.loc[own["high"] < 0, "shifts"]
        yield (
            f"With shares from {estimator}, BGA surely lowers the mean Brier score under these "
            f"shifts: {series(gains)}. It surely raises it under: {series(harms)}."
        )


def labelled_rows(summary: pd.DataFrame) -> Iterator[str]:
    for loss, rows in summary[summary["adjuster"] == SAFE_LEAD].groupby("loss"):
        ahead, behind = (
            series(f"{count:,}" for count in rows.loc[side, "labelled"]) for side in (rows["low"] > 0, rows["high"] < 0)
        )
        yield (
            f"By {LOSS_NAMES[loss]}, the numbers of labelled rows at which safe BGA is "
            f"surely ahead: {ahead}. Those at which plain BCTS is: {behind}."
        )


def ranking(summary: pd.DataFrame) -> Iterator[str]:
    def points(value: float) -> str:
        return percent(value, 2).removesuffix("%")

    for row in summary[summary["adjuster"] == "bga-brier"].to_dict("records"):
        yield (
            f"With {row['task']}, BGA-Brier changes {row['metric']} by "
            f"{points(row['estimate'])} points ({span(row, points)})."
        )
