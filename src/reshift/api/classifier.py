"""A scikit-learn classifier whose probabilities are adjusted."""

from copy import deepcopy
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from reshift.api.adjusting import Adjuster, Loss
from reshift.api.calibrator import Calibrator
from reshift.api.recalibrating import Recalibrator
from reshift.core.arrays import Floats, class_shares
from reshift.core.errors import InputError, warn
from reshift.corrections.former.pickles import arguments_in
from reshift.inputs.frames import is_named
from reshift.inputs.labels import read_labels
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_weights
from reshift.inputs.shares import read_exact_shares

if not hasattr(sklearn.utils, "get_tags"):
    raise ImportError(
        f"AdjustedClassifier needs scikit-learn 1.6 or later, not {sklearn.__version__}: pip install -U scikit-learn"
    )

FOLDS = 5


@dataclass(eq=False, repr=False)
class AdjustedClassifier(ClassifierMixin, BaseEstimator):
    """Wraps a classifier so that it predicts for new class shares. The other arguments are `Adjuster`'s.

    `fit(X)` takes X for rows from after the shift. `fit(X, y)` takes labelled rows with any class
    shares and reweights them to the prior, which is right under prior shift.
    A fitted classifier is copied and never refitted, even by `clone`; give it rows that it was not trained on.
    An unfitted one is trained on X and y, and adjusted by its cross-validated predictions.
    Weights go to the classifier too, or to the last step of a `Pipeline`. A `calibrator` must be fitted already.

    Attributes:
        estimator_: the fitted classifier.
        adjuster_: the fitted `Adjuster`.
        classes_: the classifier's classes.
    """

    estimator: Any
    prior: Any
    _: KW_ONLY
    method: str = "bga"
    loss: Loss | None = None
    source_prior: Any = None
    tolerance: Any = None
    calibrator: Recalibrator | Calibrator | None = None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit the adjustment, and first the classifier if it is not fitted yet."""
        probs = self._fit_classifier(X, y, sample_weight)
        self.classes_ = self.estimator_.classes_
        if self._is_binary() and len(self.classes_) > 2:
            raise InputError(
                f"Only binary classification is supported by a prior for two classes; found {len(self.classes_)}"
            )
        predictions = Predictions.of(probs, "predict_proba(X)", self.classes_, trusted=True)
        weights = read_weights(predictions, sample_weight)
        if y is None and is_named(self.prior):
            prior: Any = self.prior
        else:
            prior = _shares(self.prior, predictions, "prior")
        if y is not None:
            weights = _weights_for(prior, predictions, y, weights)
        source_prior = self.source_prior
        if source_prior is not None:
            source_prior = _shares(source_prior, predictions, "source_prior")
        self.adjuster_ = Adjuster(
            prior,
            method=self.method,
            loss=self.loss,
            source_prior=source_prior,
            tolerance=self.tolerance,
            classes=predictions.classes.saved,
            calibrator=self._calibrator(),
        ).fit(predictions, sample_weight=weights)
        return self

    def _calibrator(self) -> Recalibrator | Calibrator | None:
        if isinstance(self.calibrator, Recalibrator | Calibrator):
            fitted = self.calibrator._current()
            if fitted.logits or fitted.groups:
                raise InputError("the wrapper's calibrator must be fitted on probabilities, and without groups")
            if isinstance(self.calibrator, Calibrator) and fitted.classes not in (None, self.classes_.tolist()):
                raise InputError("an estimate's calibrator must have the classifier's classes, in their order")
        return self.calibrator

    def _fit_classifier(self, X: Any, y: Any, sample_weight: Any) -> Floats:
        """Sets `estimator_`, and returns the predictions to adjust by."""
        if _is_fitted(self.estimator):
            # A copy, so that refitting the original does not change what was adjusted.
            self.estimator_ = deepcopy(self.estimator)
            return self.estimator_.predict_proba(X)
        if y is None:
            raise NotFittedError(
                "the estimator is not fitted, so fit requires y to be passed, but the target y is None"
            )
        params = {} if sample_weight is None else {_weight_argument(self.estimator): sample_weight}
        self.estimator_ = clone(self.estimator).fit(X, y, **params)
        labels = np.asarray(y).ravel()
        counts = np.sort(np.unique(labels, return_counts=True)[1])
        if len(counts) < 2 or counts[-2] < 2:
            raise InputError(
                "y has at most one class with two rows, too few to cross-validate; wrap a fitted classifier"
            )
        # Shuffled, since the folds of sorted rows would each be unlike the rest.
        folds = StratifiedKFold(int(min(counts[-1], FOLDS)), shuffle=True, random_state=0)
        # A model's predictions for its own training rows are too good to adjust by.
        return cross_val_predict(self.estimator, X, labels, cv=folds, method="predict_proba", params=params)

    def predict_proba(self, X: Any) -> Floats:
        """The adjusted probabilities, in the order of `classes_`."""
        check_is_fitted(self)
        probs = np.asarray(self.estimator_.predict_proba(X))
        return self.adjuster_.transform(Predictions.of(probs, "predict_proba(X)", trusted=True))

    def predict(self, X: Any) -> Any:
        """The likeliest class. For a rare class that is seldom it: see `decide`."""
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]

    @property
    def n_features_in_(self) -> int:
        return int(self.estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> Any:
        return self.estimator_.feature_names_in_

    def set_params(self, **params: Any) -> Self:
        inner = [name for name in params if name.startswith("estimator__")]
        if inner and _is_fitted(params.get("estimator", self.estimator)):
            raise InputError(
                f"setting {inner[0]} would change nothing, because the classifier is fitted already and is never "
                "refitted; to search over its parameters, wrap an unfitted one"
            )
        return super().set_params(**params)

    def _is_binary(self) -> bool:
        return isinstance(self.prior, Real) or (hasattr(self.prior, "__len__") and len(self.prior) == 2)

    def __getstate__(self) -> dict[str, Any]:
        # As in an unfitted Adjuster's state. That key tells today's pickles from earlier ones.
        return super().__getstate__() | {"_document": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(arguments_in(state))

    def __sklearn_clone__(self) -> Self:
        params = self.get_params(deep=False)
        estimator = params.pop("estimator")
        twin = type(self)(deepcopy(estimator) if _is_fitted(estimator) else clone(estimator), **deepcopy(params))
        # What set_fit_request and its like have kept.
        if hasattr(self, "_metadata_request"):
            twin._metadata_request = clone(self._metadata_request, safe=False)
        return twin

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = deepcopy(sklearn.utils.get_tags(self.estimator).input_tags)
        tags.classifier_tags.multi_class = not self._is_binary()
        return tags


def _shares(given: Any, predictions: Predictions, what: str) -> Floats:
    """One number is the second class's share, as scikit-learn's positive class is the second."""
    classes = predictions.classes
    return read_exact_shares(given, replace(classes, one_column=len(classes) == 2), what)


def _weights_for(prior: Floats, predictions: Predictions, y: Any, weights: Floats | None) -> Floats:
    """Weights under which the labelled rows have the prior's class shares."""
    labels = read_labels(predictions, y, "y")
    known = labels != NO_LABEL
    if not known.all():
        warn(f"y: {(~known).sum():,} of {len(known):,} are missing, and their rows are left out")
    weights = np.where(known, 1 if weights is None else weights, 0)
    shares = class_shares(labels[known], len(prior), weights[known]) if weights.any() else 0 * prior
    absent = (shares == 0) & (prior > 0)
    if absent.any():
        raise InputError(f"y has no row of the class {predictions.classes[int(absent.argmax())]!r}")
    return weights * np.divide(prior, shares, out=np.zeros(len(prior)), where=shares > 0)[labels]


def _weight_argument(estimator: Any) -> str:
    """The name under which its `fit` takes weights."""
    is_routed = sklearn.get_config()["enable_metadata_routing"]
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    if is_routed and get_routing_for_object(estimator).consumes("fit", ["sample_weight"]):
        return "sample_weight"
    if isinstance(estimator, Pipeline) and not is_routed:
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_argument(last)}"
    raise InputError(
        f"{type(estimator).__name__} takes no sample_weight; fit it yourself and wrap the fitted classifier, "
        "and the weights then count in the adjustment alone"
    )


def _is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True
