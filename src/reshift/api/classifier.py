"""A scikit-learn classifier whose probabilities are adjusted."""

from copy import deepcopy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_predict
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from reshift.api.adjusting import Adjuster
from reshift.api.containers import Predictions
from reshift.core.arrays import Floats, class_shares
from reshift.core.divergences import Divergence
from reshift.core.errors import InputError


class AdjustedClassifier(ClassifierMixin, BaseEstimator):
    """Wraps a classifier so that it predicts for new class shares. The other arguments are `adjust`'s.

    `fit(X)` takes X for rows from after the shift. `fit(X, y)` takes labelled rows with any class
    shares and reweights them to the prior, which is right under prior shift.
    A fitted classifier is never refitted, even by `clone`; give it rows that it was not trained on.
    An unfitted one is trained on X and y, and adjusted by its cross-validated predictions.
    """

    def __init__(
        self,
        estimator: Any,
        prior: Any,
        *,
        method: str = "bga",
        loss: str | Divergence = "brier",
        source_prior: Any = None,
        tolerance: Any = 0.0,
    ) -> None:
        self.estimator = estimator
        self.prior = prior
        self.method = method
        self.loss = loss
        self.source_prior = source_prior
        self.tolerance = tolerance

    def fit(self, X: Any, y: Any = None) -> Self:
        if y is None:
            check_is_fitted(self.estimator)
        self.estimator_ = self.estimator if _is_fitted(self.estimator) else clone(self.estimator).fit(X, y)
        self.classes_ = self.estimator_.classes_
        if self.estimator_ is self.estimator:
            probs = self.estimator_.predict_proba(X)
        else:
            # A model's predictions for its own training rows are too good to adjust by.
            probs = cross_val_predict(self.estimator, X, y, method="predict_proba")
        predictions = Predictions.of(probs, "predict_proba(X)", self.classes_)
        prior = predictions.shares(self.prior, "prior", number_allowed=True)
        source_prior = self.source_prior
        if source_prior is not None:
            source_prior = predictions.shares(source_prior, "source_prior", number_allowed=True)
        weights = None
        if y is not None:
            labels = predictions.labels(y, "y")
            shares = class_shares(labels, len(prior))
            if (prior[shares == 0] > 0).any():
                raise InputError(f"y has no row of the class {predictions.names[int(shares.argmin())]!r}")
            weights = prior[labels] / shares[labels]
        tolerance = predictions.per_class(self.tolerance, "tolerance")
        adjuster = Adjuster(prior, method=self.method, loss=self.loss, source_prior=source_prior, tolerance=tolerance)
        self.adjuster_ = adjuster.fit(predictions.values, sample_weight=weights)
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.adjuster_.transform(np.asarray(self.estimator_.predict_proba(X)))

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]

    def __sklearn_clone__(self) -> Self:
        params = self.get_params(deep=False)
        estimator = params.pop("estimator")
        return type(self)(deepcopy(estimator) if _is_fitted(estimator) else clone(estimator), **deepcopy(params))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = deepcopy(get_tags(self.estimator).input_tags)
        return tags


def _is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True
