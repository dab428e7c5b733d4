"""The main tables as text, with their headings. The page, the LaTeX files and the manual all show these."""

from typing import Any

import pandas as pd

from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import number, percent, span, whole
from reshift.studies.thesis.choices import CHOICES
from reshift.studies.thesis.columns import LOSS_NAMES
from reshift.studies.thesis.counts import THESIS, with_ratios
from reshift.studies.thesis.report import headlines
from reshift.studies.thesis.report.sentences import by_part, main_verdicts, reversal
from reshift.studies.thesis.sets import KEPT
from reshift.studies.thesis.sources import by_source


def claims(findings: Results) -> pd.DataFrame:
    """Of both studies, with the numbers of each test."""
    ours = by_part(main_verdicts(findings)) if findings.shows("thesis") and not findings.is_trial else {}
    rows = [
        {"Part": _part_name(row["claim"]), "Claim": row["statement"]}
        | {"Effect": number(row["estimate"]), "95% interval": span(row), "Verdict": row["verdict"]}
        | {"Can be reversed by": reversal(ours[row["claim"]]) if row["claim"] in ours else ""}
        for row in findings.verdicts.to_dict("records")
    ]
    return pd.DataFrame(rows, columns=["Part", "Claim", "Effect", "95% interval", "Verdict", "Can be reversed by"])


def _part_name(claim: str) -> str:
    """A claim of the slides carries its dataset and its shift."""
    return claim.replace("-", ", ", 2) if claim.startswith("L") else claim


def counts(findings: Results) -> pd.DataFrame:
    rows = [
        (LOSS_NAMES[row.experiment], row.unit, row.outcome, whole(row.count), whole(row.thesis))
        for row in findings.table("thesis/counts").astype({"thesis": float}).itertuples()
    ]
    return pd.DataFrame(rows, columns=["Loss", "Unit", "Outcome", "Here", "Thesis"])


def readings(findings: Results) -> pd.DataFrame:
    """Points a set and sets a fold: the thesis's, then ours under each reading."""
    keys = ["correlation", "covariate_end", "shift_measure"]
    named = {"the thesis's own counts": {loss: with_ratios(THESIS[loss]) for loss in LOSS_NAMES}}
    for values, rows in findings.table("thesis/ratios").groupby(keys, sort=False):
        name = ", ".join(CHOICES[key].values[value] for key, value in zip(keys, values, strict=True))
        named[name] = rows.set_index("loss").to_dict("index")
    cells = [
        (
            name,
            " / ".join(whole(ratios[loss]["points"]) for loss in LOSS_NAMES),
            " / ".join(number(ratios[loss]["points_per_set"], 2) for loss in LOSS_NAMES),
            " / ".join(number(ratios[loss]["sets_per_fold"], 1) for loss in LOSS_NAMES),
        )
        for name, ratios in named.items()
    ]
    return pd.DataFrame(cells, columns=["Reading (Brier score / log loss)", "Points", "Points a set", "Sets a fold"])


def filtered(findings: Results, loss: str) -> pd.DataFrame:
    """For each kind of shift and rate: the sets kept, and what removed the others."""
    outcomes = findings.table("thesis/filtered")
    own = outcomes[outcomes["experiment"] == loss]
    table = own.pivot_table("sets", ["shifts", "rate"], "outcome", "sum", fill_value=0, sort=False)
    table = table.reindex(columns=[KEPT, *sorted(set(own["outcome"]) - {KEPT})], fill_value=0).map(whole)
    table = table.rename(columns=str.capitalize).reset_index().rename(columns={"shifts": "Shift", "rate": "Rate"})
    return table.astype({"Rate": str})


def table_3(findings: Results) -> pd.DataFrame:
    table = findings.table("thesis/table_3").set_index("row")
    return table.map(number, digits=4).rename_axis("").reset_index()


def harm(findings: Results) -> pd.DataFrame:
    """How often the rule is right on each side of its line."""
    theirs = [findings.table("heiser2019/harm")] if findings.shows("heiser2019") else []
    sources = by_source(findings.table("thesis/harm"), *theirs)
    rows = [(name, *map(_harmed, headlines.sides(own))) for name, own in sources.items()]
    return pd.DataFrame(rows, columns=["Source", "Harmed if error > miss", "Harmed otherwise"])


def _harmed(side: dict[str, Any]) -> str:
    return f"{percent(side['estimate'])} ({span(side, percent)}) of {side['points']:,}" if side["points"] else "–"
