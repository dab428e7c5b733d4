"""The natural study's results: means within each task, then over tasks, with intervals that resample tasks."""

from itertools import permutations
from typing import Any, NamedTuple

import pandas as pd

from reshift.core.arrays import Floats
from reshift.core.diagnose.diagnosis import VERDICTS
from reshift.core.evaluate.losses import BAD_HARM, HARM
from reshift.pipeline.bootstrap import Bootstrap, interval
from reshift.studies.natural.names import GATED_BY_FEATURES, GATED_BY_SCORES, NATURAL, Row

KEYS = ["shift", "knowledge", "labelled", "loss", "method"]
INTERVAL = ["estimate", "low", "high"]
SPREAD = ["median", "harmed", "badly_harmed", "unchanged", "worst", "zeros", "ruled_out", "targets", "tasks", "failed"]


class Summaries(NamedTuple):
    # For each of KEYS: the mean reduction in loss and the median task's, and the shares of targets harmed at all,
    # harmed by over 5% and left as they were.
    methods: pd.DataFrame
    # The same mean within each task.
    tasks: pd.DataFrame
    # How often each test gave each verdict.
    verdicts: pd.DataFrame
    # On natural shifts, by Brier score: each method's mean less each rival's.
    leads: pd.DataFrame
    # How well the shares were counted, and the model assessed. The interval is that of the coverage.
    counts: pd.DataFrame
    # On natural shifts, by Brier score: each method's mean with each learner.
    learners: pd.DataFrame

    def one(self, knowledge: str, method: str, **wanted: Any) -> Row | None:
        """A row of `methods`: on natural shifts and by Brier score, unless `wanted` says otherwise."""
        wanted = {"shift": NATURAL, "loss": "brier", "knowledge": knowledge, "method": method} | wanted
        return next(iter(select(self.methods, **wanted).dropna(subset="estimate").to_dict("records")), None)


def summarise(rows: pd.DataFrame, measured: pd.DataFrame, resamples: int, seed: int) -> Summaries:
    """From the rows of all tasks. A target counts once for each learner, and failures are left out."""
    bootstrap = Bootstrap(rows["task"], resamples, seed)
    tasks = rows.groupby([*KEYS, "task", "kind"], as_index=False)["reduction"].agg(estimate="mean", targets="count")
    return Summaries(
        methods=_methods(rows, bootstrap),
        tasks=tasks,
        verdicts=_verdicts(rows, bootstrap),
        leads=_leads(tasks, bootstrap),
        counts=_counts(measured, bootstrap),
        learners=_learners(rows, bootstrap),
    )


def select(rows: pd.DataFrame, **wanted: Any) -> pd.DataFrame:
    for column, value in wanted.items():
        rows = rows[rows[column] == value]
    return rows


def _over_tasks(bootstrap: Bootstrap, rows: pd.DataFrame, values: pd.Series) -> Floats:
    return bootstrap.mean(rows["task"], values, pooled=False)


def _methods(rows: pd.DataFrame, bootstrap: Bootstrap) -> pd.DataFrame:
    summary = []
    for key, group in rows.groupby(KEYS):
        done = group[group["failure"] == ""]
        gains = done["reduction"]
        outcomes = {"harmed": gains < HARM, "badly_harmed": gains < BAD_HARM, "unchanged": gains.abs() <= -HARM}
        summary.append(
            dict(zip(KEYS, key, strict=True))
            | interval(_over_tasks(bootstrap, done, gains))
            | {name: _over_tasks(bootstrap, done, chosen)[0] for name, chosen in outcomes.items()}
            | {"median": gains.groupby(done["task"].to_numpy()).mean().median(), "worst": gains.min()}
            | {"zeros": done["zeros"].sum(), "ruled_out": done["ruled_out"].sum()}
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


def _leads(tasks: pd.DataFrame, bootstrap: Bootstrap) -> pd.DataFrame:
    summary = []
    for (knowledge, labelled), cell in select(tasks, shift=NATURAL, loss="brier").groupby(["knowledge", "labelled"]):
        gains = {method: _over_tasks(bootstrap, own, own["estimate"]) for method, own in cell.groupby("method")}
        for method, rival in permutations(gains, 2):
            summary.append((knowledge, labelled, method, rival, *interval(gains[method] - gains[rival]).values()))
    return pd.DataFrame(summary, columns=["knowledge", "labelled", "method", "rival", *INTERVAL])


def _counts(measured: pd.DataFrame, bootstrap: Bootstrap) -> pd.DataFrame:
    keys, summary = ["quantity", "labelled", "method"], []
    for key, group in measured.groupby(keys):
        tasks = group.groupby("task")[["error", "width", "covered"]].mean()
        coverage = interval(_over_tasks(bootstrap, group, group["covered"])).values()
        errors = tasks["error"].mean(), tasks["error"].dropna().median()
        summary.append((*key, *errors, tasks["width"].mean(), *coverage, tasks["covered"].min(), len(group)))
    figures = ["error", "median_error", "width", "covered", "low", "high", "worst_task", "draws"]
    return pd.DataFrame(summary, columns=[*keys, *figures])


def _learners(rows: pd.DataFrame, bootstrap: Bootstrap) -> pd.DataFrame:
    keys = ["knowledge", "labelled", "method", "learner"]
    summary = [
        (*key, *interval(_over_tasks(bootstrap, group, group["reduction"])).values())
        for key, group in select(rows, shift=NATURAL, loss="brier", failure="").groupby(keys)
    ]
    return pd.DataFrame(summary, columns=[*keys, *INTERVAL])
