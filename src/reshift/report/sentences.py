"""Every sentence of the report that states a result. None says more than its numbers do."""

from collections.abc import Iterator

import pandas as pd

from reshift.report.findings import Findings
from reshift.report.formatting import number, percent, series, span
from reshift.studies.label_shift.names import cell_name, method_name
from reshift.studies.thesis.claims import MAIN_READING
from reshift.studies.thesis.reductions import LOSS_NAMES
from reshift.studies.verdicts import FAILS, HOLDS, INCONCLUSIVE


def tally(claims: pd.DataFrame) -> str:
    counts = claims["verdict"].value_counts()
    held, failed, open_ = (int(counts.get(verdict, 0)) for verdict in (HOLDS, FAILS, INCONCLUSIVE))
    return (
        f"Of {len(claims)} parts, {held} hold{'s' * (held == 1)}, {failed} do{'es' * (failed == 1)} not hold "
        f"and {open_} {'is' if open_ == 1 else 'are'} inconclusive."
    )


def sensitivity(findings: Findings) -> Iterator[str]:
    main = findings.thesis_verdicts.set_index("claim")["verdict"]
    for reading, claims in findings.thesis_claims.groupby("reading", sort=False):
        changes = [
            f"{row.claim} ({main[row.claim]} → {row.verdict})"
            for row in claims.itertuples()
            if row.verdict != main[row.claim]
        ]
        if reading != MAIN_READING:
            yield f"With {reading}, " + (
                f"these verdicts change: {series(changes)}." if changes else "no verdict changes."
            )


def drivers(findings: Findings) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each part of F and G that is not shown to hold: a sentence, and the rows behind it."""
    verdicts = findings.thesis_verdicts.set_index("claim")["verdict"]
    for claim, rows in findings.drivers.groupby("claim"):
        if verdicts[claim] != HOLDS:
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
        if {"BGA", "safe BGA"} <= set(by_adjuster.index):
            safe, plain = by_adjuster.loc["safe BGA"], by_adjuster.loc["BGA"]
            yield (
                f"{side.capitalize()} a tolerance of {tolerance:g}, safe BGA raises Brier score in "
                f"{percent(safe['harmed'])} of {safe['points']:,} points and BGA in {percent(plain['harmed'])}. "
                f"Their mean reductions are {percent(safe['estimate'])} and {percent(plain['estimate'])}."
            )


def estimated_shares(summary: pd.DataFrame) -> Iterator[str]:
    rows = summary[
        (summary["loss"] == "brier") & (summary["adjuster"] == "BGA") & (summary["estimator"] != "true shares")
    ]
    for estimator, own in rows.groupby("estimator"):
        gains, harms = own.loc[own["low"] > 0, "shifts"], own.loc[own["high"] < 0, "shifts"]
        yield (
            f"With shares from {estimator}, BGA surely lowers the mean Brier score under these "
            f"shifts: {series(gains)}. It surely raises it under: {series(harms)}."
        )


def labelled_rows(summary: pd.DataFrame) -> Iterator[str]:
    for loss, rows in summary[summary["adjuster"] == "safe BGA less recalibration"].groupby("loss"):
        ahead, behind = (
            series(f"{count:,}" for count in rows.loc[side, "labelled"]) for side in (rows["low"] > 0, rows["high"] < 0)
        )
        yield (
            f"By {LOSS_NAMES[loss]}, the numbers of labelled rows at which safe BGA is "
            f"surely ahead: {ahead}. Those at which recalibration is: {behind}."
        )


def ranking(summary: pd.DataFrame) -> Iterator[str]:
    def points(value: float) -> str:
        return percent(value, 2).removesuffix("%")

    for row in summary[summary["adjuster"] == "BGA-Brier"].to_dict("records"):
        yield (
            f"With {row['task']}, BGA-Brier changes {row['metric']} by "
            f"{points(row['estimate'])} points ({span(row, points)})."
        )
