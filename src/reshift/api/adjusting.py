"""Adjusting predictions to new class shares."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from reshift.api.calibrator import Calibrator
from reshift.api.fitting import DEFAULT_LOSS, Request, rule_of
from reshift.core.adjust.adjusters import Rule
from reshift.core.arrays import Integers
from reshift.core.bregman.divergences import Divergence
from reshift.core.checks import sum_slack
from reshift.core.errors import InputError, RowError, look_up, warn
from reshift.core.names import NameIndex
from reshift.inputs.groups import read_groups
from reshift.inputs.predictions import Predictions
from reshift.inputs.words import meaning
from reshift.storage.adjusters import Grouping, SavedAdjuster, from_content, read_adjuster, write_adjuster

PARAMETERS = ("prior", "method", "loss", "source_prior", "tolerance", "classes", "logits", "calibrator")


def adjust(
    probs: Any,
    prior: Any,
    *,
    method: str = "bga",
    loss: str | Divergence = DEFAULT_LOSS,
    source_prior: Any = None,
    sample_weight: Any = None,
    tolerance: Any = 0.0,
    by: Any = None,
    classes: Sequence[Any] | None = None,
    logits: bool = False,
    as_frame: bool = False,
) -> Any:
    """Correct predictions for new class shares.

    BGA (Heiser 2018, Definition 20) finds the distributions a_i that minimise mean d(p_i, a_i)
    subject to mean(a) = prior. If the prior is right, the loss falls, whatever the kind of shift.

    Args:
        probs: n×k probabilities or percentages, or n probabilities of the positive class: a list, an array, or
            a frame or column of pandas, polars or pyarrow. A row that is all missing stays missing.
        prior: the new class shares, as fractions, percentages or counts: k numbers, a dict or Series by class
            name, or with one column of `probs` the positive class's share. In a dict, a share may be a range
            `(low, high)`, or None if it is unknown. With `by`, a frame indexed by group or a dict of shares by
            group; for overlapping groups, a list of those.
        method: "bga", "uga", "ppa", "additive" or "multiplicative"; or a name from the studies that fixes the
            loss too, such as "bga-log" or "safe-bga-brier".
        loss: the loss that "bga" and "uga" lower: "brier", "log", "itakura-saito" or a divergence object.
            "brier" can turn small probabilities into exactly 0; "log" keeps their ranking.
        source_prior: the old class shares. "ppa" needs them, and no other method uses them.
        sample_weight: the weight of each row in the means.
        tolerance: how wrong the prior may be, as one number or one a class. If the true shares of
            these rows are that close to it, in every group, "bga" never raises the loss.
        by: each row's group. For overlapping groups, a list with one such column for each table of shares;
            None in that list stands for all the rows. Several columns for one table are crossed, as state × month.
        classes: the class of each column, where the predictions do not name them.
        logits: whether `probs` are logits. The result is probabilities.
        as_frame: whether polars and pyarrow input comes back in its own kind, and not as an array.

    Returns:
        The adjusted predictions: a list, an array, or a pandas frame or Series, as `probs` was.

    Raises:
        InputError: a ValueError that names the row, class or group at fault.
        ConvergenceError: if the class shares could not be met to 1e-9.

    >>> [round(each, 6) for each in adjust([0.1, 0.3, 0.8], 0.5)]
    [0.2, 0.4, 0.9]
    >>> [round(each, 6) for each in adjust([0.1, 0.3, 0.8], {1: (0.5, 0.6), 0: None})]
    [0.2, 0.4, 0.9]
    >>> [round(each, 6) for each in adjust([0.1, 0.3, 0.8], {"north": 0.3, "south": 0.5}, by=["north"] * 2 + ["south"])]
    [0.2, 0.4, 0.5]
    """
    predictions = Predictions.of(probs, "probs", classes, logits=logits)
    request = Request.of(
        predictions,
        predictions.probs,
        prior=prior,
        method=method,
        loss=loss,
        source_prior=source_prior,
        tolerance=tolerance,
        sample_weight=sample_weight,
        by=by,
    )
    return predictions.container.filled_with(request.adjust(), as_frame=as_frame)


class Adjuster:
    """An adjustment that is fitted once and then corrects any rows, even one at a time.

    The arguments are those of `adjust`, and `calibrator`. The guarantees cover the rows that it was fitted on.

    Args:
        calibrator: that of a `PriorEstimate`, to apply before adjusting. The shares are then taken for
            estimates, so nothing is guaranteed.

    Attributes:
        classes_: the class names, or None if the columns had none.
        groups_: for each column of `by`, its name and the groups that had rows. It is empty without groups.
        multipliers_: the whole fitted state: one number a class, and with groups one such row for each.
        loss_: the name of the loss that the guarantees speak of. It is "log" for "ppa" and "multiplicative".
        tolerance_: for each class, the tolerance that was used.
        guaranteed_gain_: the least fall in mean loss if the true shares are within the tolerance of the
            prior. None with a calibrator.
        breakdown_tolerance_: how far the true shares may be from the prior before this fitted
            adjustment could raise that loss. None with a calibrator.
        group_guarantees_: those two figures for each group, if the groups do not overlap.
        disagreement_: how far the totals of overlapping groups had to be moved to agree with each other.
        column_: the name of the one probability column in a table, if that was saved.
    """

    def __init__(
        self,
        prior: Any,
        *,
        method: str = "bga",
        loss: str | Divergence = DEFAULT_LOSS,
        source_prior: Any = None,
        tolerance: Any = 0.0,
        classes: Sequence[Any] | None = None,
        logits: bool = False,
        calibrator: Calibrator | None = None,
    ) -> None:
        self.prior = prior
        self.method = method
        self.loss = loss
        self.source_prior = source_prior
        self.tolerance = tolerance
        self.classes = classes
        self.logits = logits
        self.calibrator = calibrator

    def fit(self, probs: Any, y: Any = None, *, sample_weight: Any = None, by: Any = None) -> Self:
        """Fit on predictions for the shifted rows. Labels are not needed, and `y` is ignored."""
        calibrator = self.calibrator
        if calibrator is None:
            predictions = Predictions.of(probs, "probs", self.classes, logits=self.logits)
        else:
            predictions = calibrator._read(probs, self.classes)
        saved, rule = Request.of(
            predictions,
            predictions.probs if calibrator is None else calibrator._apply(predictions),
            prior=self.prior,
            method=self.method,
            loss=self.loss,
            source_prior=self.source_prior,
            tolerance=self.tolerance,
            sample_weight=sample_weight,
            by=by,
        ).fit()
        if calibrator is not None:
            saved = replace(saved, scaling=calibrator._scaling, floor=calibrator._floor)
        return self._take(saved, rule)

    def _take(self, saved: SavedAdjuster, rule: Rule) -> Self:
        self._fitted, self._rule = saved, rule
        self._calibrator = None if saved.scaling is None else Calibrator(saved.scaling, saved.classes, saved.floor)
        self._indexes = [NameIndex(grouping.groups) for grouping in saved.groupings]
        self.classes_, self.column_ = saved.classes, saved.column
        self.groups_ = {each.by: each.groups for each in saved.groupings if each.by is not None}
        self.multipliers_, self.loss_, self.disagreement_ = rule.multipliers, rule.divergence.name, rule.disagreement
        self.tolerance_ = np.zeros(rule.multipliers.shape[-1]) if saved.tolerance is None else saved.tolerance
        guaranteed = saved.scaling is None
        self.guaranteed_gain_ = saved.gain if guaranteed else None
        self.breakdown_tolerance_ = saved.breakdown if guaranteed else None
        self.group_guarantees_: dict[Any, tuple[float, float]] = {}
        if guaranteed and self.groups_ and len(saved.groupings) == 1:
            only = saved.groupings[0]
            figures = zip(only.gains.tolist(), only.breakdowns.tolist(), strict=True)
            self.group_guarantees_ = dict(zip(only.groups, figures, strict=True))
        return self

    def transform(self, probs: Any, *, by: Any = None, as_frame: bool = False) -> Any:
        """Correct rows. Each row's result is independent of the others; pass one row as a 1×k table.

        An adjuster that was fitted by groups needs `by`, with groups that it has seen.
        """
        self._require_fitted()
        if by is None and (adjusted := self._one_row(probs)) is not None:
            return adjusted if isinstance(probs, list) else np.array(adjusted)
        if self._calibrator is not None:
            predictions = self._calibrator._read(probs)
            values = self._calibrator._apply(predictions)
        else:
            predictions = Predictions.of(probs, "probs", logits=self.logits)
            predictions = predictions.aligned(self.classes_, len(self.tolerance_), "probs")
            values = predictions.probs
        if predictions.classes.one_column and not self._fitted.one_column:
            self._warn_of_other_readings(predictions)
        codes = self._codes(predictions, by)
        with predictions.located():
            return predictions.container.filled_with(self._rule.apply(values, codes), as_frame=as_frame)

    def _warn_of_other_readings(self, scores: Predictions) -> None:
        """One column goes to an adjuster that was fitted on two."""
        if scores.container.shape == (2,) and abs(scores.values[:, 1].sum() - 1) <= sum_slack(2):
            warn(
                "a flat pair is read as two rows' probabilities of the second class. "
                "Pass one row as [[p, q]], and two rows as [[p], [q]]"
            )
        heading = scores.classes.heading
        if self.classes_ is None and isinstance(heading, str) and meaning(heading) is False:
            warn(f"the column {heading!r} is read as the second class's; fit with `classes` to go by name")

    def _one_row(self, probs: Any) -> list[Any] | None:
        """A service corrects one row at a time, and the general checks would take most of its time.

        None sends all that is not one faultless row or score the long way.
        """
        if self.groups_ or self.logits or self._calibrator is not None:
            return None
        if type(probs) is np.ndarray and probs.ndim in (1, 2) and len(probs) == 1:
            probs = probs.tolist()
        if type(probs) is not list or len(probs) != 1:
            return None
        is_score = type(probs[0]) is float
        row = [1 - probs[0], probs[0]] if is_score else probs[0]
        if type(row) is not list or len(row) != len(self.tolerance_) or set(map(type, row)) != {float}:
            return None
        if not (min(row) >= 0 and abs(sum(row) - 1) < 1e-6):
            return None
        try:
            adjusted = self._rule.apply_row(row)
        except RowError:
            return None
        return [adjusted[1] if is_score else adjusted]

    def _codes(self, predictions: Predictions, by: Any) -> list[Integers | None]:
        if (by is None) == bool(self.groups_):
            raise InputError(
                f"this Adjuster was fitted by {', '.join(map(repr, self.groups_))}; pass each row's group as `by`"
                if self.groups_
                else "this Adjuster was fitted without groups, so it takes no `by`"
            )
        if by is None:
            return [None]
        names = [grouping.by for grouping in self._fitted.groupings]
        known = {name: index for name, index in zip(names, self._indexes, strict=True) if name is not None}
        codes = iter(read_groups(predictions, by, known))
        return [None if name is None else next(codes) for name in names]

    def fit_transform(self, probs: Any, y: Any = None, *, sample_weight: Any = None, by: Any = None) -> Any:
        """Fit on these rows, and correct them."""
        return self.fit(probs, sample_weight=sample_weight, by=by).transform(probs, by=by)

    def save(self, path: str | os.PathLike[str], *, column: str | None = None) -> None:
        """Write versioned JSON, which `load` and `reshift apply` read.

        `column` tells `reshift apply` which column of a table holds the second class's probability.
        """
        self._require_fitted()
        if self._fitted.loss is None:
            raise InputError("only a loss given by name can be saved as JSON; pickle this adjuster instead")
        write_adjuster(Path(path), replace(self._fitted, column=column, one_column=True) if column else self._fitted)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a file from `save`, or from the command's `--save`."""
        saved = read_adjuster(Path(path))

        def by_name(values: Any) -> Any:
            if values is None or saved.classes is None:
                return values
            return dict(zip(saved.classes, values.tolist(), strict=True))

        priors = [_prior_of(grouping, saved.classes) for grouping in saved.groupings]
        adjuster = cls(
            priors if len(priors) > 1 else priors[0],
            method=saved.method,
            loss=str(saved.loss),
            source_prior=by_name(saved.source_prior),
            tolerance=0.0 if saved.tolerance is None else by_name(saved.tolerance),
            logits=saved.logits,
        )._take(saved, rule_of(saved))
        adjuster.calibrator = adjuster._calibrator
        return adjuster

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({"classes": None, "logits": False, "calibrator": None} | state)
        if "_saved" in state:
            # The first release pickled one entry of its file format.
            entry = vars(self.__dict__.pop("_saved")) | {"group": None}
            saved = from_content({"by": None, "column": None, "adjusters": [entry]})
            self._take(saved, Rule(state["_rule"].divergence, entry["multipliers"]))

    def _require_fitted(self) -> None:
        if not hasattr(self, "multipliers_"):
            raise InputError("this Adjuster is not fitted yet; call fit first")

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in PARAMETERS}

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


def _prior_of(grouping: Grouping, classes: list[Any] | None) -> Any:
    """The shares as a user would state them."""

    def shares(group: int) -> Any:
        if classes is None and np.array_equal(grouping.lower[group], grouping.upper[group]):
            return grouping.lower[group]
        stated = grouping.stated(group)
        return dict(zip(classes or range(len(stated)), stated, strict=True))

    return shares(0) if grouping.by is None else {name: shares(place) for place, name in enumerate(grouping.groups)}
