"""What the natural study found, as sentences and small tables. Every figure and choice comes from its summaries."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import pandas as pd

from reshift.core.diagnose.diagnosis import OTHER_SHIFT, PRIOR_SHIFT
from reshift.report.findings import Results
from reshift.report.formatting import percent, series, span
from reshift.studies.natural.names import (
    BUILT_IN,
    CONTROL,
    ESTIMATE,
    GATED_BY_FEATURES,
    GATED_BY_SCORES,
    LABELS,
    LAST_PERIOD,
    LOSS_NAMES,
    NATURAL,
    NOTHING,
    PLAIN_BCTS,
    RECALIBRATE,
    TRUE_SHARES,
    method_label,
    own_functions,
)
from reshift.studies.natural.summary import KEYS, Summaries, select

# A method is recommended only among those that badly harm at most this share of targets, if there are any.
TOLERATED_HARM = 0.05
KNOWLEDGE = {TRUE_SHARES: "The new shares", LAST_PERIOD: "The last period's shares", NOTHING: "Nothing"}


def _brier(summaries: Summaries, shift: str = NATURAL, **wanted: Any) -> pd.DataFrame:
    return select(summaries.methods, shift=shift, loss="brier", **wanted).dropna(subset="estimate")


def _one(summaries: Summaries, shift: str = NATURAL, **wanted: Any) -> Any:
    rows = _brier(summaries, shift, **wanted)
    return None if rows.empty else rows.iloc[0]


def _best(rows: pd.DataFrame) -> Any:
    """The library's method that gains most without much bad harm. If all do much, the one that gains most."""
    rows = rows[rows["method"].isin([*BUILT_IN, RECALIBRATE, PLAIN_BCTS])]
    if rows.empty:
        return None
    careful = rows[rows["badly_harmed"] <= TOLERATED_HARM]
    return rows.loc[(rows if careful.empty else careful)["estimate"].idxmax()]


def _change(row: Any, loss: str = "the Brier score") -> str:
    return f"{'lowers' if row['estimate'] >= 0 else 'raises'} {loss} by {percent(abs(row['estimate']))}"


def _harm(row: Any) -> str:
    if row["harmed"] == 0:
        return "harms no target"
    badly = percent(row["badly_harmed"], 0) if row["badly_harmed"] >= 0.005 else "under 1%"
    return f"harms {percent(row['harmed'], 0)} of targets ({badly if row['badly_harmed'] else 'none'} badly)"


def _effect(row: Any, loss: str = "the Brier score") -> str:
    return f"{_change(row, loss)}, and {_harm(row)}"


def _call(method: str) -> str:
    if method == PLAIN_BCTS:
        return "Plain BCTS, fitted on them"
    return "`recalibrate`" if method == RECALIBRATE else f'`adjust` with `method="{method}"`'


def which_method(summaries: Summaries) -> pd.DataFrame:
    """What you know, what to use, and what to expect in Brier score. Backticks mark code."""
    table = []
    for knowledge in (TRUE_SHARES, LAST_PERIOD):
        if (best := _best(_brier(summaries, knowledge=knowledge))) is not None:
            expected = f"It {_effect(best)}."
            if (ppa := _one(summaries, knowledge=knowledge, method="ppa")) is not None and best["method"] != "ppa":
                expected += f" PPA {_effect(ppa, 'it')}."
            if knowledge == LAST_PERIOD:
                expected += " Only the tasks that shift over time count here."
            table.append((KNOWLEDGE[knowledge], _call(best["method"]), expected))
    table += _with_labels(_brier(summaries, knowledge=LABELS))
    blind, gated = (_one(summaries, knowledge=NOTHING, method=each) for each in (ESTIMATE, GATED_BY_FEATURES))
    if blind is not None and gated is not None:
        checked = "`diagnose` with features; `estimate` only on “prior shift”"
        use = checked if gated["estimate"] > blind["estimate"] else "`estimate`"
        if max(gated["estimate"], blind["estimate"]) < 0:
            use = f"Label some rows if you can. If not, {use}"
        expected = f"Estimating unchecked {_effect(blind)}. With the check, it {_effect(gated, 'the score')}."
        table.append((KNOWLEDGE[NOTHING], use, expected))
    return pd.DataFrame(table, columns=["What you know", "Use", "What to expect"])


def _with_labels(rows: pd.DataFrame) -> list[tuple[str, str, str]]:
    """One line for each run of counts with the same best method. Counts that leave targets out are not comparable."""
    groups = [group for _, group in rows.groupby("labelled") if group["targets"].max() == rows["targets"].max()]
    lines = []
    for method, run in groupby((_best(group) for group in groups), lambda best: best["method"]):
        bests = list(run)
        counts = " to ".join(map(str, sorted({bests[0]["labelled"], bests[-1]["labelled"]})))
        gains = series(f"{percent(best['estimate'])} with {best['labelled']}" for best in bests)
        harm = percent(max(best["badly_harmed"] for best in bests))
        expected = f"It lowers the Brier score by {gains} labels, and badly harms at most {harm} of targets."
        lines.append((f"The labels of {counts} new rows", _call(method), expected))
    return lines


def summaries_of(findings: Results) -> Summaries:
    return Summaries(*(findings.table(f"natural/{name}") for name in Summaries._fields))


def advice(findings: Results) -> Iterator[str]:
    """For the first screen, where only PPA, the kinds of BGA and a gain have been defined."""
    summaries = summaries_of(findings)
    best = _best(_brier(summaries, knowledge=TRUE_SHARES))
    if best is not None:
        tasks = f"{best['tasks']} real task{'s' * int(best['tasks'] != 1)}"
        yield (
            f"If you know the new shares, use {method_label(best['method'])}: on {tasks} that shifted over time or "
            f"between places it {_gain(best)}{_against_ppa(summaries, best)}."
        )
    labelled = _brier(summaries, knowledge=LABELS)
    if (best := _best(select(labelled, labelled=labelled["labelled"].min()))) is not None:
        verb = "`reshift recalibrate`" if best["method"] == RECALIBRATE else method_label(best["method"])
        badly = percent(best["badly_harmed"], 0)
        yield f"If you can label {best['labelled']} new rows, use {verb}: it {_gain(best)} ({badly} lose over 5%)."
    blind, gated = (_one(summaries, knowledge=NOTHING, method=each) for each in (ESTIMATE, GATED_BY_FEATURES))
    if blind is not None and gated is not None:
        found = f"estimating the shares from unlabelled rows {_gain(blind)}"
        if gated["estimate"] > blind["estimate"]:
            checked = f"Estimating only where it says that just the shares moved {_gain(gated)}"
            yield f"If you know nothing, run `reshift diagnose` first: {found}. {checked}."
        else:
            yield f"If you know nothing, {found}."


def _gain(row: Any) -> str:
    size = percent(abs(row["estimate"]), 0 if abs(row["estimate"]) >= 0.02 else 1)
    harmed = "none" if row["harmed"] == 0 else percent(row["harmed"], 0 if row["harmed"] >= 0.01 else 1)
    return f"{'gains' if row['estimate'] >= 0 else 'loses'} {size} and harms {harmed} of the cases"


def _against_ppa(summaries: Summaries, best: Any) -> str:
    ppa = _one(summaries, knowledge=TRUE_SHARES, method="ppa")
    return "" if ppa is None or best["method"] == "ppa" else f", where PPA {_gain(ppa).removesuffix(' of the cases')}"


def details(summaries: Summaries) -> list[str]:
    """Further sentences for the study's own section: estimating, the diagnosis, the aims, and users' adjusters."""
    sentences = []
    for shift, where in ((NATURAL, "On natural shifts"), (CONTROL, "On true prior shifts")):
        if (blind := _one(summaries, shift, knowledge=NOTHING, method=ESTIMATE)) is not None:
            sentences.append(f"{where}, estimating the shares from unlabelled rows {_effect(blind)}.")
    verdicts = select(summaries.verdicts, test="features").set_index(["shift", "verdict"])["estimate"]
    for shift, name in ((NATURAL, "natural targets"), (CONTROL, "true prior shifts")):
        if (shift, OTHER_SHIFT) in verdicts:
            other, prior = (percent(verdicts[shift, each], 0) for each in (OTHER_SHIFT, PRIOR_SHIFT))
            sentences.append(f"With features, {other} of {name} are called “other shift”, and {prior} “prior shift”.")
    gated = _one(summaries, knowledge=NOTHING, method=GATED_BY_FEATURES)
    if gated is not None and (passed := verdicts[NATURAL, PRIOR_SHIFT]) > 0:
        misled = percent(gated["badly_harmed"] / passed, 0)
        sentences.append(f"Estimating still badly harms {misled} of the natural targets that pass as “prior shift”.")
    if (best := _best(_brier(summaries, knowledge=TRUE_SHARES))) is not None:
        gains = select(summaries.tasks, **best[KEYS])["estimate"]
        sentences.append(
            f"Given the true shares, {method_label(best['method'])} gains from {percent(gains.min())} to "
            f"{percent(gains.max())} in a task, and {percent(gains.median())} in the median task."
        )
    missed = [aim for _, aim in summaries.aims.iterrows() if not aim["met"]]
    if len(summaries.aims):
        sentences.append(f"Of {len(summaries.aims)} aims, {len(summaries.aims) - len(missed)} are met.")
    sentences += [f"Missed: “{aim['measure']}” is {percent(aim['estimate'])}, not {_bound(aim)}." for aim in missed]
    for key in own_functions(summaries.methods["method"]):
        if (own := _one(summaries, knowledge=TRUE_SHARES, method=key)) is not None:
            sentences.append(f"Given the true shares, {key} {_effect(own)}.")
    failures = select(summaries.methods, loss="brier").groupby("method")["failed"].sum()
    if failed := [f"{count:,} of {method_label(key)}" for key, count in failures.items() if count]:
        sentences.append(f"Failed corrections are left out of the means: {series(failed)}.")
    return sentences


def _bound(aim: Any) -> str:
    return f"{aim['side']} {percent(aim['threshold'], 0)}"


def aims_table(summaries: Summaries) -> pd.DataFrame:
    def outcome(aim: Any) -> str:
        return "met" if aim["beyond_doubt"] else "met, not by the whole interval" if aim["met"] else "missed"

    table = [
        (aim["measure"], _bound(aim), percent(aim["estimate"]), span(aim, percent), outcome(aim))
        for _, aim in summaries.aims.iterrows()
    ]
    return pd.DataFrame(table, columns=["Measure", "Aim", "Found", "95% interval", "Outcome"])


def results_table(summaries: Summaries, loss: str) -> pd.DataFrame:
    """The main methods, and users' own, under each state of knowledge, as text."""
    rows = select(summaries.methods, shift=NATURAL, loss=loss)
    main = {
        TRUE_SHARES: ["ppa", "bga-brier", "bga-log"],
        LAST_PERIOD: ["ppa", f"bga-{loss}", f"safe-bga-{loss}", f"tolerant-bga-{loss}"],
        NOTHING: [ESTIMATE, GATED_BY_SCORES, GATED_BY_FEATURES],
        LABELS: ["ppa", f"safe-bga-{loss}", PLAIN_BCTS, RECALIBRATE],
    }
    table = []
    for knowledge, methods in main.items():
        for count, group in select(rows, knowledge=knowledge).groupby("labelled"):
            for method in [*methods, *own_functions(group["method"])]:
                for _, row in select(group, method=method).iterrows():
                    known = KNOWLEDGE.get(knowledge, f"{count} labels")
                    shares = [percent(row[column]) for column in ("harmed", "badly_harmed")]
                    gain = [percent(row["estimate"]), span(row, percent)]
                    table.append((known, method_label(method), *gain, *shares, f"{row['targets']:,}"))
    columns = ["Known", "Method", f"Fall in {LOSS_NAMES[loss]}", "95% interval", "Harmed", "Badly harmed", "Targets"]
    return pd.DataFrame(table, columns=columns)


MANUAL_TABLES: dict[str, Callable[[Results], pd.DataFrame]] = {
    "which_method": lambda findings: which_method(summaries_of(findings)),
    "natural_findings": lambda findings: pd.DataFrame({"Finding": details(summaries_of(findings))}),
    "natural_results": lambda findings: results_table(summaries_of(findings), "brier"),
    "natural_aims": lambda findings: aims_table(summaries_of(findings)),
}
