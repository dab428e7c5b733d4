"""The trials of Alexandari, Kundaje and Shrikumar (2020): every calibrator with every estimator."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.random import RandomState

from reshift.core.arrays import Floats, Integers, class_shares
from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.correct.rescaling import Rescaling
from reshift.core.errors import InputError
from reshift.core.estimate.estimators import Sample, Validation
from reshift.core.estimate.inference import calibrate
from reshift.pipeline.methods.plugins import key_of
from reshift.studies.label_shift.authors_fits import fit_calibration
from reshift.studies.label_shift.data.stored import Pools
from reshift.studies.label_shift.estimators import estimator_for
from reshift.studies.label_shift.sampling import TARGET_SHARES, draw_test
from reshift.studies.label_shift.settings import Trials


def run_trials(
    pools: Pools,
    study: Trials,
    dataset: str,
    model: int,
    sizes: Sequence[int],
    shifts: Mapping[str, Sequence[float]],
) -> pd.DataFrame:
    """One row for each trial, cell and method. Where a method cannot be used, `failure` says why."""
    own_model = model % len(pools.valid_logits)
    logits, classes = pools.valid_logits[own_model].T, pools.valid_logits.shape[2]
    source = class_shares(pools.valid_labels, classes)
    rows, key = [], f"config key label_shift.designs.{dataset}.sizes"
    for repeat, size in product(range(study.repeats), sizes):
        trial = model * study.repeats + repeat
        if size > len(pools.valid_labels) - (pools.test_labels is None):
            raise InputError(f"{key}: there are only {len(pools.valid_labels):,} validation rows, too few for {size}")
        # The authors' seeds. Every shift continues from the state after the validation draw.
        rng = RandomState(10 * trial if pools.test_labels is None else 100 * model + repeat)
        valid, left_over = np.split(rng.permutation(len(pools.valid_labels)), [size])
        after_validation = rng.get_state()
        if pools.test_logits is None or pools.test_labels is None:
            pool_logits, pool_labels = logits[:, left_over], pools.valid_labels[left_over]
        else:
            pool_logits, pool_labels = pools.test_logits[own_model].T, pools.test_labels
        if len(set(pool_labels.tolist())) < classes:
            raise InputError(f"{key}: at {size}, the test pool misses a class")
        calibrated = _Calibrated(logits.take(valid, 1), pools.valid_labels[valid], study)
        # With one model, trials are the independent units; with several, the models are.
        identity = {
            "dataset": dataset,
            "n": size,
            "trial": trial,
            "unit": own_model if len(pools.valid_logits) > 1 else trial,
        }
        for kind, parameter in ((kind, value) for kind, values in shifts.items() for value in values):
            rng.set_state(after_validation)
            test = draw_test(pool_labels, TARGET_SHARES[kind](parameter, source, rng), size, rng)
            cell = identity | {"shift": kind, "parameter": float(parameter)}
            # Rows are drawn with replacement, so counting them spares most of the arithmetic.
            drawn, counts = np.unique(test, return_counts=True)
            compared = calibrated.compare(pool_logits.take(drawn, 1), pool_labels[drawn], counts.astype(float))
            rows += [cell | row for row in compared]
    return pd.DataFrame(rows)


def _accuracy(scores: Floats, labels: Integers, counts: Floats) -> float:
    return float(counts @ (scores.argmax(0) == labels) / counts.sum())


class _Outcome(NamedTuple):
    mse: float = np.nan
    accuracy: float = np.nan
    failure: str = ""


class _Calibrated:
    """Every calibration of one validation sample."""

    def __init__(self, logits: Floats, labels: Integers, study: Trials) -> None:
        self._estimators = {key_of(entry): estimator_for(entry, study.fits) for entry in study.estimators}
        self._calibrations = study.calibrations
        self._fitted: dict[str, tuple[Rescaling, Validation]] = {}
        self._failures: dict[str, str] = {}
        fit = fit_calibration if study.fits == "authors" else calibrate
        for name in study.calibrations:
            try:
                if not class_shares(labels, len(logits)).all():
                    raise InputError("a class is missing from the validation sample")
                scaling = fit(CALIBRATIONS[name], logits, labels)
                self._fitted[name] = scaling, Validation(scaling.calibrated(logits), labels=labels)
            except InputError as error:
                self._failures[name] = str(error)

    def compare(self, logits: Floats, labels: Integers, counts: Floats) -> Iterator[dict[str, Any]]:
        """A row for each method on one test sample, which holds each of these rows `counts` times."""
        shares, accuracy = class_shares(labels, len(logits), counts), _accuracy(logits, labels, counts)
        for calibration in self._calibrations:
            for estimator, outcome in self._outcomes(calibration, logits, labels, counts):
                yield {
                    "estimator": estimator,
                    "calibration": calibration,
                    "first_class_share": shares[0],
                    "accuracy": accuracy,
                    "mse": outcome.mse,
                    "accuracy_change": outcome.accuracy - accuracy,
                    "failure": outcome.failure,
                }

    def _outcomes(
        self, calibration: str, logits: Floats, labels: Integers, counts: Floats
    ) -> Iterator[tuple[str, _Outcome]]:
        if calibration in self._failures:
            yield from ((name, _Outcome(failure=self._failures[calibration])) for name in self._estimators)
            return
        scaling, valid = self._fitted[calibration]
        columns = scaling.calibrated(logits)
        target, true_weights = Sample(columns, counts), class_shares(labels, len(logits), counts) / valid.label_shares
        for name, estimator in self._estimators.items():
            try:
                weights = estimator(valid, target).weights
            except InputError as error:
                yield name, _Outcome(failure=str(error))
                continue
            accuracy = _accuracy(columns * weights[:, None], labels, counts)
            yield name, _Outcome(float(np.mean((weights - true_weights) ** 2)), accuracy)
