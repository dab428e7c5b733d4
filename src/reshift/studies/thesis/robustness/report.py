"""What the robustness experiments found, as sentences."""

from collections.abc import Iterator

import pandas as pd

from reshift.pipeline.report.formatting import percent, series, span
from reshift.studies.thesis.columns import LOSS_NAMES
from reshift.studies.thesis.robustness.summary import SAFE_LEAD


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
