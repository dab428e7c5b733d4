"""The trials of Alexandari, Kundaje and Shrikumar (2020): every calibrator with every estimator."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.random import RandomState

from reshift.core.arrays import Floats, Integers, class_shares
from reshift.core.calibrators import CALIBRATIONS, Scaling
from reshift.core.errors import InputError
from reshift.core.estimators import ESTIMATORS, Sample, Validation
from reshift.core.inference import calibrate
from reshift.studies.label_shift.authors_fits import fit_calibration, plain_em
from reshift.studies.label_shift.sampling import TARGET_SHARES, draw_test

if TYPE_CHECKING:
    from reshift.settings import LabelShift
    from reshift.storage.logits import Pools

# A calibrator with its view of the validation sample, or the reason why it could not be fitted.
Fitted = tuple[Scaling, Validation] | str


def run_trials(
    pools: Pools,
    study: LabelShift,
    dataset: str,
    model: int,
    sizes: Sequence[int],
    shifts: Mapping[str, Sequence[float]],
) -> pd.DataFrame:
    """One row for each trial, cell and method. Where a method cannot be used, `failure` says why."""
    own_model = model % len(pools.valid_logits)
    logits, classes = pools.valid_logits[own_model].T, pools.valid_logits.shape[2]
    source = class_shares(pools.valid_labels, classes)
    rows = []
    for repeat, size in product(range(study.repeats), sizes):
        trial = model * study.repeats + repeat
        if size > len(pools.valid_labels) - (pools.test_labels is None):
            raise InputError(f"config key label_shift.designs.{dataset}.sizes: the pool is too small for {size} rows")
        # The authors' seeds. Every shift continues from the state after the validation draw.
        rng = RandomState(10 * trial if pools.test_labels is None else 100 * model + repeat)
        valid, left_over = np.split(rng.permutation(len(pools.valid_labels)), [size])
        after_validation = rng.get_state()
        if pools.test_logits is None or pools.test_labels is None:
            pool_logits, pool_labels = logits[:, left_over], pools.valid_labels[left_over]
        else:
            pool_logits, pool_labels = pools.test_logits[own_model].T, pools.test_labels
        if len(set(pool_labels.tolist())) < classes:
            raise InputError(f"config key label_shift.designs.{dataset}.sizes: at {size}, the test pool misses a class")
        fits = {
            name: _fit(name, logits.take(valid, 1), pools.valid_labels[valid], study) for name in study.calibrations
        }
        # With one model, trials are the independent units; with several, the models are.
        identity = {
            "dataset": dataset,
            "n": size,
            "trial": trial,
            "unit": model if len(pools.valid_logits) > 1 else trial,
        }
        for kind, parameter in ((kind, value) for kind, values in shifts.items() for value in values):
            rng.set_state(after_validation)
            test = draw_test(pool_labels, TARGET_SHARES[kind](parameter, source, rng), size, rng)
            cell = identity | {"shift": kind, "parameter": float(parameter)}
            rows += [cell | row for row in _compare(fits, pool_logits.take(test, 1), pool_labels[test], study)]
    return pd.DataFrame(rows)


def _fit(calibration: str, logits: Floats, labels: Integers, study: LabelShift) -> Fitted:
    if not class_shares(labels, len(logits)).all():
        return "a class is missing from the validation sample"
    try:
        scaling = (fit_calibration if study.fits == "authors" else calibrate)(CALIBRATIONS[calibration], logits, labels)
    except InputError as error:
        return str(error)
    return scaling, Validation(scaling.apply(logits), labels=labels)


def _compare(
    fits: Mapping[str, Fitted], logits: Floats, labels: Integers, study: LabelShift
) -> Iterator[dict[str, Any]]:
    estimators = ESTIMATORS | {"em": plain_em} if study.fits == "authors" else ESTIMATORS
    shares, accuracy = class_shares(labels, len(logits)), np.mean(logits.argmax(0) == labels)
    for calibration, fitted in fits.items():
        target = None if isinstance(fitted, str) else Sample(fitted[0].apply(logits))
        for name in study.estimators:
            row = {"estimator": name, "calibration": calibration, "first_class_share": shares[0], "accuracy": accuracy}
            failed = row | {"mse": np.nan, "accuracy_change": np.nan}
            if isinstance(fitted, str) or target is None:
                yield failed | {"failure": fitted}
                continue
            try:
                weights = estimators[name](fitted[1], target).weights
            except InputError as error:
                yield failed | {"failure": str(error)}
                continue
            adapted = np.mean((target.probs * weights[:, None]).argmax(0) == labels)
            mse = np.mean((weights - shares / fitted[1].label_shares) ** 2)
            yield row | {"mse": mse, "accuracy_change": adapted - accuracy, "failure": ""}
