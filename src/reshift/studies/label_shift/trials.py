"""The trials of Alexandari, Kundaje and Shrikumar (2020): every calibrator with every estimator."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import RandomState

from reshift.core.arrays import Floats, Integers, class_shares
from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.checks import check_shares
from reshift.core.correct.rescaling import Rescaling
from reshift.core.errors import InputError
from reshift.core.estimate.estimators import ESTIMATORS, Estimate, Estimator, Sample, Validation
from reshift.core.estimate.inference import calibrate
from reshift.pipeline.methods.plugins import Plugin, key_of
from reshift.studies.label_shift.authors_fits import fit_calibration, plain_em
from reshift.studies.label_shift.data.stored import Pools
from reshift.studies.label_shift.sampling import draw_test, target_shares
from reshift.studies.label_shift.settings import Trials

# A calibration with the validation sample under it; or why there is none.
Fit = tuple[Rescaling, Validation] | str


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
    estimators = {key_of(entry): _estimator(entry, study.fits) for entry in study.estimators}
    rows = []
    key = f"config key label_shift.designs.{dataset}.sizes"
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
        valid_logits, valid_labels = logits.take(valid, 1), pools.valid_labels[valid]
        fits = {name: _fit(name, study.fits, valid_logits, valid_labels) for name in study.calibrations}
        # With one model, trials are the independent units; with several, the models are.
        unit = own_model if len(pools.valid_logits) > 1 else trial
        for kind, parameter in ((kind, float(value)) for kind, values in shifts.items() for value in values):
            rng.set_state(after_validation)
            test = draw_test(pool_labels, target_shares(kind, parameter, source, rng), size, rng)
            cell = {"dataset": dataset, "n": size, "trial": trial, "unit": unit, "shift": kind, "parameter": parameter}
            # Rows are drawn with replacement, so counting them spares most of the arithmetic.
            drawn, counts = np.unique(test, return_counts=True)
            compared = _compare(fits, estimators, pool_logits.take(drawn, 1), pool_labels[drawn], counts.astype(float))
            rows += [cell | row for row in compared]
    return pd.DataFrame(rows)


def _accuracy(scores: Floats, labels: Integers, counts: Floats) -> float:
    return float(counts @ (scores.argmax(0) == labels) / counts.sum())


def _estimator(entry: str, fits: str) -> Estimator:
    plugin = Plugin.named_by(entry)
    if plugin is not None:
        return partial(_own, plugin)
    return plain_em if (entry, fits) == ("em", "authors") else ESTIMATORS[entry]


def _own(plugin: Plugin, valid: Validation, target: Sample) -> Estimate:
    # In the trials, a weight is the number of times that a row was drawn.
    rows = target.columns.T.repeat(1 if target.weights is None else target.weights.astype(int), axis=0)
    with plugin.blamed():
        returned = plugin.load()(valid.columns.T.copy(), valid.labels.copy(), rows)
    shares = check_shares(returned, range(len(valid.columns)), "its result")
    return Estimate(shares / valid.label_shares, valid.label_shares)


def _fit(calibration: str, fits: str, logits: Floats, labels: Integers) -> Fit:
    if not class_shares(labels, len(logits)).all():
        return "a class is missing from the validation sample"
    fit = fit_calibration if fits == "authors" else calibrate
    try:
        scaling = fit(CALIBRATIONS[calibration], logits, labels)
    except InputError as error:
        return str(error)
    return scaling, Validation(scaling.calibrated(logits), labels=labels)


def _compare(
    fits: dict[str, Fit], estimators: dict[str, Estimator], logits: Floats, labels: Integers, counts: Floats
) -> Iterator[dict[str, Any]]:
    """A row for each method on one test sample, which holds each of these rows `counts` times."""
    shares, accuracy = class_shares(labels, len(logits), counts), _accuracy(logits, labels, counts)
    blank = {"first_class_share": shares[0], "accuracy": accuracy, "mse": np.nan, "accuracy_change": np.nan}
    for calibration, fit in fits.items():
        rows = {name: {"estimator": name, "calibration": calibration} | blank for name in estimators}
        if isinstance(fit, str):
            yield from (row | {"failure": fit} for row in rows.values())
            continue
        scaling, valid = fit
        target = Sample(scaling.calibrated(logits), counts)
        for name, estimator in estimators.items():
            try:
                weights = estimator(valid, target).weights
            except InputError as error:
                yield rows[name] | {"failure": str(error)}
                continue
            mse = float(np.mean((weights - shares / valid.label_shares) ** 2))
            change = _accuracy(target.columns * weights[:, None], labels, counts) - accuracy
            yield rows[name] | {"mse": mse, "accuracy_change": change, "failure": ""}
