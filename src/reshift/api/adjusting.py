"""Adjusting predictions to new class shares."""

import os
from pathlib import Path
from typing import Any, Self

from reshift.api.containers import Predictions
from reshift.api.fitting import Request, rule_of
from reshift.core.adjusters import Rule
from reshift.core.divergences import Divergence
from reshift.core.errors import InputError, look_up, naming_classes
from reshift.storage.adjusters import SavedAdjuster, read_adjusters, write_adjusters


def adjust(
    probs: Any,
    prior: Any,
    *,
    method: str = "bga",
    loss: str | Divergence = "brier",
    source_prior: Any = None,
    sample_weight: Any = None,
    tolerance: Any = 0.0,
) -> Any:
    """Correct predictions for new class shares.

    BGA (Heiser 2018, Definition 20) finds the distributions a_i that minimise mean d(p_i, a_i)
    subject to mean(a) = prior. If the prior is right, the loss falls, whatever the kind of shift.

    Args:
        probs: n×k probabilities, or n probabilities of the positive class: a list, array, frame or Series.
        prior: the new class shares: k numbers, a dict or Series by class name, or with 1-D `probs`
            the positive class's share.
        method: "bga", "uga", "ppa", "additive" or "multiplicative".
        loss: the divergence of "bga" and "uga": "brier", "log", "itakura-saito" or a divergence object.
        source_prior: the old class shares. "ppa" needs them, and no other method uses them.
        sample_weight: the weight of each row in the means.
        tolerance: how wrong the prior may be, as one number or one a class. If the true shares of
            these rows are that close to it, "bga" never raises the loss.

    Returns:
        The adjusted predictions, in the kind of container that `probs` came in.

    Raises:
        InputError: a ValueError that names the row or class at fault.
        ConvergenceError: if the class shares could not be met to 1e-9.

    >>> [round(each, 6) for each in adjust([0.1, 0.3, 0.8], 0.5)]
    [0.2, 0.4, 0.9]
    """
    predictions = Predictions.of(probs, "probs")
    request = Request(prior, method, loss, source_prior, tolerance)
    return predictions.like_original(request.adjust(predictions, sample_weight))


class Adjuster:
    """An adjustment that is fitted once and then corrects any rows, even one at a time.

    The arguments are those of `adjust`. The guarantees cover the rows that it was fitted on.

    Attributes:
        classes_: the class names, or None if the columns had none.
        multipliers_: one number a class; the whole fitted state.
        guaranteed_gain_: the least fall in mean loss if the true shares are within the tolerance of the
            prior. It is in log loss for "ppa" and "multiplicative", in Brier score for "additive".
        breakdown_tolerance_: how far the true shares may be from the prior before this fitted
            adjustment could raise that loss.
    """

    def __init__(
        self,
        prior: Any,
        *,
        method: str = "bga",
        loss: str | Divergence = "brier",
        source_prior: Any = None,
        tolerance: Any = 0.0,
    ) -> None:
        self.prior = prior
        self.method = method
        self.loss = loss
        self.source_prior = source_prior
        self.tolerance = tolerance

    def fit(self, probs: Any, y: Any = None, *, sample_weight: Any = None) -> Self:
        """Fit on predictions for the shifted rows. Labels are not needed, and `y` is ignored."""
        return self._take(*Request(**self.get_params()).fit(Predictions.of(probs, "probs"), sample_weight))

    def _take(self, saved: SavedAdjuster, rule: Rule) -> Self:
        self._saved, self._rule = saved, rule
        self.classes_, self.multipliers_ = saved.classes, saved.multipliers
        self.guaranteed_gain_, self.breakdown_tolerance_ = saved.guaranteed_gain, saved.breakdown_tolerance
        return self

    def transform(self, probs: Any) -> Any:
        """Correct rows. Each row's result is independent of the others; pass one row as a 1×k table."""
        self._require_fitted()
        predictions = Predictions.of(probs, "probs").aligned(self.classes_, len(self.multipliers_), "probs")
        with naming_classes(predictions.names):
            return predictions.like_original(self._rule.apply(predictions.values))

    def fit_transform(self, probs: Any, y: Any = None, *, sample_weight: Any = None) -> Any:
        return self.fit(probs, sample_weight=sample_weight).transform(probs)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON, which `load` and `reshift apply` read."""
        self._require_fitted()
        if self._saved.loss is None:
            raise InputError("only a loss given by name can be saved as JSON; pickle this adjuster instead")
        write_adjusters(Path(path), {None: self._saved})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        stored = read_adjusters(Path(path))
        if None not in stored.groups:
            raise InputError(f"{path} holds one adjuster for each {stored.by!r}; use it with `reshift apply`")
        saved = stored.groups[None]

        def by_name(values: Any) -> Any:
            if values is None or saved.classes is None:
                return values
            return dict(zip(saved.classes, values.tolist(), strict=True))

        adjuster = cls(
            by_name(saved.prior),
            method=saved.method,
            loss=str(saved.loss),
            source_prior=by_name(saved.source_prior),
            tolerance=0.0 if saved.tolerance is None else by_name(saved.tolerance),
        )
        return adjuster._take(saved, rule_of(saved))

    def _require_fitted(self) -> None:
        if not hasattr(self, "multipliers_"):
            raise InputError("this Adjuster is not fitted yet; call fit first")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("prior", "method", "loss", "source_prior", "tolerance")}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            look_up(self.get_params(), name, "parameter")
            setattr(self, name, value)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False), transformer_tags=TransformerTags())

    def __repr__(self) -> str:
        return f"Adjuster({', '.join(f'{name}={value!r}' for name, value in self.get_params().items())})"
