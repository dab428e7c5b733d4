"""Estimating the new class shares from unlabelled predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from reshift.api.containers import Predictions
from reshift.core.arrays import Floats, Integers
from reshift.core.calibrators import CALIBRATIONS, Scaling, log_probs, zero_floor
from reshift.core.errors import InputError, look_up, naming_classes
from reshift.core.estimators import ESTIMATORS
from reshift.core.inference import MAX_CLASSES, Estimation, calibrate, percentile_interval


def _logits(predictions: Predictions, floor: float | None) -> Floats:
    """Class-major logits. Without a floor, the predictions are logits already."""
    return predictions.values.T.copy() if floor is None else log_probs(predictions.values, floor)


@dataclass(frozen=True)
class Calibrator:
    """softmax(scale · logits + bias), where logits are the logarithms of probabilities unless given."""

    _scaling: Scaling
    _classes: list[Any] | None = field(repr=False)
    _floor: float | None = field(repr=False)

    @property
    def scale(self) -> Floats:
        """One number a class, or for "matrix" k×k."""
        return self._scaling.scale

    @property
    def bias(self) -> Floats:
        return self._scaling.bias

    def transform(self, probs: Any) -> Any:
        """Calibrated probabilities for the old class shares. It takes logits if it was fitted on logits."""
        predictions = Predictions.of(probs, "probs", logits=self._floor is None)
        predictions = predictions.aligned(self._classes, len(self.bias), "probs")
        return predictions.like_original(self._scaling.apply(_logits(predictions, self._floor)).T)


@dataclass(frozen=True, eq=False)
class PriorEstimate:
    """What `estimate_prior` returns. Each vector has one entry a class, and is a Series if a frame went in.

    Attributes:
        prior: the estimated new class shares.
        source_prior: the old class shares that the weights refer to.
        weights: new share over old share. BBSE and RLLS leave them unscaled, as their authors do.
        calibrator: has `transform(probs)`, `scale` and `bias`.
    """

    prior: Any
    source_prior: Any
    weights: Any
    calibrator: Calibrator
    _estimation: Estimation = field(repr=False)
    _valid: Predictions = field(repr=False)

    def interval(
        self, level: float = 0.95, *, resamples: int = 399, seed: int = 0, progress: bool = False
    ) -> tuple[Any, Any]:
        """Low and high ends for each class's share, from a bootstrap of both samples that refits the calibrator."""
        if not 0 < level < 1:
            raise InputError(f"level must lie between 0 and 1; got {level}")
        if (resamples + 1) * (1 - level) < 2 - 1e-9:
            raise InputError(f"{resamples} resamples are too few for the level {level}; raise `resamples`")
        from tqdm import tqdm

        priors = islice(self._estimation.resampled_priors(np.random.default_rng(seed)), resamples)
        shown = tqdm(priors, "resampling", resamples, leave=False, delay=2, disable=not progress)
        low, high = percentile_interval(np.array(list(shown)), level)
        prior = np.asarray(self.prior)
        return self._valid.by_class(np.minimum(low, prior)), self._valid.by_class(np.maximum(high, prior))


def estimate_prior(
    valid_probs: Any,
    valid_labels: Any,
    target_probs: Any,
    *,
    method: str = "em",
    calibration: str = "bcts",
    logits: bool = False,
    classes: Sequence[Any] | None = None,
) -> PriorEstimate:
    """Estimate the class shares of unlabelled rows, assuming that only the shares have changed.

    The default calibrates with bias terms and then maximises the likelihood (Alexandari et al. 2020).

    Args:
        valid_probs: predictions for labelled rows from before the shift, not used in training.
        valid_labels: their classes: column names, or column numbers from 0.
        target_probs: predictions for the shifted rows.
        method: "em", "bbse-hard", "bbse-soft", "rlls-hard", "rlls-soft" or "mlls-cm".
        calibration: "none", "ts", "nbvs", "bcts", "vs" or "matrix".
        logits: whether the predictions are logits.
        classes: the class of each column, where the predictions do not name them.

    Raises:
        InputError: if the input is malformed, or cannot determine the shares.
        ConvergenceError: if a fit stopped short of its optimality conditions.
    """
    estimator, family = (look_up(ESTIMATORS, method, "method"), look_up(CALIBRATIONS, calibration, "calibration"))
    valid = Predictions.of(valid_probs, "valid_probs", classes, logits=logits)
    count = len(valid.names)
    if count > MAX_CLASSES:
        raise InputError(f"valid_probs has {count:,} classes; estimation takes {MAX_CLASSES:,} at most")
    target = Predictions.of(target_probs, "target_probs", logits=logits).aligned(valid.classes, count, "target_probs")
    labels = valid.labels(valid_labels, "valid_labels")
    valid.require_each_class(labels, 1, "valid_labels")
    if method == "em" and not logits:
        _refuse_one_hot(valid.values, labels, target.values)

    floor = None if logits else 0.0 if family.scale == "fixed" else zero_floor(valid.values)
    valid_logits = _logits(valid, floor)
    with naming_classes(valid.names):
        scaling = calibrate(family, valid_logits, labels)
        estimation = Estimation(estimator, family, scaling, valid_logits, labels, _logits(target, floor))
        estimate = estimation.estimate()
    vectors = map(valid.by_class, (estimate.prior, estimate.source, estimate.weights))
    prior, source_prior, weights = vectors
    return PriorEstimate(prior, source_prior, weights, Calibrator(scaling, valid.classes, floor), estimation, valid)


def _refuse_one_hot(valid: Floats, labels: Integers, target: Floats) -> None:
    def one_hot(probs: Floats) -> bool:
        return bool(probs[0].max() == 1 and np.count_nonzero(probs) == len(probs))

    # Hard predictions are probabilities only if they are never wrong.
    if (valid.argmax(1) != labels).any() if one_hot(valid) else one_hot(target):
        raise InputError(
            f"the {'validation' if one_hot(valid) else 'target'} predictions are one-hot, so they carry no "
            "likelihood for 'em'; use the method 'mlls-cm' or 'bbse-hard'"
        )
