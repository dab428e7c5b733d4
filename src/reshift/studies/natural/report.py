"""What the natural study found, as sentences and small tables. Every figure comes from its summaries."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from reshift.core.diagnose.diagnosis import OTHER_SHIFT, PRIOR_SHIFT
from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import percent, series, span
from reshift.studies.natural import advice_text as advice
from reshift.studies.natural import names
from reshift.studies.natural.advice import advise
from reshift.studies.natural.advice_text import effect, one
from reshift.studies.natural.names import CONTROL, NATURAL, NOTHING, TRUE_SHARES, method_label, own_functions
from reshift.studies.natural.summary import Summaries, select


def summaries_of(results: Results) -> Summaries:
    return Summaries(*(results.table(f"natural/{name}") for name in Summaries._fields))


def details(summaries: Summaries) -> list[str]:
    """On the diagnosis, on exact zeros, and on users' own adjusters."""
    sentences = list(_of_diagnosis(summaries))
    by_log = select(summaries.methods, shift=NATURAL, loss="log", knowledge=TRUE_SHARES, method="bga-brier")
    for row in by_log.query("ruled_out > 0").to_dict("records"):
        sentences.append(
            f"Given the true shares, BGA-Brier gives the true class exactly 0 in {row['ruled_out']:,} rows. "
            f"By log loss it {effect(row)}."
        )
    for key in own_functions(summaries.methods["method"]):
        if own := one(summaries, TRUE_SHARES, key):
            sentences.append(f"Given the true shares, {key} {effect(own)}.")
    failures = select(summaries.methods, loss="brier").groupby("method")["failed"].sum()
    for count, keys in failures[failures > 0].groupby(failures):
        methods = series(map(method_label, keys.index))
        sentences.append(f"The means leave out {count:,} failed corrections{' each' * (len(keys) > 1)} of {methods}.")
    return sentences


def _of_diagnosis(summaries: Summaries) -> Iterator[str]:
    verdicts = select(summaries.verdicts, test="features").set_index(["shift", "verdict"])["estimate"]
    for shift, name in ((NATURAL, "natural targets"), (CONTROL, "true prior shifts")):
        if (shift, OTHER_SHIFT) in verdicts:
            other, prior = (percent(verdicts[shift, each], 0) for each in (OTHER_SHIFT, PRIOR_SHIFT))
            yield f"With features, {other} of {name} are called “other shift”, and {prior} “prior shift”."
    blind, gated = (one(summaries, NOTHING, each, shift=CONTROL) for each in (names.ESTIMATE, names.GATED_BY_FEATURES))
    if blind and gated:
        yield f"On true prior shifts, estimating the shares {effect(blind)}. Only on “prior shift”, it {effect(gated)}."


def _figures(row: dict[str, Any]) -> dict[str, str]:
    return {
        "Known": names.knowledge_label(row["knowledge"], row["labelled"]),
        "Method": method_label(row["method"]),
        "Mean gain": percent(row["estimate"]),
        "95% interval": span(row, percent),
        "Median task": percent(row["median"]),
        "Harmed": percent(row["harmed"]),
        "Badly harmed": percent(row["badly_harmed"]),
        "Left alone": percent(row["unchanged"], 0),
    } | ({"True class given 0 (rows)": f"{row['ruled_out']:,}"} if row["loss"] == "log" else {})


def _ranked(summaries: Summaries, loss: str) -> list[dict[str, Any]]:
    rows = select(summaries.methods, shift=NATURAL, loss=loss).sort_values(["labelled", "estimate"], ascending=[1, 0])
    return [row for knowledge in names.KNOWLEDGE for row in select(rows, knowledge=knowledge).to_dict("records")]


def results_table(summaries: Summaries, loss: str) -> pd.DataFrame:
    """Every method under every state of knowledge."""
    return pd.DataFrame([_figures(row) | {"Targets": f"{row['targets']:,}"} for row in _ranked(summaries, loss)])


def tracking_table(summaries: Summaries) -> pd.DataFrame:
    """`track`, and the rival that gains most, for each supply of labels."""
    table = []
    for supply in (each.knowledge for each in advise(summaries) if each.knowledge in names.SUPPLIES):
        leads = select(summaries.leads, knowledge=supply, method=names.TRACK).sort_values("estimate")
        lead = leads.iloc[0]
        tracked, rival = (one(summaries, supply, method) for method in (names.TRACK, lead["rival"]))
        if tracked and rival:
            points = f"{_points(lead['estimate'])} ({span(lead, _points)})"
            table += [_figures(tracked) | {"Lead, in points": points}, _figures(rival) | {"Known": ""}]
    columns = ["Known", "Method", "Mean gain", "Median task", "Badly harmed", "Lead, in points"]
    return pd.DataFrame(table, columns=columns).fillna("")


def _points(difference: float) -> str:
    return percent(difference).removesuffix("%")


def counting_table(summaries: Summaries) -> pd.DataFrame:
    table = [
        (
            str(row["labelled"]),
            method_label(row["method"]),
            *(_points(row[column]) for column in ("error", "median_error", "width")),
            *(percent(row[column]) for column in ("covered", "worst_task")),
        )
        for row in select(summaries.counts, quantity=names.SHARE).to_dict("records")
    ]
    heads = ["Labels", "Method", "Mean error", "Median task", "Width", "Covered", "In the worst task"]
    return pd.DataFrame(table, columns=heads)


def assessing_table(summaries: Summaries) -> pd.DataFrame:
    """Each method's mean error, and then the interval of `assess`."""
    methods = names.ASSESS, names.LABELS_ALONE, names.PPI, names.OLD_CALIBRATION
    table = []
    for (labelled, metric), cell in summaries.counts.groupby(["labelled", "quantity"]):
        if metric != names.SHARE:
            rows = cell.set_index("method")
            ours = rows.loc[names.ASSESS]
            points = map(_points, [*rows.loc[list(methods), "error"], ours["width"]])
            table.append((str(labelled), metric, *points, percent(ours["covered"]), percent(ours["worst_task"])))
    heads = ["Labels", "Metric", *(f"Error of {method_label(each)}" for each in methods)]
    return pd.DataFrame(table, columns=[*heads, "Width", "Covered", "In the worst task"])


def learners_table(summaries: Summaries) -> pd.DataFrame:
    """The advised method's mean gain with each learner. Refitting follows in brackets, where it was tried."""
    table = []
    for each in advise(summaries):
        cell = select(summaries.learners, knowledge=each.knowledge, labelled=each.labelled)
        ours, refitted = (
            select(cell, method=method).set_index("learner")["estimate"].map(percent)
            for method in (each.best["method"], names.REFIT)
        )
        gains = {key: f"{gain} ({refitted[key]})" if key in refitted else gain for key, gain in ours.items()}
        table.append({"What you know": each.known, "Method": method_label(each.best["method"])} | gains)
    return pd.DataFrame(table).fillna("–")


def _block(make: Callable[[Summaries], Any]) -> Callable[[Results], pd.DataFrame]:
    return lambda results: pd.DataFrame(make(summaries_of(results)))


MANUAL_TABLES = {
    "advice_notes": _block(advice.notes),
    "which_method": _block(advice.short_table),
    "natural_findings": _block(details),
    "natural_learners": _block(learners_table),
    "natural_counting": _block(counting_table),
    "natural_assessing": _block(assessing_table),
}
