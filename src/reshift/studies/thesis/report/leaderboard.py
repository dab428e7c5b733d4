"""The comparison of all entrants as text: the ranking, every pair, and each dataset."""

from collections.abc import Iterator
from itertools import pairwise

import pandas as pd

from reshift.pipeline.methods.entrants import label_of
from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import number, percent, span, whole
from reshift.studies.thesis.columns import LOSS_NAMES
from reshift.studies.thesis.leaderboard import ALL, rows_of


def ranking(findings: Results, shifts: str = ALL, errors: bool = False) -> pd.DataFrame:
    """For one kind of shift: over all errors, or for each of the `errors`. Only the overall one has the times."""
    ranked = findings.table("thesis/leaderboard")
    timed = shifts == ALL and not errors
    times = findings.table("times").set_index("adjuster")["milliseconds_a_set"] if timed else None
    rows = [
        {"Loss": LOSS_NAMES[row["loss"]]}
        | ({"Error": row["error"]} if errors else {})
        | {"Method": label_of(row["adjuster"]), "Rank": str(row["rank"])}
        | {name.capitalize(): percent(row[name]) for name in ("mean", "median", "harmed")}
        | {"Mean rank": number(row["mean_rank"], 1), "Tied with next": "yes" if row["tied_with_next"] else ""}
        | {"Lead over PPA": percent(row["lead_over_ppa"]), "95% interval": span(row, percent)}
        | ({"Lead over PPA": "", "95% interval": ""} if row["adjuster"] == "ppa" else {})
        | ({"Failed": whole(row["failed"])} if ranked["failed"].any() else {})
        | ({} if times is None else {"ms a set": number(times.get(row["adjuster"]), 2)})
        for row in rows_of(ranked, shifts, by_error=errors).to_dict("records")
    ]
    return pd.DataFrame(rows)


def ties(findings: Results) -> Iterator[str]:
    for loss, rows in rows_of(findings.table("thesis/leaderboard")).groupby("loss"):
        tied = [
            f"{label_of(higher['adjuster'])} and {label_of(lower['adjuster'])}"
            for higher, lower in pairwise(rows.to_dict("records"))
            if higher["tied_with_next"]
        ]
        outcome = (
            f"these neighbours cannot be told apart: {'; '.join(tied)}" if tied else "all neighbours can be told apart"
        )
        yield f"By {LOSS_NAMES[str(loss)]}, {outcome}."


def pairs(findings: Results) -> pd.DataFrame:
    rows = [
        (
            *(LOSS_NAMES[row["loss"]], label_of(row["adjuster"]), label_of(row["rival"])),
            *(percent(row["lead"]), span(row, percent), whole(row["datasets_won"]), whole(row["datasets_lost"])),
            "yes" if row["told_apart"] else "no",
        )
        for row in findings.table("thesis/comparisons").to_dict("records")
    ]
    return pd.DataFrame(rows, columns=["Loss", "Method", "Rival", "Lead", "95% interval", "Won", "Lost", "Told apart"])


def by_dataset(findings: Results) -> pd.DataFrame:
    """Each entrant's mean gain."""
    table = findings.table("thesis/by_dataset")
    means = table.pivot(index=["loss", "dataset"], columns="adjuster", values="mean")[table["adjuster"].unique()]
    named = means.map(percent).rename(index=LOSS_NAMES, level="loss").rename(columns=label_of)
    return named.rename_axis(["Loss", "Dataset"]).reset_index()


def advice(findings: Results) -> Iterator[str]:
    """The two best, with the smallest and the largest error in the shares."""
    rows = rows_of(findings.table("thesis/leaderboard"), by_error=True).query("loss == 'brier'").dropna(subset="mean")
    errors = sorted(set(rows["error"]), key=lambda error: abs(float(error)))
    clauses = []
    for error in dict.fromkeys(errors[:1] + errors[-1:]):
        ranked = rows[rows["error"] == error].sort_values("rank", kind="stable").to_dict("records")
        shares = f"shares that are off by {100 * float(error):g} points" if float(error) else "the true shares"
        first, *second = (
            f"{label_of(row['adjuster'])} (mean {percent(row['mean'], 0)}, median {percent(row['median'], 0)}, "
            f"harms {percent(row['harmed'], int(row['harmed'] < 0.01)) if row['harmed'] else 'none'})"
            for row in ranked[:2]
        )
        verb = "ties with" if ranked[0]["tied_with_next"] else "leads"
        clauses.append(f"with {shares}, {' '.join([first, verb, *second]) if second else first}")
    if clauses:
        yield f"Under artificial shifts: {'; '.join(clauses)}."
