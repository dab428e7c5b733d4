"""What to call when, in tables and sentences. Every figure and choice comes from the results. Backticks mark code."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from reshift.core.adjust.adjusters import METHODS
from reshift.pipeline.report.formatting import percent, series, span
from reshift.studies.natural import names
from reshift.studies.natural.advice import Advice, advise, main_advice
from reshift.studies.natural.names import LABELS, LAST_PERIOD, NATURAL, NOTHING, TRUE_SHARES, UNCHANGED, method_label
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
SHORT = ["What you know", "What to call", "Mean gain", "Median task", "Harmed", "Badly harmed", "Strongest rival"]


def _call(advice: Advice) -> str:
    method = advice.best["method"]
    call = CALLS.get(method) or (f'`adjust(method="{method}")`' if method in METHODS else method_label(method))
    return f"`estimate_prior`, then {call}" if advice.knowledge == NOTHING and method in METHODS else call


def _rival(advice: Advice) -> str:
    rival, lead = advice.rival, advice.lead["estimate"]
    outcome = "a tie" if advice.is_tie else f"{100 * abs(lead):.1f} points {'behind' if lead > 0 else 'ahead'}"
    if lead < 0 and (rival["zeros"] or rival["failed"]):
        outcome += ", but it gives exact zeros" if rival["zeros"] else ", but it sometimes fails"
    return f"{method_label(rival['method'])}: {percent(rival['estimate'])}, {outcome}"


def _cells(advice: Advice, summaries: Summaries) -> dict[str, str]:
    best = advice.best
    by_log = one(summaries, advice.knowledge, best["method"], labelled=advice.labelled, loss="log") or {"estimate": 0}
    return {
        "What you know": advice.known,
        "What to call": _call(advice),
        "Mean gain": percent(best["estimate"]),
        "95% interval": "–" if best["method"] == UNCHANGED else span(best, percent),
        "Median task": percent(best["median"]),
        "By log loss": percent(by_log["estimate"]),
        "Harmed": percent(best["harmed"], 0),
        "Badly harmed": percent(best["badly_harmed"]),
        "Left alone": percent(best["unchanged"], 0),
        "Strongest rival": _rival(advice),
    }


def which_method(summaries: Summaries) -> pd.DataFrame:
    return pd.DataFrame([_cells(each, summaries) for each in advise(summaries)])


def short_table(summaries: Summaries) -> pd.DataFrame:
    return which_method(summaries).reindex(columns=SHORT)


def one(summaries: Summaries, knowledge: str, method: str, **wanted: Any) -> dict[str, Any] | None:
    """A row of the summary: on natural shifts and by Brier score, unless `wanted` says otherwise."""
    wanted = {"shift": NATURAL, "loss": "brier", "knowledge": knowledge, "method": method} | wanted
    return next(iter(select(summaries.methods, **wanted).dropna(subset="estimate").to_dict("records")), None)


def effect(row: dict[str, Any]) -> str:
    mean, median = row["estimate"], row["median"]
    typical = (
        percent(abs(median))
        if (mean < 0) == (median < 0)
        else f"a {'loss' if median < 0 else 'gain'} of {percent(abs(median))}"
    )
    harm = f"badly harms {_share(row['badly_harmed'])} of the targets"
    return f"{'loses' if mean < 0 else 'gains'} {percent(abs(mean))} ({typical} in the median task) and {harm}"


def _share(share: float) -> str:
    return "none" if share == 0 else percent(share, 0 if 0.01 <= share <= 0.99 or share == 1 else 1)


def sentences(summaries: Summaries) -> Iterator[str]:
    """For a first screen: knowing the shares, the fewest labels, and nothing."""
    openings = {
        TRUE_SHARES: "you know the new shares",
        LABELS: "you can label {} new rows",
        NOTHING: "you know nothing",
    }
    for advice in main_advice(summaries):
        if advice.knowledge not in openings:
            continue
        opening, best = openings.pop(advice.knowledge).format(advice.labelled), advice.best
        use = f"use {method_label(best['method'])}: it {effect(best)}"
        if best["method"] == UNCHANGED:
            use = "leave the predictions as they are"
        yield f"If {opening}, {use}{_by_learner(advice, summaries)}. The strongest rival is {_rival(advice)}."


def _by_learner(advice: Advice, summaries: Summaries) -> str:
    """A badly calibrated learner has the most to gain, and may carry the mean."""
    cell = select(summaries.learners, knowledge=advice.knowledge, labelled=advice.labelled)
    gains = select(cell, method=advice.best["method"]).set_index("learner")["estimate"]
    if len(gains) < 2:
        return ""
    least, most = (f"{percent(gains[learner])} with {learner}" for learner in (gains.idxmin(), gains.idxmax()))
    return f"; its gain runs from {least} to {most}"


def notes(summaries: Summaries) -> Iterator[str]:
    """What the table of advice would otherwise leave out."""
    tasks = {each.knowledge: int(each.best["tasks"]) for each in advise(summaries)}
    if TRUE_SHARES in tasks:
        over_time = (
            f"; what needs periods is from the {tasks[LAST_PERIOD]} that shift over time"
            if LAST_PERIOD in tasks
            else ""
        )
        yield (
            f"The figures are from {tasks[TRUE_SHARES]} real task{'s' * (tasks[TRUE_SHARES] != 1)}{over_time}. "
            "The built-in tasks shaped `recalibrate` and `track`, so expect less of those on yours."
        )
    if (ppa := one(summaries, TRUE_SHARES, "ppa")) and (mean := one(summaries, TRUE_SHARES, "ppa-mean")):
        yield (
            f"With the new shares, PPA {effect(ppa)}. Taking the mean prediction for the old shares (PPA-mean), "
            f"it {effect(mean)}."
        )
    stale = [row for key in ("bga-log", "ppa") if (row := one(summaries, LAST_PERIOD, key))]
    if stale:
        harms = series(f"{method_label(row['method'])} badly harms {_share(row['badly_harmed'])}" for row in stale)
        yield f"With the last period's shares taken as exact, {harms} of the targets."
    yield from _of_refitting(summaries)
    if blind := one(summaries, NOTHING, names.ESTIMATE):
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
    gated = one(summaries, NOTHING, names.GATED_BY_FEATURES)
    if gated is None:
        return ""
    passed = 1 - gated["unchanged"]
    if passed < 1e-9:
        return " `diagnose` stops it on every target."
    misled = _share(min(gated["badly_harmed"] / passed, 1))
    cell = select(summaries.tasks, shift=NATURAL, loss="brier", method=names.GATED_BY_FEATURES)
    tasks = int((cell["estimate"].abs() > 1e-9).sum())
    return (
        f" `diagnose` stops it on {_share(gated['unchanged'])}, and it badly harms {misled} of the rest, "
        f"which come from {tasks} task{'s' * (tasks != 1)}."
    )
