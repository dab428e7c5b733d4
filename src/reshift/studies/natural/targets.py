"""The targets of one task, and what a user could know about each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from reshift.core.adjust.adjusters import default_tolerance
from reshift.core.arrays import Floats, Integers, class_shares
from reshift.core.calibrate.calibrators import CALIBRATIONS, log_probs, zero_floor
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.calibrate.recalibrating import recalibration
from reshift.core.diagnose.features import Feature
from reshift.core.estimate.estimators import ESTIMATORS, Sample, Validation
from reshift.core.estimate.inference import calibrate
from reshift.core.seeds import random_stream
from reshift.pipeline.methods.batches import Batch
from reshift.studies.natural.data.stored import SPARE, VALIDATION, NaturalDataset
from reshift.studies.natural.names import CONTROL, NATURAL
from reshift.studies.natural.settings import Natural

# Stands for a share of 0, since adjusters are promised positive shares.
SMALLEST_SHARE = 1e-9
# Plain BCTS needs finite logits.
LOG_FLOOR = 1e-5


class Split(NamedTuple):
    """Rows of the dataset: those whose labels the user has, and those that are scored."""

    known: Integers
    scored: Integers


@dataclass(frozen=True)
class Predictor:
    """One learner's predictions for one task, class-major."""

    dataset: NaturalDataset
    learner: str

    @cached_property
    def columns(self) -> Floats:
        return _floored(self.dataset.probs[self.learner].T, 0)

    @cached_property
    def valid_rows(self) -> Integers:
        return np.flatnonzero(self.dataset.places == VALIDATION)

    @property
    def valid_labels(self) -> Integers:
        return self.dataset.labels[self.valid_rows]

    @cached_property
    def calibrated(self) -> Floats:
        """After BCTS on the validation rows. It raises where `reshift estimate` would."""
        logits = log_probs(self.columns.T, zero_floor(self.columns.T[self.valid_rows]))
        scaling = calibrate(CALIBRATIONS["bcts"], logits[:, self.valid_rows], self.valid_labels)
        return _floored(scaling.calibrated(logits), 1e-100)

    @cached_property
    def validation(self) -> Validation:
        return Validation(self.calibrated.take(self.valid_rows, 1), labels=self.valid_labels)

    @cached_property
    def recalibrated_on_old_labels(self) -> Floats:
        """As a `Recalibrator` that is fitted on the validation rows gives them."""
        return recalibration(FewLabels.of(self.columns.T[self.valid_rows], self.valid_labels)).apply(self.columns.T).T

    def recalibrated(self, labelled: Split) -> Floats:
        """The scored rows, as `recalibrate` gives them."""
        labels = np.append(self.dataset.labels[labelled.known], np.full(len(labelled.scored), -1))
        probs = self.columns.T[np.append(*labelled)]
        return recalibration(FewLabels.of(probs, labels)).apply(probs[len(labelled.known) :]).T

    def plainly_recalibrated(self, labelled: Split) -> Floats:
        """The scored rows, after plain BCTS on the known ones."""
        known, scored = (log_probs(self.columns.T[rows], LOG_FLOOR) for rows in labelled)
        # Half a row of each class, as the counted shares get. Without it, ten rows seldom have a finite fit.
        smoothing = len(known) / (2 * len(labelled.known) + len(known))
        fitted = CALIBRATIONS["bcts"].fit(known, self.dataset.labels[labelled.known], smoothing=smoothing)
        return fitted.calibrated(scored)


@dataclass(frozen=True)
class Target:
    model: Predictor
    shift: str
    name: str
    rows: Integers
    # The class counts of the period before, if there is one.
    previous_counts: Integers | None
    # The same rows, in the random order in which they get labels.
    labelling_order: Integers
    labelled: list[Split]

    @property
    def identity(self) -> dict[str, Any]:
        dataset = self.model.dataset
        where = {"task": dataset.name, "kind": dataset.kind, "learner": self.model.learner}
        return where | {"shift": self.shift, "target": self.name}

    @property
    def features(self) -> list[Feature]:
        dataset, valid_rows = self.model.dataset, self.model.valid_rows
        return [
            Feature(name, values[valid_rows], values[self.rows], dataset.categories[name])
            for name, values in dataset.features.items()
        ]

    def with_true_shares(self) -> Batch:
        shares = class_shares(self.model.dataset.labels[self.rows], len(self.model.columns))
        return self._batch(self.rows, _floored(shares, SMALLEST_SHARE))

    def with_last_period(self) -> Batch:
        assert self.previous_counts is not None
        return self._batch(self.rows, _smoothed(self.previous_counts))

    def with_estimated_shares(self) -> Batch:
        """The calibrated predictions and EM's shares, as `reshift estimate` has them."""
        columns = self.model.calibrated.take(self.rows, 1)
        estimate = ESTIMATORS["em"](self.model.validation, Sample(columns)).floored(len(self.rows))
        return Batch(columns, estimate.prior[None], estimate.source)

    def with_counted_shares(self, labelled: Split, are_stale: bool = False) -> Batch:
        """The safe and tolerant methods get one standard error of each share as their tolerance.

        For the shares of an earlier period, it is no less than the default.
        """
        shares = _smoothed(np.bincount(self.model.dataset.labels[labelled.known], minlength=len(self.model.columns)))
        error = np.sqrt(shares * (1 - shares) * (1 / len(labelled.known) + 1 / len(labelled.scored)))
        return self._batch(
            labelled.scored, shares, np.maximum(error, default_tolerance(shares)) if are_stale else error
        )

    def _batch(self, rows: Integers, shares: Floats, tolerance: Floats | None = None) -> Batch:
        return Batch(self.model.columns.take(rows, 1), shares[None], self.model.dataset.training_shares, tolerance)


def _floored(shares: Floats, floor: float) -> Floats:
    raised = np.maximum(shares, floor, order="C")
    return raised / raised.sum(0)


def _smoothed(counts: Integers) -> Floats:
    """With half a row more of each class, since a class that was not seen may still come."""
    return (counts + 0.5) / (counts + 0.5).sum()


def targets_of(dataset: NaturalDataset, settings: Natural, seed: int) -> Iterator[Target]:
    """Every learner and every method meets the same rows."""
    for learner in dataset.probs:
        model = Predictor(dataset, learner)
        for place, name in enumerate(dataset.targets):
            rows = np.flatnonzero(dataset.places == place)
            order = random_stream(seed, "labelled", dataset.name, name).permutation(rows)
            counts = [count for count in settings.labelled_rows if len(rows) - count >= settings.min_scored_rows]
            labelled = [Split(order[:count], order[count:]) for count in counts]
            previous = dataset.previous_counts[place] if dataset.kind == "time" else None
            yield Target(model, NATURAL, name, rows, previous, order, labelled)
        for rate in settings.control_rates:
            rows = _thinned(dataset, rate, seed)
            yield Target(model, CONTROL, f"{rate:g}", rows, None, rows, [])


def _thinned(dataset: NaturalDataset, rate: float, seed: int) -> Integers:
    """A true prior shift: the spare rows, less a share of their largest class."""
    spare = np.flatnonzero(dataset.places == SPARE)
    largest = spare[dataset.labels[spare] == np.bincount(dataset.labels[spare]).argmax()]
    removed = random_stream(seed, "control", dataset.name, rate).permutation(largest)[: int(rate * len(largest))]
    return np.setdiff1d(spare, removed)
