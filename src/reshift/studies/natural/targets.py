"""The targets of one task, and what a user could know about each. Predictions are class-major."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from reshift.core.adjust.adjusters import default_tolerance
from reshift.core.arrays import Floats, Integers, class_shares
from reshift.core.calibrate.calibrators import CALIBRATIONS, log_probs, zero_floor
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.calibrate.recalibrating import recalibration
from reshift.core.estimate.estimators import ESTIMATORS, Sample, Validation
from reshift.core.estimate.inference import calibrate
from reshift.core.seeds import random_stream
from reshift.pipeline.methods.batches import Batch
from reshift.studies.natural.data.stored import SPARE, NaturalDataset
from reshift.studies.natural.names import CONTROL, LABELS, LAST_PERIOD, NATURAL, NOTHING, SUPPLIES, TRUE_SHARES
from reshift.studies.natural.settings import Natural

# Stands for a share of 0, since adjusters are promised positive shares.
SMALLEST_SHARE = 1e-9
IDENTITY = ["task", "kind", "learner", "shift", "target"]


@dataclass(frozen=True)
class Model:
    """One learner's predictions for all the rows of a task."""

    dataset: NaturalDataset
    learner: str

    @cached_property
    def columns(self) -> Floats:
        return _floored(self.dataset.probs[self.learner].T, 0)

    @cached_property
    def calibrated(self) -> Floats:
        """After BCTS on the validation rows. It raises where `reshift estimate` would."""
        rows, labels = self.dataset.validation
        logits = log_probs(self.columns.T, zero_floor(self.columns.T[rows]))
        return _floored(calibrate(CALIBRATIONS["bcts"], logits[:, rows], labels).calibrated(logits), 1e-100)

    @cached_property
    def recalibrated(self) -> Floats:
        """As a `Recalibrator` that is fitted on the validation rows gives them."""
        rows, labels = self.dataset.validation
        return recalibration(FewLabels.of(self.columns.T[rows], labels)).apply(self.columns.T).T


@dataclass(frozen=True)
class Target:
    """One period or site, under one state of knowledge."""

    model: Model
    shift: str
    name: str
    # Rows of the dataset: all the target's, in the order in which they get labels, and those that are scored.
    labelling_order: Integers
    scored: Integers
    knowledge: str = TRUE_SHARES
    # The rows whose labels the user has.
    known: Integers = field(default_factory=lambda: np.zeros(0, int))

    @property
    def dataset(self) -> NaturalDataset:
        return self.model.dataset

    @property
    def identity(self) -> dict[str, str]:
        values = self.dataset.name, self.dataset.kind, self.model.learner, self.shift, self.name
        return dict(zip(IDENTITY, values, strict=True))

    def states(self, settings: Natural) -> Iterator["Target"]:
        """Under each state of knowledge that needs no history of labels."""
        yield self
        if self.shift == NATURAL and self.dataset.kind == "time":
            yield replace(self, knowledge=LAST_PERIOD)
        yield replace(self, knowledge=NOTHING)
        for count in settings.labelled_rows if self.shift == NATURAL else ():
            known, scored = np.split(self.labelling_order, [count])
            if len(scored) >= settings.min_scored_rows:
                yield replace(self, knowledge=LABELS, known=known, scored=scored)

    @cached_property
    def batch(self) -> Batch:
        """What an adjuster gets."""
        dataset, tolerance = self.dataset, None
        if self.knowledge == NOTHING:
            # The calibrated predictions and EM's shares, as `reshift estimate` has them.
            (rows, labels), columns = dataset.validation, self.model.calibrated.take(self.scored, 1)
            validation = Validation(self.model.calibrated.take(rows, 1), labels=labels)
            estimate = ESTIMATORS["em"](validation, Sample(columns)).floored(len(self.scored))
            return Batch(columns, estimate.prior[None], estimate.source)
        if self.knowledge == TRUE_SHARES:
            shares = _floored(class_shares(dataset.labels[self.scored], len(dataset.classes)), SMALLEST_SHARE)
        elif self.knowledge == LAST_PERIOD:
            shares = _smoothed(dataset.previous_counts[dataset.targets.index(self.name)])
        else:
            shares = _smoothed(np.bincount(dataset.labels[self.known], minlength=len(dataset.classes)))
            # One standard error of each share. For those of an earlier period, no less than the default.
            error = np.sqrt(shares * (1 - shares) * (1 / len(self.known) + 1 / len(self.scored)))
            tolerance = np.maximum(error, default_tolerance(shares)) if self.knowledge in SUPPLIES else error
        return Batch(self.model.columns.take(self.scored, 1), shares[None], dataset.training_shares, tolerance)


def _floored(shares: Floats, floor: float) -> Floats:
    raised = np.maximum(shares, floor, order="C")
    return raised / raised.sum(0)


def _smoothed(counts: Integers) -> Floats:
    """With half a row more of each class, since a class that was not seen may still come."""
    return (counts + 0.5) / (counts + 0.5).sum()


def targets_of(dataset: NaturalDataset, settings: Natural, seed: int) -> Iterator[Target]:
    """Every learner and every method meets the same rows."""
    spare = np.flatnonzero(dataset.places == SPARE)
    largest = spare[dataset.labels[spare] == np.bincount(dataset.labels[spare]).argmax()]
    for learner in dataset.probs:
        model = Model(dataset, learner)
        for place, name in enumerate(dataset.targets):
            rows = np.flatnonzero(dataset.places == place)
            order = random_stream(seed, "labelled", dataset.name, name).permutation(rows)
            yield Target(model, NATURAL, name, order, rows)
        # True prior shifts: the spare rows, less a share of their largest class.
        for rate in settings.control_rates:
            shuffled = random_stream(seed, "control", dataset.name, rate).permutation(largest)
            rows = np.setdiff1d(spare, shuffled[: int(rate * len(largest))])
            yield Target(model, CONTROL, f"{rate:g}", rows, rows)
