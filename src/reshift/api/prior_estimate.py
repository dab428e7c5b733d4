"""Estimating the new class shares from unlabelled predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from reshift.api.adjusting import Adjuster
from reshift.api.calibrator import Calibrator
from reshift.api.diagnosing import diagnose_read
from reshift.core.arrays import Floats, Integers
from reshift.core.caching import cached_property
from reshift.core.calibrate.calibrators import CALIBRATIONS, log_probs, zero_floor
from reshift.core.correct.rescaling import Rescaling
from reshift.core.diagnose.diagnosis import CANNOT_TELL, NO_SHIFT, OTHER_SHIFT, PRIOR_SHIFT, Diagnosis
from reshift.core.errors import InputError, look_up, warn
from reshift.core.estimate.estimators import ESTIMATORS
from reshift.core.estimate.inference import MAX_CLASSES, Estimation, Interval, calibrate
from reshift.core.evaluate.quality import percentile_interval
from reshift.corrections.former.estimates import estimate_state, estimation_of
from reshift.inputs.labels import read_labelled, require_each_class
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_weights

INTERVALS = ("bootstrap", "analytic", "auto")
REJECTED = "other shift: the estimate assumes prior shift, which the data reject."


@dataclass(frozen=True, eq=False)
class PriorEstimate:
    """What `estimate_prior` returns. Each vector has one entry a class, and is a Series if a frame went in.

    Attributes:
        prior: the estimated new class shares. Each is at least half a target row's, or less with very many classes.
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

    def adjuster(self, *, assume_prior_shift: bool = False) -> Adjuster:
        """The correction that the diagnosis allows, ready for `fit_transform` on the target rows.

        On "prior shift" it calibrates and then applies PPA. On "no shift" it leaves the rows as they are.

        Raises:
            InputError: on "other shift" and "cannot tell", unless you pass `assume_prior_shift=True`.
        """
        first = self.calibrator._current()
        common: dict[str, Any] = {"method": "ppa", "source_prior": self.source_prior}
        if self.diagnosis is not None and self.diagnosis.verdict == NO_SHIFT:
            unknown = dict.fromkeys(first.classes or range(first.class_count))
            return Adjuster(unknown, classes=first.classes, logits=first.logits, **common)
        if self.diagnosis is not None and self.diagnosis.verdict != PRIOR_SHIFT and not assume_prior_shift:
            raise InputError(refusal(self.diagnosis, "assume_prior_shift=True"))
        return Adjuster(self.prior, calibrator=self.calibrator, **common)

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

        On the verdict "other shift" there are none, and it raises an `InputError`.

        Args:
            level: how often the interval should hold the true share.
            resamples: how many times the bootstrap refits.
            seed: of the bootstrap.
            progress: whether a long bootstrap shows a bar on the terminal.
            method: "analytic" works from each row's influence on the estimate, and costs a few estimates.
                "bootstrap" widens that by resampling both samples and refitting the calibrator. "auto" does so
                unless it is slow.
        """
        if not 0 < level < 1:
            raise InputError(f"level must lie between 0 and 1; got {level}")
        if self._estimation.is_rejected:
            raise InputError(f"{REJECTED} So no interval holds; `count` a few new labels, or pass diagnose=False")
        is_resampled = self.interval_method(method) == "bootstrap"
        bootstrap = self._bootstrap(level, resamples, seed, progress) if is_resampled else None
        low, high = self._estimation.interval(level, bootstrap)
        # These give a Series if the prior is one.
        return np.minimum(low, self.prior), np.maximum(high, self.prior)

    def interval_method(self, method: str = "auto") -> str:
        """What `interval` runs for this method: "bootstrap" or "analytic"."""
        look_up(dict.fromkeys(INTERVALS), method, "interval method")
        if method != "auto":
            return method
        return "analytic" if self._estimation.bootstrap_is_slow else "bootstrap"

    def _bootstrap(self, level: float, resamples: int, seed: int, progress: bool) -> Interval:
        if (resamples + 1) * (1 - level) < 2 - 1e-9:
            raise InputError(f"{resamples} resamples are too few for the level {level}; raise `resamples`")
        from tqdm import tqdm

        priors = self._estimation.resampled_priors(np.random.default_rng(seed), resamples)
        # None hides the bar unless it would go to a terminal.
        shown = tqdm(priors, "resampling", resamples, leave=False, delay=2, disable=None if progress else True)
        return percentile_interval(np.array(list(shown)), level)

    def __getstate__(self) -> dict[str, Any]:
        estimation = {each.name: getattr(self._estimation, each.name) for each in fields(self._estimation)}
        # The calibrator holds the rest of the scaling.
        penalty = estimation.pop("scaling").penalty
        return vars(self) | {"_estimation": estimation, "_penalty": penalty}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(estimate_state(state))
        scaling = Rescaling(self.calibrator.scale, self.calibrator.bias, penalty=vars(self).pop("_penalty"))
        vars(self)["_estimation"] = estimation_of(vars(self)["_estimation"] | {"scaling": scaling})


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
    `diagnose`, and the result's `adjuster` obeys the verdict. Scores alone can never confirm prior shift.
    `logits`, `classes`, `valid_features` and `target_features` are as for `diagnose`.

    Args:
        valid_probs: predictions for labelled rows from before the shift, not used in training.
        valid_labels: their classes: column names, or column numbers from 0. Rows with none are left out.
        target_probs: predictions for the shifted rows.
        method: "em", "bbse-hard", "bbse-soft", "rlls-hard", "rlls-soft" or "mlls-cm".
        calibration: "none", "ts", "nbvs", "bcts", "vs" or "matrix".
        valid_weight: the weight of each validation row. With unequal weights here or below, the
            verdict is "cannot tell".
        target_weight: the weight of each shifted row.
        diagnose: whether to run the diagnosis.

    Raises:
        InputError: if the input is malformed, or cannot determine the shares.
        ConvergenceError: if a fit stopped short of its optimality conditions.
    """
    valid = Predictions.of(valid_probs, "valid_probs", classes, logits=logits)
    baseline = Baseline(valid, valid_labels, valid_weight, valid_features, method, calibration)
    estimate = baseline.estimate(target_probs, target_weight, target_features, diagnose=diagnose)
    if estimate.diagnosis is not None and estimate.diagnosis.verdict == OTHER_SHIFT:
        warn(f"{REJECTED} {estimate.diagnosis.reason} {estimate.diagnosis.advice}")
    return estimate


def refusal(diagnosis: Diagnosis, argument: str) -> str:
    """Why nothing is corrected, and the argument that overrules it."""
    return f"{diagnosis.verdict}, so nothing is corrected. {diagnosis.reason} {diagnosis.advice} Or pass {argument}"


class Baseline:
    """The validation rows, read and calibrated once for any number of targets. It gives no warnings of its own."""

    def __init__(
        self, valid: Predictions, labels: Any, weight: Any, features: Any, method: str, calibration: str
    ) -> None:
        look_up(ESTIMATORS, method, "method")
        look_up(CALIBRATIONS, calibration, "calibration")
        if (count := len(valid.classes)) > MAX_CLASSES:
            raise InputError(f"valid_probs has {count:,} classes; estimation takes {MAX_CLASSES:,} at most")
        self._method, self._calibration, self._features = method, calibration, features
        self._valid, self._labels = read_labelled(valid, labels, "valid_labels")
        self._weights = read_weights(self._valid, weight, "valid_weight")
        if self._weights is not None:
            require_each_class(self._labels[self._weights > 0], valid.classes, 1, "valid_weight")
        self._floor = None
        if not valid.logits:
            self._floor = 0.0 if calibration == "none" else zero_floor(self._valid.values)
        self._logits = self._logits_of(self._valid)

    def _logits_of(self, predictions: Predictions) -> Floats:
        return predictions.values.T.copy() if self._floor is None else log_probs(predictions.values, self._floor)

    @cached_property
    def _scaling(self) -> Rescaling:
        return calibrate(CALIBRATIONS[self._calibration], self._logits, self._labels, self._weights)

    def estimate(self, probs: Any, weight: Any, features: Any, *, diagnose: bool = True) -> PriorEstimate:
        valid, labels = self._valid, self._labels
        target = Predictions.of(probs, "target_probs", logits=valid.logits).matched_to(valid.classes, "target_probs")
        target_weights = read_weights(target, weight, "target_weight")
        if self._method == "em" and not valid.logits:
            _refuse_one_hot(valid.values, labels, target.values)
        diagnosis = diagnose_read(valid, labels, target, self._features, features) if diagnose else None
        if diagnosis and any(each is not None and np.ptp(each) > 0 for each in (self._weights, target_weights)):
            diagnosis = replace(diagnosis, verdict=CANNOT_TELL, evidence=(), ignores_weights=True)
        with valid.located():
            estimation = Estimation(
                self._method,
                self._calibration,
                self._scaling,
                self._logits,
                labels,
                self._logits_of(target),
                self._weights,
                target_weights,
                is_rejected=diagnosis is not None and diagnosis.verdict == OTHER_SHIFT,
            )
            rows = len(target.values) if target_weights is None else int(np.count_nonzero(target_weights))
            estimate = estimation.estimate.floored(rows)
        prior, source_prior, ratios = map(valid.by_class, (estimate.prior, estimate.source, estimate.weights))
        calibrator = Calibrator(self._scaling, valid.classes.saved, self._floor)
        return PriorEstimate(prior, source_prior, ratios, calibrator, estimation, diagnosis)


def _refuse_one_hot(valid: Floats, labels: Integers, target: Floats) -> None:
    def one_hot(probs: Floats) -> bool:
        return bool(probs[0].max() == 1 and np.count_nonzero(probs) == len(probs))

    # Hard predictions are probabilities only if they are never wrong.
    if (valid.argmax(1) != labels).any() if one_hot(valid) else one_hot(target):
        raise InputError(
            f"the {'validation' if one_hot(valid) else 'target'} predictions are one-hot, so they carry no "
            "likelihood for 'em'; use the method 'mlls-cm' or 'bbse-hard'"
        )
