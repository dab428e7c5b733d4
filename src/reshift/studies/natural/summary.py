"""The natural study's results: means within each task, then over tasks, with intervals that resample tasks."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats
from reshift.core.diagnose.diagnosis import OTHER_SHIFT, PRIOR_SHIFT, VERDICTS
from reshift.core.evaluate.bootstrap import Bootstrap, interval, ratio
from reshift.core.evaluate.losses import BAD_HARM, HARM
from reshift.studies.natural.names import (
    CONTROL,
    ESTIMATE,
    GATED_BY_FEATURES,
    GATED_BY_SCORES,
    LABELS,
    LOSS_NAMES,
    NATURAL,
    NOTHING,
    PLAIN_BCTS,
    RECALIBRATE,
    method_label,
)

AIMED_COUNTS = (10, 30, 100)
RIVALS = ("ppa", "safe-bga-brier", "safe-bga-log", PLAIN_BCTS)

KEYS = ["shift", "knowledge", "labelled", "loss", "method"]
INTERVAL = ["estimate", "low", "high"]
SPREAD = ["harmed", "badly_harmed", "worst", "targets", "tasks", "failed"]


class Summaries(NamedTuple):
    # The mean reduction in loss for each of KEYS, and the shares of targets harmed at all and by over 5%.
    methods: pd.DataFrame
    # The same mean within each task.
    tasks: pd.DataFrame
    # How often each test gave each verdict.
    verdicts: pd.DataFrame
    # What the diagnosis and the recalibration were meant to achieve, and whether they did.
    aims: pd.DataFrame


def _over_tasks(bootstrap: Bootstrap, rows: pd.DataFrame, values: pd.Series) -> Floats:
    return bootstrap.mean(rows["task"], values, pooled=False)


def summarise(rows: pd.DataFrame, resamples: int, seed: int) -> Summaries:
    """From the scores of all tasks. A target is counted once for each learner, and failures are left out."""
    rows = rows.reset_index(drop=True)
    bootstrap = Bootstrap(rows["task"], resamples, seed)
    by_task = rows.groupby([*KEYS, "task", "kind"], as_index=False)["reduction"].agg(estimate="mean", targets="count")
    return Summaries(_methods(rows, bootstrap), by_task, _verdicts(rows, bootstrap), _aims(rows, bootstrap))


def select(rows: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    for column, value in wanted.items():
        rows = rows[rows[column] == value]
    return rows


def _methods(rows: pd.DataFrame, bootstrap: Bootstrap) -> pd.DataFrame:
    summary = []
    for key, group in rows.groupby(KEYS):
        done = group[group["failure"] == ""]
        reduction = done["reduction"]
        summary.append(
            dict(zip(KEYS, key, strict=True))
            | interval(_over_tasks(bootstrap, done, reduction))
            | {"harmed": _over_tasks(bootstrap, done, reduction < HARM)[0]}
            | {"badly_harmed": _over_tasks(bootstrap, done, reduction < BAD_HARM)[0], "worst": reduction.min()}
            | {"targets": len(done), "tasks": done["task"].nunique(), "failed": len(group) - len(done)}
        )
    return pd.DataFrame(summary, columns=[*KEYS, *INTERVAL, *SPREAD])


def _verdicts(rows: pd.DataFrame, bootstrap: Bootstrap) -> pd.DataFrame:
    summary = []
    for test, method in (("features", GATED_BY_FEATURES), ("scores", GATED_BY_SCORES)):
        for shift, group in select(rows, method=method, loss="brier").groupby("shift"):
            for verdict in VERDICTS:
                given = group["verdict"] == verdict
                where = {"test": test, "shift": shift, "verdict": verdict}
                summary.append(where | interval(_over_tasks(bootstrap, group, given)) | {"targets": int(given.sum())})
    return pd.DataFrame(summary, columns=["test", "shift", "verdict", *INTERVAL, "targets"])


def _aims(rows: pd.DataFrame, bootstrap: Bootstrap) -> pd.DataFrame:
    aims = _diagnosis_aims(select(rows, knowledge=NOTHING, loss="brier"), bootstrap)
    for (count, loss), group in select(rows, knowledge=LABELS).groupby(["labelled", "loss"]):
        if count in AIMED_COUNTS:
            aims += _recalibration_aims(group, bootstrap, f"With {count} labels, by {LOSS_NAMES[loss]}")
    return pd.DataFrame(aims, columns=["subject", "measure", "side", "threshold", *INTERVAL, "met", "beyond_doubt"])


def _aim(subject: str, measure: str, side: str, threshold: float, statistic: Floats) -> dict[str, Any]:
    """`met` judges the estimate, and `beyond_doubt` the whole interval."""
    found = interval(statistic)
    compare = {"at most": np.less_equal, "at least": np.greater_equal, "above": np.greater}[side]
    met, *ends_met = (bool(compare(found[key], threshold)) for key in INTERVAL)
    aim = {"subject": subject, "measure": measure, "side": side, "threshold": threshold}
    return aim | found | {"met": met, "beyond_doubt": met and all(ends_met)}


def _diagnosis_aims(rows: pd.DataFrame, bootstrap: Bootstrap) -> list[dict[str, Any]]:
    natural, control = (select(rows, shift=shift, method=GATED_BY_FEATURES) for shift in (NATURAL, CONTROL))
    if natural.empty or control.empty:
        return []
    ungated = select(rows, shift=CONTROL, method=ESTIMATE)
    misled = _over_tasks(bootstrap, natural, (natural["verdict"] == PRIOR_SHIFT) & (natural["reduction"] < BAD_HARM))
    alarmed = _over_tasks(bootstrap, control, control["verdict"] == OTHER_SHIFT)
    # Where estimating is refused, the predictions stay as they were.
    kept = ratio(*(_over_tasks(bootstrap, each, each["reduction"].fillna(0)) for each in (control, ungated)))
    return [
        _aim("diagnose", "Natural targets passed as “prior shift” and badly harmed", "at most", 0.03, misled),
        _aim("diagnose", "True prior shifts called “other shift”", "at most", 0.07, alarmed),
        _aim("diagnose", "Gain on true prior shifts kept by acting on the verdict", "at least", 0.9, kept),
    ]


def _recalibration_aims(rows: pd.DataFrame, bootstrap: Bootstrap, setting: str) -> list[dict[str, Any]]:
    def gain(method: str) -> Floats:
        own = select(rows, method=method)
        return _over_tasks(bootstrap, own, own["reduction"].fillna(0))

    rivals = np.array([gain(method) for method in RIVALS])
    best = method_label(RIVALS[int(rivals[:, 0].argmax())])
    recalibrated = select(rows, method=RECALIBRATE)
    harmed = _over_tasks(bootstrap, recalibrated, recalibrated["reduction"] < BAD_HARM)
    lead = gain(RECALIBRATE) - rivals.max(0)
    return [
        _aim("recalibrate", f"{setting}: lead over the best rival ({best})", "above", 0.0, lead),
        _aim("recalibrate", f"{setting}: targets badly harmed", "at most", 0.05, harmed),
    ]
