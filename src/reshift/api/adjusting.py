"""Adjusting predictions to new class shares."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, Protocol, Self, TypedDict, TypeVar, Unpack, cast, overload

import numpy as np

from reshift.api.calibrator import Calibrator
from reshift.api.combining import calibrated, calibrator_of
from reshift.api.fitted import Fitted, fitted_on
from reshift.api.recalibrating import Recalibrator
from reshift.core.adjust.adjusters import METHODS, Task, default_tolerance
from reshift.core.adjust.totals import with_half_rows
from reshift.core.arrays import Floats
from reshift.core.bregman.divergences import Additive, Divergence
from reshift.core.bregman.generators import LOG, divergence_for
from reshift.core.correct.correction import Correction
from reshift.core.correct.groups import Grouping, Unknown
from reshift.core.correct.projection import fit_projection
from reshift.core.errors import InputError, look_up
from reshift.core.optimise.box import Box
from reshift.inputs.predictions import Predictions
from reshift.inputs.priors import read_prior
from reshift.inputs.rows import read_weights
from reshift.inputs.shares import read_exact_shares, read_per_class

Loss = Literal["brier", "log", "itakura-saito"] | Divergence


class _Pandas(Protocol):
    @property
    def iloc(self) -> Any: ...


_FrameOrSeries = TypeVar("_FrameOrSeries", bound=_Pandas)


class _Options(TypedDict, total=False):
    method: str
    loss: Loss | None
    source_prior: Any
    sample_weight: Any
    tolerance: Any
    by: Any
    classes: Sequence[Any] | None
    logits: bool
    as_frame: bool


@overload
def adjust(probs: Floats, prior: Any, **options: Unpack[_Options]) -> Floats: ...
@overload
def adjust(probs: list[Any], prior: Any, **options: Unpack[_Options]) -> list[Any]: ...
@overload
def adjust(probs: _FrameOrSeries, prior: Any, **options: Unpack[_Options]) -> _FrameOrSeries: ...
@overload
def adjust(probs: object, prior: Any, **options: Unpack[_Options]) -> Any: ...
def adjust(
    probs: Any,
    prior: Any,
    *,
    method: str = "bga",
    loss: Loss | None = None,
    source_prior: Any = None,
    sample_weight: Any = None,
    tolerance: Any = None,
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
            Under log loss a 0 is raised to a small floor, if the guaranteed gain can pay for it.
        prior: the new class shares, as fractions, percentages or counts: k numbers, a dict or Series by class
            name, or with one column of `probs` the positive class's share. In a dict, a share may be a range
            `(low, high)`, or None if it is unknown. With `by`, a frame indexed by group or a dict of shares by
            group; for overlapping groups, a list of those. A share of 0 in only some groups means up to half a
            row, and the range `(0, 0)` means never.
        method: "bga", "uga", "ppa", "ppa-mean", "additive" or "multiplicative"; or a name from the studies that
            fixes the loss too, such as "bga-log" or "safe-bga-brier".
        loss: the loss that "bga" and "uga" lower: "log" (the default), "brier", "itakura-saito" or a divergence
            object. "log" keeps the ranking of two classes; "brier" can turn small probabilities into exactly 0.
        source_prior: the old class shares. "ppa" needs them, and no other method uses them.
        sample_weight: the weight of each row in the means.
        tolerance: how wrong the prior may be, as one number or one a class. If the true shares of
            these rows are that close to it, in every group, "bga" never raises the loss.
            Methods named "safe-…" and "tolerant-…" take 0.04 by default, or half the share of a rarer class.
        by: each row's group. For overlapping groups, a list with one such column for each table of shares;
            None in that list stands for all the rows. Several columns for one table are crossed, as state × month.
        classes: the class of each column, where the predictions do not name them.
        logits: whether `probs` are logits. The result is probabilities. A logit of -inf stays a true 0.
        as_frame: whether polars and pyarrow input comes back in its own kind, and not as an array.

    Returns:
        The adjusted predictions: a list, an array, or a pandas frame or Series, as `probs` was.

    Raises:
        InputError: a ValueError that names the row, class or group at fault.
        ConvergenceError: if the class shares could not be met to 1e-9.

    >>> [round(each, 6) for each in adjust([0.1, 0.3, 0.8], 0.5, loss="brier")]
    [0.2, 0.4, 0.9]
    >>> [round(each, 3) for each in adjust([0.1, 0.5], {1: (0.7, 0.8), 0: None})]
    [0.5, 0.9]
    >>> [round(each, 3) for each in adjust([0.1, 0.5, 0.8], {"north": 0.7, "south": 0.5}, by=["north"] * 2 + ["south"])]
    [0.5, 0.9, 0.5]
    """
    predictions = Predictions.of(probs, "probs", classes, logits=logits)
    settings = Adjuster(prior, method=method, loss=loss, source_prior=source_prior, tolerance=tolerance)
    task, divergence = settings._task(predictions, prior, by, sample_weight)
    with predictions.located():
        adjusted = METHODS[method].adjust(task, divergence)
    return predictions.container.filled_with(adjusted, as_frame=as_frame)


@dataclass(eq=False, repr=False)
class Adjuster(Fitted):
    """An adjustment that is fitted once and then corrects any rows, even one at a time.

    The arguments are those of `adjust`, and two more. The guarantees cover the rows that it was fitted on.

    Args:
        calibrator: what to apply before adjusting. After a fitted `Recalibrator`, the guarantee is a gain over the
            calibrated rows. After a `PriorEstimate`'s, the shares are taken for estimates, and nothing is guaranteed.
        unknown: what a row gets if its group was not seen at fitting: an "error"; no adjustment, with "keep"; or
            with "overall" the one that takes all the fitted rows to their overall adjusted shares.

    Attributes:
        classes_: the class names, or None if the columns had none.
        groups_: for each column of `by`, its name and the groups that had rows. It is empty without groups.
        multipliers_: the fitted adjustment: one number a class, and with groups one such row for each.
        loss_: the name of the loss that the guarantees speak of. It is "log" for "ppa" and "multiplicative".
        tolerance_: for each class, the tolerance that was used.
        guaranteed_gain_: the least fall in mean loss if the true shares are within the tolerance of the
            prior. None for estimated shares.
        breakdown_tolerance_: how far the true shares may be from the prior before this fitted
            adjustment could raise that loss. None for estimated shares.
        group_guarantees_: those two figures for each group, if the groups do not overlap.
        disagreement_: how far the totals of overlapping groups had to be moved to agree with each other.
        column_: the name of the one probability column in a table, if that was saved.
    """

    prior: Any
    _: KW_ONLY
    method: str = "bga"
    loss: Loss | None = None
    source_prior: Any = None
    tolerance: Any = None
    classes: Sequence[Any] | None = None
    logits: bool = False
    calibrator: Recalibrator | Calibrator | None = None
    unknown: Unknown = "error"

    def fit(self, probs: Any, y: Any = None, *, sample_weight: Any = None, by: Any = None) -> Self:
        """Fit on predictions for the shifted rows. Labels are not needed, and `y` is ignored."""
        self._fit(probs, sample_weight, by)
        return self

    def fit_transform(self, probs: Any, y: Any = None, *, sample_weight: Any = None, by: Any = None) -> Any:
        """Fit on these rows, and correct them."""
        return self._returned(*self._fit(probs, sample_weight, by))

    def _fit(self, probs: Any, sample_weight: Any, by: Any) -> tuple[Predictions, Floats]:
        if self.calibrator is None:
            predictions = Predictions.of(probs, "probs", self.classes, logits=self.logits)
            first, prior = fitted_on(predictions, unknown=self.unknown), self.prior
        else:
            first, predictions, prior = calibrated(self, probs, sample_weight, by)
        task, divergence = self._task(predictions, prior, by, sample_weight)
        guaranteed = not isinstance(self.calibrator, Calibrator)
        with predictions.located():
            projection, adjusted = fit_projection(task, self.method, divergence, guaranteed=guaranteed)
        self._take(replace(first, steps=(*first.steps, projection)))
        return predictions, adjusted

    def _task(self, predictions: Predictions, prior: Any, by: Any, sample_weight: Any) -> tuple[Task, Divergence]:
        """The arguments, checked, for the user's rows or those that the calibrator made of them."""
        classes, name = predictions.classes, self.method
        method, loss = look_up(METHODS, name, "method"), divergence_for(LOG if self.loss is None else self.loss)
        loss.check_classes(len(classes))
        geometry = method.geometry(loss)
        if self.loss is not None and method.takes_tolerance and geometry.name != loss.name:
            raise InputError(f"the method {name!r} adjusts for {geometry.name!r}, not {loss.name!r}; use 'bga'")
        weights = read_weights(predictions, sample_weight)
        totals = read_prior(predictions, prior, by, weights).totals
        source = None if self.source_prior is None else read_exact_shares(self.source_prior, classes, "source_prior")
        if source is not None and not method.takes_source_prior:
            raise InputError(f"the method {name!r} does not use source_prior; leave it out, or pass method='ppa'")
        # A logit of -inf is a true zero, and a calibrator has a floor of its own.
        raises_zeros = geometry.name == "log" and method.projects and not predictions.logits and self.calibrator is None
        with predictions.located():
            if not isinstance(geometry, Additive):
                totals = with_half_rows(totals, weights, as_ranges=method.projects)
            task = Task(predictions.probs, totals, source, weights, raises_zeros=raises_zeros)
        return replace(task, tolerance=self._widths(predictions, task)), loss

    def _widths(self, predictions: Predictions, task: Task) -> Floats | None:
        method = METHODS[self.method]
        if self.tolerance is None:
            return default_tolerance(task.overall_shares()) if method.needs_tolerance else None
        widths = read_per_class(self.tolerance, predictions.classes, "tolerance")
        if widths.max() > 1:
            raise InputError(f"tolerance is a share, between 0 and 1; got {widths.max():g}")
        if widths.any() and not method.takes_tolerance:
            raise InputError(f"a tolerance needs the method 'bga', not {self.method!r}")
        return widths if widths.any() or method.needs_tolerance else None

    def _take(self, correction: Correction) -> Self:
        projection = correction.projection
        rule, tolerance, certificate = projection.rule, projection.statement.tolerance, projection.certificate
        self.multipliers_ = rule.multipliers if projection.is_grouped else rule.multipliers[0]
        self.loss_, self.disagreement_ = rule.divergence.name, rule.disagreement
        self.tolerance_ = np.zeros(projection.class_count) if tolerance is None else tolerance
        self.guaranteed_gain_ = None if certificate is None else certificate.gain
        self.breakdown_tolerance_ = None if certificate is None else certificate.breakdown
        self.group_guarantees_: dict[Any, tuple[float, float]] = {}
        if certificate is not None and certificate.group_gains is not None and projection.is_grouped:
            figures = np.column_stack([certificate.group_gains, np.asarray(certificate.group_breakdowns)]).tolist()
            self.group_guarantees_ = dict(zip(projection.groupings[0].groups, map(tuple, figures), strict=True))
        return super()._take(correction)

    @classmethod
    def _of(cls, correction: Correction) -> Self:
        projection, classes = correction.projection, correction.classes
        stated = projection.statement

        def by_name(values: Any) -> Any:
            return values if values is None or classes is None else dict(zip(classes, values.tolist(), strict=True))

        priors = [_prior_of(*each, classes) for each in zip(projection.groupings, stated.shares, strict=True)]
        return cls(
            priors if len(priors) > 1 else priors[0],
            method=stated.method,
            loss=cast(Loss, projection.rule.divergence.name),
            source_prior=by_name(stated.source_prior),
            tolerance=by_name(stated.tolerance),
            logits=correction.logits,
            calibrator=calibrator_of(correction),
            unknown=correction.unknown,
        )._take(correction)


def _prior_of(grouping: Grouping, bounds: Box, classes: list[Any] | None) -> Any:
    """The shares as a user would state them."""

    def shares(lower: list[float], upper: list[float]) -> Any:
        if classes is None and lower == upper and (grouping.by is None or all(upper)):
            return np.array(lower)
        # In a group, only the range (0, 0) means never.
        stated = [
            low if low == high and (high or grouping.by is None) else (low, high)
            for low, high in zip(lower, upper, strict=True)
        ]
        return dict(zip(classes or range(len(stated)), stated, strict=True))

    rows = list(map(shares, bounds.lower.tolist(), bounds.upper.tolist()))
    return rows[0] if grouping.by is None else dict(zip(grouping.groups, rows, strict=True))
