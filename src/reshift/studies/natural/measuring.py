"""How well a few random labels measure a target's class shares and its model's metrics, over many draws of them."""

from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats, Integers, class_shares, one_hot
from reshift.core.calibrate.assessing import METRICS, assess_decisions
from reshift.core.calibrate.drawing import count_shares
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.seeds import random_stream
from reshift.studies.natural import names, rivals
from reshift.studies.natural.data.stored import NaturalDataset
from reshift.studies.natural.settings import Natural
from reshift.studies.natural.targets import IDENTITY, Model, targets_of

# With fewer labels the rivals' intervals are no test, and with more, every way does about as well.
MIN_LABELS, MAX_LABELS = 30, 100
TYPES: dict[str, type] = dict.fromkeys([*IDENTITY, "quantity", "method"], str) | {"labelled": int, "draw": int}
TYPES |= dict.fromkeys(["error", "width", "covered"], float)


def measure(dataset: NaturalDataset, settings: Natural, seed: int) -> pd.DataFrame:
    """The draws go round the targets in a random order, and round each target's learners."""
    rng = random_stream(seed, "measuring", dataset.name)
    turns = rng.permutation(dataset.targets).tolist()
    targets = [each for each in targets_of(dataset, settings, seed) if each.shift == names.NATURAL]
    targets.sort(key=lambda each: turns.index(each.name))
    calibrated = {learner: rivals.old_calibration(Model(dataset, learner)) for learner in dataset.probs}
    rows = []
    for known in (count for count in settings.labelled_rows if MIN_LABELS <= count <= MAX_LABELS):
        large = [each for each in targets if len(each.scored) - known >= settings.min_scored_rows]
        for draw, target in enumerate(islice(cycle(large), settings.label_draws)):
            order = random_stream(seed, "measuring", dataset.name, known, draw).permutation(target.scored)
            probs, labels = target.model.columns.T[order], dataset.labels[order]
            old = calibrated[target.model.learner][order]
            found = [*counted(probs, labels, known), *assessed(probs, labels, known, old)]
            rows += [target.identity | {"labelled": known, "draw": draw} | row for row in found]
    return pd.DataFrame(rows, columns=list(TYPES)).astype(TYPES)


def _with_first_labels(probs: Floats, labels: Integers, known: int) -> FewLabels:
    return FewLabels.of(probs, np.where(np.arange(len(labels)) < known, labels, -1))


def _interval(low: Floats, high: Floats, truth: Floats) -> names.Row:
    return {"width": np.mean(high - low), "covered": np.mean((low - 1e-12 <= truth) & (truth <= high + 1e-12))}


def counted(probs: Floats, labels: Integers, known: int) -> Iterator[names.Row]:
    """When the first `known` labels are shown: a row for each method, with means over the classes."""
    truth = class_shares(labels, probs.shape[1])
    answers = {
        names.COUNT: count_shares(_with_first_labels(probs, labels, known))[:, 0],
        names.WILSON: rivals.wilson(probs, labels[:known]),
        names.PPI: rivals.prediction_powered(probs, one_hot(labels[:known], probs.shape[1])),
    }
    for method, (shares, low, high) in answers.items():
        error = np.abs(shares - truth).mean()
        yield {"quantity": names.SHARE, "method": method, "error": error} | _interval(low, high, truth)


def assessed(probs: Floats, labels: Integers, known: int, calibrated: Floats) -> Iterator[names.Row]:
    """Likewise, a row for each metric and method. A metric that the target leaves undefined gives none."""
    outcomes, decisions = one_hot(labels, probs.shape[1]), rivals.decisions_of(probs)
    truth = rivals.expected_metrics(outcomes, decisions)
    estimate, low, high = assess_decisions(_with_first_labels(probs, labels, known)).metrics[:, 0]
    estimates = {
        names.ASSESS: estimate,
        names.LABELS_ALONE: rivals.expected_metrics(outcomes[:known], decisions[:known]),
        names.PPI: rivals.powered_metrics(probs, outcomes[:known], decisions),
        names.OLD_CALIBRATION: rivals.expected_metrics(calibrated, decisions),
    }
    # Errors are compared only where every method has an answer. Coverage is judged everywhere.
    errors = np.abs(np.array(list(estimates.values())) - truth)
    errors[:, np.isnan(errors).any(0)] = np.nan
    for place in np.flatnonzero(np.isfinite(truth)):
        for method, error in zip(estimates, errors[:, place], strict=True):
            interval = _interval(low[place], high[place], truth[place]) if method == names.ASSESS else {}
            yield {"quantity": METRICS[place], "method": method, "error": error} | interval
