"""Estimating the new class shares from unlabelled predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from reshift.api.calibrator import Calibrator, logit_columns
from reshift.api.diagnosing import Diagnosis, diagnose_checked
from reshift.core.arrays import Floats, Integers
from reshift.core.calibrate.calibrators import CALIBRATIONS, zero_floor
from reshift.core.diagnose.diagnosis import OTHER_SHIFT
from reshift.core.errors import InputError, look_up, naming_classes, warn
from reshift.core.estimate.estimators import ESTIMATORS
from reshift.core.estimate.inference import MAX_CLASSES, Estimation, calibrate, percentile_interval
from reshift.core.names import listed
from reshift.inputs.labels import read_labelled, require_each_class
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_features, read_weights

INTERVALS = ("bootstrap", "analytic", "auto")


@dataclass(frozen=True, eq=False)
class PriorEstimate:
    """What `estimate_prior` returns. Each vector has one entry a class, and is a Series if a frame went in.

    Attributes:
        prior: the estimated new class shares.
        source_prior: the old class shares that the weights refer to.
        weights: new share over old share. BBSE and RLLS leave them unscaled, as their authors do.
        calibrator: has `transform(probs)`, `scale` and `bias`.
        diagnosis: whether the data fit prior shift, which the estimate assumes. None if it was not asked for.
    """

    prior: Any
    source_prior: Any
    weights: Any
    calibrator: Calibrator
    _estimation: Estimation = field(repr=False)
    diagnosis: Diagnosis | None = field(default=None, repr=False)

    def interval(
        self,
        level: float = 0.95,
        *,
        resamples: int = 399,
        seed: int = 0,
        progress: bool = False,
        method: str = "bootstrap",
    ) -> tuple[Any, Any]:
        """Low and high ends for each class's share. They count the noise of both samples, and assume prior shift.

        Args:
            level: how often the interval should hold the true share.
            resamples: how many times the bootstrap refits.
            seed: of the bootstrap.
            progress: whether a long bootstrap shows a bar on the terminal.
            method: "bootstrap" resamples both samples and refits the calibrator. "analytic" works from each row's
                influence on the estimate, and costs a few estimates. "auto" takes it where the bootstrap is slow.
        """
        if not 0 < level < 1:
            raise InputError(f"level must lie between 0 and 1; got {level}")
        if self.interval_method(method) == "analytic":
            low, high = self._estimation.analytic_interval(level)
        else:
            low, high = self._bootstrap(level, resamples, seed, progress)
        # These give a Series if the prior is one.
        return np.minimum(low, self.prior), np.maximum(high, self.prior)

    def interval_method(self, method: str = "auto") -> str:
        """What `interval` runs for this method: "bootstrap" or "analytic"."""
        look_up(dict.fromkeys(INTERVALS), method, "interval method")
        if method != "auto":
            return method
        return "analytic" if self._estimation.bootstrap_is_slow else "bootstrap"

    def _bootstrap(self, level: float, resamples: int, seed: int, progress: bool) -> tuple[Floats, Floats]:
        if (resamples + 1) * (1 - level) < 2 - 1e-9:
            raise InputError(f"{resamples} resamples are too few for the level {level}; raise `resamples`")
        from tqdm import tqdm

        priors = islice(self._estimation.resampled_priors(np.random.default_rng(seed)), resamples)
        # None hides the bar unless it would go to a terminal.
        shown = tqdm(priors, "resampling", resamples, leave=False, delay=2, disable=None if progress else True)
        return percentile_interval(np.array(list(shown)), level)


def estimate_prior(
    valid_probs: Any,
    valid_labels: Any,
    target_probs: Any,
    *,
    method: str = "em",
    calibration: str = "bcts",
    logits: bool = False,
    classes: Sequence[Any] | None = None,
    valid_weight: Any = None,
    target_weight: Any = None,
    valid_features: Any = None,
    target_features: Any = None,
    diagnose: bool = True,
) -> PriorEstimate:
    """Estimate the class shares of unlabelled rows, assuming that only the shares have changed.

    The default calibrates with bias terms and then maximises the likelihood (Alexandari et al. 2020).
    Where anything else has changed too, correcting by the estimate often does harm. So the data are put to
    `diagnose`, and there is a warning if they contradict the assumption. Scores alone can never confirm it.

    Args:
        valid_probs: predictions for labelled rows from before the shift, not used in training.
        valid_labels: their classes: column names, or column numbers from 0. Rows with none are left out.
        target_probs: predictions for the shifted rows.
        method: "em", "bbse-hard", "bbse-soft", "rlls-hard", "rlls-soft" or "mlls-cm".
        calibration: "none", "ts", "nbvs", "bcts", "vs" or "matrix".
        logits: whether the predictions are logits.
        classes: the class of each column, where the predictions do not name them.
        valid_weight: the weight of each validation row. The diagnosis takes no weights.
        target_weight: the weight of each shifted row.
        valid_features: the model's inputs for the validation rows, for the diagnosis.
        target_features: the same columns for the shifted rows.
        diagnose: whether to run the diagnosis.

    Raises:
        InputError: if the input is malformed, or cannot determine the shares.
        ConvergenceError: if a fit stopped short of its optimality conditions.
    """
    estimator, family = (look_up(ESTIMATORS, method, "method"), look_up(CALIBRATIONS, calibration, "calibration"))
    valid = Predictions.of(valid_probs, "valid_probs", classes, logits=logits)
    count = len(valid.classes)
    if count > MAX_CLASSES:
        raise InputError(f"valid_probs has {count:,} classes; estimation takes {MAX_CLASSES:,} at most")
    target = Predictions.of(target_probs, "target_probs", logits=logits)
    target = target.aligned(valid.classes.saved, count, "target_probs")
    valid, labels = read_labelled(valid, valid_labels, "valid_labels")
    valid_weights = read_weights(valid, valid_weight, "valid_weight")
    target_weights = read_weights(target, target_weight, "target_weight")
    if valid_weights is not None:
        require_each_class(labels[valid_weights > 0], valid.classes, 1, "valid_weight")
    if method == "em" and not logits:
        _refuse_one_hot(valid.values, labels, target.values)

    floor = None if logits else 0.0 if family.scale == "fixed" else zero_floor(valid.values)
    valid_logits, target_logits = logit_columns(valid.values, floor), logit_columns(target.values, floor)
    with naming_classes(valid.classes):
        scaling = calibrate(family, valid_logits, labels, valid_weights)
        estimation = Estimation(
            estimator, family, scaling, valid_logits, labels, target_logits, valid_weights, target_weights
        )
        estimate = estimation.estimate()
    if absent := [name for name, share in zip(valid.classes, estimate.prior, strict=True) if share == 0]:
        warn(
            f"the estimated share of {listed(absent)} is exactly 0, so correcting by it rules that out in every row; "
            "this often means that more than the shares has changed"
        )
    diagnosis = None
    if diagnose:
        features = (
            read_features(valid, valid_features, "valid_features"),
            read_features(target, target_features, "target_features"),
        )
        diagnosis = diagnose_checked(valid.probs, labels, target.probs, *features)
        if diagnosis.verdict == OTHER_SHIFT:
            warn(
                "other shift: the estimate assumes prior shift, which the data reject. "
                f"{diagnosis.reason} {diagnosis.advice}"
            )
    prior, source_prior, weights = map(valid.by_class, (estimate.prior, estimate.source, estimate.weights))
    calibrator = Calibrator(scaling, valid.classes.saved, floor)
    return PriorEstimate(prior, source_prior, weights, calibrator, estimation, diagnosis)


def _refuse_one_hot(valid: Floats, labels: Integers, target: Floats) -> None:
    def one_hot(probs: Floats) -> bool:
        return bool(probs[0].max() == 1 and np.count_nonzero(probs) == len(probs))

    # Hard predictions are probabilities only if they are never wrong.
    if (valid.argmax(1) != labels).any() if one_hot(valid) else one_hot(target):
        raise InputError(
            f"the {'validation' if one_hot(valid) else 'target'} predictions are one-hot, so they carry no "
            "likelihood for 'em'; use the method 'mlls-cm' or 'bbse-hard'"
        )
