"""What the natural study found, as sentences and small tables. Every figure and choice comes from its summaries.

Backticks mark code.
"""

from collections.abc import Iterator

import pandas as pd

from reshift.core.adjust.adjusters import METHODS
from reshift.core.diagnose.diagnosis import OTHER_SHIFT, PRIOR_SHIFT
from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.formatting import percent, series, span
from reshift.studies.natural import names
from reshift.studies.natural.advice import Advice, advise
from reshift.studies.natural.names import LAST_PERIOD, NATURAL, NOTHING, TRUE_SHARES, UNCHANGED, Row, method_label
from reshift.studies.natural.summary import Summaries, select

CALLS = {
    "bga-brier": '`adjust(loss="brier")`',
    "bga-log": "`adjust`",
    "ppa": '`adjust(method="ppa", source_prior=…)`',
    names.CALIBRATE_ONLY: "`estimate_prior(…).calibrator.transform(new)`",
    names.RECALIBRATE_ONLY: "`Recalibrator().fit(old, labels).transform(new)`",
    names.RECALIBRATE: "`recalibrate`",
    names.NEWEST: "`Recalibrator().fit(last, labels).transform(new)`",
    names.TRACK: "`track`",
    names.GATED_BY_FEATURES: "`diagnose`; `estimate` only on “prior shift”",
    names.REFIT: "train the model again, on the new labels",
    UNCHANGED: "leave them as they are",
}


def summaries_of(results: Results) -> Summaries:
    return Summaries(*(results.table(f"natural/{name}") for name in Summaries._fields))


def sentences(summaries: Summaries) -> Iterator[str]:
    """For a first screen: knowing the shares, the fewest labels, and nothing."""
    openings = {TRUE_SHARES: "know the new shares", names.LABELS: "can label {} new rows", NOTHING: "know nothing"}
    for advice in (each for each in advise(summaries) if each.knowledge in openings):
        opening, method = openings.pop(advice.knowledge).format(advice.labelled), advice.best["method"]
        use = f"use {method_label(method)}: it {effect(advice.best)}"
        if method == UNCHANGED:
            use = "leave the predictions as they are"
        # A badly calibrated learner has the most to gain, and may carry the mean.
        if len(gains := _by_learner(summaries, advice, method)) > 1:
            least, most = (f"{percent(gains[learner])} with {learner}" for learner in (gains.idxmin(), gains.idxmax()))
            use += f"; its gain runs from {least} to {most}"
        yield f"If you {opening}, {use}. The strongest rival is {_rival(advice)}."


def _rival(advice: Advice) -> str:
    rival, lead = advice.rival, advice.lead["estimate"]
    outcome = "a tie" if advice.is_tie else f"{100 * abs(lead):.1f} points {'behind' if lead > 0 else 'ahead'}"
    if lead < 0 and (rival["zeros"] or rival["failed"]):
        outcome += ", but it gives exact zeros" if rival["zeros"] else ", but it sometimes fails"
    return f"{method_label(rival['method'])}: {percent(rival['estimate'])}, {outcome}"


def effect(row: Row) -> str:
    mean, median = row["estimate"], row["median"]
    typical = percent(abs(median))
    if (mean < 0) != (median < 0):
        typical = f"a {'loss' if median < 0 else 'gain'} of {typical}"
    harm = f"badly harms {_share(row['badly_harmed'])} of the targets"
    return f"{'loses' if mean < 0 else 'gains'} {percent(abs(mean))} ({typical} in the median task) and {harm}"


def _share(share: float) -> str:
    return "none" if share == 0 else percent(share, 0 if 0.01 <= share <= 0.99 or share == 1 else 1)


def _tasks(count: int, kind: str = "task") -> str:
    return f"{count} {kind}{'s' * (count != 1)}"


def _by_learner(summaries: Summaries, advice: Advice, method: str) -> pd.Series:
    rows = select(summaries.learners, knowledge=advice.knowledge, labelled=advice.labelled, method=method)
    return rows.set_index("learner")["estimate"]


def notes(summaries: Summaries) -> Iterator[str]:
    """What the table of advice would otherwise leave out."""
    tasks = {each.knowledge: int(each.best["tasks"]) for each in advise(summaries)}
    if TRUE_SHARES in tasks:
        scope = f"The figures are from {_tasks(tasks[TRUE_SHARES], 'real task')}"
        if LAST_PERIOD in tasks:
            scope += f"; what needs periods is from the {tasks[LAST_PERIOD]} that shift over time"
        yield f"{scope}. The built-in tasks shaped `recalibrate` and `track`, so expect less of those on yours."
    if (ppa := summaries.one(TRUE_SHARES, "ppa")) and (mean := summaries.one(TRUE_SHARES, "ppa-mean")):
        yield (
            f"With the new shares, PPA {effect(ppa)}. Taking the mean prediction for the old shares (PPA-mean), "
            f"it {effect(mean)}."
        )
    stale = [row for key in ("bga-log", "ppa") if (row := summaries.one(LAST_PERIOD, key))]
    if stale:
        harms = series(f"{method_label(row['method'])} badly harms {_share(row['badly_harmed'])}" for row in stale)
        yield f"With the last period's shares taken as exact, {harms} of the targets."
    yield from _of_refitting(summaries)
    if blind := summaries.one(NOTHING, names.ESTIMATE):
        yield f"Estimating the shares from unlabelled rows {effect(blind)}.{_behind_a_diagnosis(summaries)}"


def _of_refitting(summaries: Summaries) -> Iterator[str]:
    """The means over learners may hide that it wins with one of them."""
    wins: dict[str, list[str]] = {}
    for (learner, knowledge, labelled), cell in summaries.learners.groupby(["learner", "knowledge", "labelled"]):
        best = cell.loc[cell["estimate"].idxmax()]
        if best["method"] == names.REFIT and best["estimate"] > 0:
            wins.setdefault(learner, []).append(f"“{names.knowledge_label(knowledge, labelled).lower()}”")
    if wins:
        cases = "; ".join(f"for `{learner}` with {series(known)}" for learner, known in wins.items())
        yield f"Refitting the model on the new labels gains most {cases}. Elsewhere a correction gains more."
    elif (summaries.learners["method"] == names.REFIT).any():
        yield "Refitting the model on the new labels never gains most, with any learner."


def _behind_a_diagnosis(summaries: Summaries) -> str:
    gated = summaries.one(NOTHING, names.GATED_BY_FEATURES)
    if gated is None:
        return ""
    passed = 1 - gated["unchanged"]
    if passed < 1e-9:
        return " `diagnose` stops it on every target."
    misled = _share(min(gated["badly_harmed"] / passed, 1))
    cell = select(summaries.tasks, shift=NATURAL, loss="brier", method=names.GATED_BY_FEATURES)
    tasks = _tasks(sum(cell["estimate"].abs() > 1e-9))
    stopped = _share(gated["unchanged"])
    return f" `diagnose` stops it on {stopped}, and it badly harms {misled} of the rest, which come from {tasks}."


def details(summaries: Summaries) -> Iterator[str]:
    """On the diagnosis, on exact zeros, and on users' own adjusters."""
    verdicts = select(summaries.verdicts, test="features").set_index(["shift", "verdict"])["estimate"]
    for shift, name in ((NATURAL, "natural targets"), (names.CONTROL, "true prior shifts")):
        if (shift, OTHER_SHIFT) in verdicts:
            other, prior = (percent(verdicts[shift, each], 0) for each in (OTHER_SHIFT, PRIOR_SHIFT))
            yield f"With features, {other} of {name} are called “other shift”, and {prior} “prior shift”."
    blind = summaries.one(NOTHING, names.ESTIMATE, shift=names.CONTROL)
    if blind and (gated := summaries.one(NOTHING, names.GATED_BY_FEATURES, shift=names.CONTROL)):
        yield f"On true prior shifts, estimating the shares {effect(blind)}. Only on “prior shift”, it {effect(gated)}."
    if (brier := summaries.one(TRUE_SHARES, "bga-brier", loss="log")) and brier["ruled_out"]:
        yield (
            f"Given the true shares, BGA-Brier gives the true class exactly 0 in {brier['ruled_out']:,} rows. "
            f"By log loss it {effect(brier)}."
        )
    for key in names.own_functions(summaries.methods["method"]):
        if own := summaries.one(TRUE_SHARES, key):
            yield f"Given the true shares, {key} {effect(own)}."
    failures = select(summaries.methods, loss="brier").groupby("method")["failed"].sum()
    for count, keys in failures[failures > 0].groupby(failures):
        methods = series(map(method_label, keys.index))
        yield f"The means leave out {count:,} failed corrections{' each' * (len(keys) > 1)} of {methods}."


def _cells(row: Row) -> dict[str, str]:
    """Of a method under one state of knowledge."""
    return {
        "Method": method_label(row["method"]),
        "Mean gain": percent(row["estimate"]),
        "95% interval": "–" if row["method"] == UNCHANGED else span(row, percent),
        "Median task": percent(row["median"]),
        "Harmed": percent(row["harmed"]),
        "Badly harmed": percent(row["badly_harmed"]),
        "Left alone": percent(row["unchanged"], 0),
    }


def which_method(summaries: Summaries) -> pd.DataFrame:
    table = []
    for advice in advise(summaries):
        method = advice.best["method"]
        call = CALLS.get(method) or (f'`adjust(method="{method}")`' if method in METHODS else method_label(method))
        if advice.knowledge == NOTHING and method in METHODS:
            call = f"`estimate_prior`, then {call}"
        by_log = summaries.one(advice.knowledge, method, labelled=advice.labelled, loss="log") or {"estimate": 0}
        cells = {"What you know": advice.known, "What to call": call} | _cells(advice.best)
        cells |= {"Harmed": percent(advice.best["harmed"], 0), "By log loss": percent(by_log["estimate"])}
        table.append(cells | {"Strongest rival": _rival(advice)})
    return pd.DataFrame(table)


def results_table(summaries: Summaries, loss: str) -> pd.DataFrame:
    """Every method under every state of knowledge."""
    rows = select(summaries.methods, shift=NATURAL, loss=loss).sort_values(["labelled", "estimate"], ascending=[1, 0])
    counts = ({"True class given 0 (rows)": "ruled_out"} if loss == "log" else {}) | {"Targets": "targets"}
    return pd.DataFrame(
        {"Known": names.knowledge_label(knowledge, row["labelled"])}
        | _cells(row)
        | {head: f"{row[column]:,}" for head, column in counts.items()}
        for knowledge in names.KNOWLEDGE
        for row in select(rows, knowledge=knowledge).to_dict("records")
    )


def _points(difference: float) -> str:
    return percent(difference).removesuffix("%")


def _coverage(row: Row) -> dict[str, str]:
    covered, worst = percent(row["covered"]), percent(row["worst_task"])
    return {"Width": _points(row["width"]), "Covered": covered, "In the worst task": worst}


def counting_table(summaries: Summaries) -> pd.DataFrame:
    return pd.DataFrame(
        {"Labels": str(row["labelled"]), "Method": method_label(row["method"])}
        | {"Mean error": _points(row["error"]), "Median task": _points(row["median_error"])}
        | _coverage(row)
        for row in select(summaries.counts, quantity=names.SHARE).to_dict("records")
    )


def assessing_table(summaries: Summaries) -> pd.DataFrame:
    """Each method's mean error, and then the interval of `assess`."""
    table = []
    for (labelled, metric), cell in summaries.counts.groupby(["labelled", "quantity"]):
        if metric != names.SHARE:
            rows = cell.set_index("method")
            errors = {f"Error of {method_label(key)}": _points(rows.loc[key, "error"]) for key in names.ASSESSORS}
            table.append({"Labels": str(labelled), "Metric": metric} | errors | _coverage(rows.loc[names.ASSESS]))
    return pd.DataFrame(table)


def learners_table(summaries: Summaries) -> pd.DataFrame:
    """The advised method's mean gain with each learner. Refitting follows in brackets, where it was tried."""
    table = []
    for each in advise(summaries):
        ours, refitted = (_by_learner(summaries, each, key).map(percent) for key in (each.best["method"], names.REFIT))
        gains = {key: f"{gain} ({refitted[key]})" if key in refitted else gain for key, gain in ours.items()}
        table.append({"What you know": each.known, "Method": method_label(each.best["method"])} | gains)
    return pd.DataFrame(table).fillna("–")
