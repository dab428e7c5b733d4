"""The ways to correct a target's predictions. Each gives its scored rows, class-major."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reshift.api.adjusting import adjust
from reshift.core.adjust.adjusters import METHODS
from reshift.core.arrays import Floats
from reshift.core.calibrate.calibrators import CALIBRATIONS, log_probs
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.calibrate.recalibrating import recalibration
from reshift.core.errors import InputError, restating
from reshift.core.seeds import small_seed
from reshift.pipeline.folds.learners import fit_and_predict
from reshift.pipeline.methods.entrants import BuiltIn, Entrant, HeldOut
from reshift.pipeline.methods.plugins import key_of
from reshift.studies.natural.data.stored import NaturalDataset
from reshift.studies.natural.data.training import learners_inputs
from reshift.studies.natural.names import NOTHING
from reshift.studies.natural.targets import Target

# Log loss clips where scikit-learn's does, so a method pays for its zeros as it would in a user's hands.
CLIP = float(np.finfo(float).eps)
# Plain BCTS needs finite logits.
LOG_FLOOR = 1e-5
Method = Callable[[Target], Floats]


def unchanged(target: Target) -> Floats:
    return target.model.columns.take(target.scored, 1)


def adjusted_by(entrant: Entrant, target: Target) -> Floats:
    batch = target.batch
    if isinstance(entrant, BuiltIn):
        # Through the public function, so that the study measures its defaults.
        method = METHODS[entrant.method]
        # Plain BGA would take the batch's tolerance too, and so become safe BGA.
        tolerance = batch.tolerance if entrant.tolerance is None and method.needs_tolerance else entrant.tolerance
        old = batch.source_prior if method.takes_source_prior else None
        return adjust(batch.columns.T, batch.priors[0], method=entrant.method, source_prior=old, tolerance=tolerance).T
    # A user's function is promised positive numbers.
    rows, labels = target.dataset.validation
    columns = target.model.calibrated if target.knowledge == NOTHING else target.model.columns
    held_out = HeldOut(np.maximum(columns[:, rows].T, CLIP), labels) if entrant.needs_held_out else None
    (adjusted,) = entrant.adjust([replace(batch, columns=np.maximum(batch.columns, CLIP))], held_out)
    if adjusted.failures[0]:
        raise InputError(adjusted.failures[0])
    return adjusted.columns[0]


def recalibrated(target: Target) -> Floats:
    """As `recalibrate` gives them."""
    labels = np.append(target.dataset.labels[target.known], np.full(len(target.scored), -1))
    probs = target.model.columns.T[np.append(target.known, target.scored)]
    return recalibration(FewLabels.of(probs, labels)).apply(probs[len(target.known) :]).T


def plainly_recalibrated(target: Target) -> Floats:
    """After plain BCTS on the known rows."""
    known, scored = (log_probs(target.model.columns.T[rows], LOG_FLOOR) for rows in (target.known, target.scored))
    # Half a row of each class, as the counted shares get. Without it, ten rows seldom have a finite fit.
    smoothing = len(known) / (2 * len(target.known) + len(known))
    return CALIBRATIONS["bcts"].fit(known, target.dataset.labels[target.known], smoothing=smoothing).calibrated(scored)


def refitter(dataset: NaturalDataset, learners: list[str], seed: int) -> Method:
    """The rival that users try first: training the same learner again, on the known rows."""
    entries = {key_of(entry): entry for entry in learners}
    # The features are encoded as on the validation rows, which a user has from before the shift.
    old, everything = dataset.validation[0], np.arange(len(dataset.labels))
    _, inputs = learners_inputs(dataset.features, dataset.categories, old, everything)

    def refitted(target: Target) -> Floats:
        learner, known, scored = target.model.learner, inputs[target.known], inputs[target.scored]
        seen, labels = np.unique(dataset.labels[target.known], return_inverse=True)
        own_seed = small_seed(seed, "refit", dataset.name, learner)
        columns = np.zeros((len(dataset.classes), len(scored)))
        # Such as fifteen neighbours among ten rows.
        with restating(ValueError, before=f"{learner} cannot learn from {len(labels)} rows: "):
            columns[seen] = fit_and_predict(entries[learner], own_seed, known, labels, scored).T if len(seen) > 1 else 1
        # Each class gets half a row more, since some may have no label.
        return (len(labels) * columns + 0.5) / (len(labels) + 0.5 * len(columns))

    return refitted
