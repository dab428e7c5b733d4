"""Race `recalibrate` against the calibrators of probmetrics and scikit-learn, and print the manual's tables.

Each is fitted on a few random rows of a model's predictions, and scored on the others. Nothing has shifted.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator

import reshift
from benchmarks.calibration_models import REPORTED, TUNING, Model, learners_on, networks_in
from benchmarks.timing import print_table
from reshift.core.arrays import Floats, Integers, one_hot
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.calibrate.recalibrating import recalibration

# How many draws of the labelled rows each number of labels gets.
DRAWS = {30: 6, 300: 3, 3_000: 1}
# In the log loss, no probability counts as less. This spares the peers that give exact zeros.
LEAST_PROBABILITY = 1e-6
# In percentage points, how far behind the best peer we may be.
ALLOWED_GAP = 0.3
LOSSES = ["Brier", "log"]
OURS, SIMPLE, STRUCTURED = "recalibrate", "one scale", "quadratic or matrix"

Transform = Callable[[Floats], Floats]


class _Given(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier whose inputs are its predictions."""

    def fit(self, probs: Floats, labels: Integers) -> "_Given":
        self.classes_ = np.arange(probs.shape[1])
        return self

    def predict_proba(self, probs: Floats) -> Floats:
        return probs

    def predict(self, probs: Floats) -> Integers:
        return probs.argmax(1)


def _scikit_learn(method: str, probs: Floats, labels: Integers) -> Transform:
    # It fails if the labels lack a class, so each class gets a row that weighs next to nothing.
    classes = probs.shape[1]
    weights = np.append(np.ones(len(labels)), np.full(classes, 1e-9))
    probs, labels = np.vstack([probs, np.full((classes, classes), 1 / classes)]), np.append(labels, range(classes))
    everything = [(np.arange(len(labels)),) * 2]
    frozen = FrozenEstimator(_Given().fit(probs, labels))
    return CalibratedClassifierCV(frozen, method=method, cv=everything).fit(probs, labels, weights).predict_proba  # type: ignore[no-any-return]


def _probmetrics(for_two: str, for_more: str, probs: Floats, labels: Integers) -> Transform:
    """With its smoothing toward even shares, which helps it much when labels are few."""
    from probmetrics.calibrators import get_calibrator

    calibrator = get_calibrator(for_two if probs.shape[1] == 2 else for_more, calibrate_with_mixture=True)
    return calibrator.fit(probs, labels).predict_proba  # type: ignore[no-any-return]


PEERS: dict[str, Callable[[Floats, Integers], Transform]] = {
    STRUCTURED: partial(_probmetrics, "quadratic-scaling", "sms"),
    "affine or vector": partial(_probmetrics, "affine-scaling", "svs"),
    "smoothed temperature": partial(_probmetrics, "temp-scaling", "temp-scaling"),
    **{method: partial(_scikit_learn, method) for method in ("sigmoid", "isotonic", "temperature")},
}
METHODS = PEERS | {
    OURS: lambda probs, labels: reshift.Recalibrator(trust_labels=True).fit(probs, labels).transform,
    SIMPLE: lambda probs, labels: recalibration(FewLabels.of(probs, labels), bent=False).apply,
}


def losses(probs: Floats, labels: Integers) -> Floats:
    truth = one_hot(labels, probs.shape[1])
    own = np.maximum((probs * truth).sum(1), LEAST_PROBABILITY)
    return np.array([((probs - truth) ** 2).sum(1).mean(), -np.log(own).mean()])


def splits(rows: int, size: int) -> Iterator[list[Integers]]:
    """The labelled rows and the others. There are none if too few others would be left."""
    for draw in range(DRAWS[size] if rows >= 1.5 * size else 0):
        yield np.split(np.random.default_rng([size, draw]).permutation(rows), [size])


def trials(method: str, model: Model) -> list[dict[str, object]]:
    """For each draw, the fall of each loss in percent, and the processor time of the fit."""
    found = []
    for size in DRAWS:
        for labelled, others in splits(len(model.labels), size):
            probs, labels = model.probs[others], model.labels[others]
            start = time.process_time()
            # A peer that has seen one class alone may not fit at all, so it leaves the predictions as they are.
            is_spared = method in PEERS and np.ptp(model.labels[labelled]) == 0
            transform = np.copy if is_spared else METHODS[method](model.probs[labelled], model.labels[labelled])
            seconds = time.process_time() - start
            falls = 100 * (1 - losses(transform(probs), labels) / losses(model.probs[others], labels))
            about = {"kind": model.kind, "task": model.task, "labels": size, "method": method, "seconds": seconds}
            found.append(about | dict(zip(LOSSES, falls, strict=True)))
    return found


def table_of_falls(results: pd.DataFrame) -> Iterator[list[str]]:
    yield ["models", "labels", *(f"{loss}: {who}" for loss in LOSSES for who in ("ours", SIMPLE, "best peer"))]
    for (kind, size), cell in results.groupby(["kind", "labels"]):
        row, means = [str(kind), f"{size:,}"], cell.groupby("method")[LOSSES].mean()
        for loss in LOSSES:
            falls = means[loss]
            best = falls[list(PEERS)].idxmax()
            miss = " (missed)" if falls[OURS] < falls[best] - ALLOWED_GAP else ""
            row += [f"{falls[OURS]:.1f}{miss}", f"{falls[SIMPLE]:.1f}", f"{falls[best]:.1f} {best}"]
        yield row


def table_of_times(results: pd.DataFrame) -> Iterator[list[str]]:
    yield ["labels", f"our time over that of {STRUCTURED} scaling: in all", "median model", "worst model"]
    for size, cell in results.groupby("labels"):
        seconds = cell.pivot_table("seconds", ["kind", "task"], "method")
        ratios = seconds[OURS] / seconds[STRUCTURED]
        overall = seconds[OURS].sum() / seconds[STRUCTURED].sum()
        yield [f"{size:,}", *(f"{each:.2f}" for each in (overall, ratios.median(), ratios.max()))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", type=Path, help="a folder of folders, each with scores.npy and targets.npy")
    parser.add_argument("--tuning", action="store_true", help="use the tasks that the priors were tuned on")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the predictions and the peers' results")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    kept = Memory(options.cache, verbose=0).cache
    models = [model for task in (TUNING if options.tuning else REPORTED) for model in kept(learners_on)(task)]
    models += networks_in(options.networks) if options.networks else []
    for fit in METHODS.values():
        # Imports are no part of a fit's time.
        fit(models[0].probs[:300], models[0].labels[:300])
    runs = ((kept(trials) if method in PEERS else trials)(method, model) for model in models for method in METHODS)
    results = pd.DataFrame([trial for run in runs for trial in run])
    print_table(table_of_falls(results))
    print_table(table_of_times(results))


if __name__ == "__main__":
    main()
