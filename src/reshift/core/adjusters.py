"""The adjustment methods. Each one fits a rule: k multipliers, which then correct any row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reshift.core import reference
from reshift.core.arrays import Floats
from reshift.core.blocks import Rows, class_major, for_each, spans
from reshift.core.divergences import Additive, Divergence, Log, Separable
from reshift.core.errors import ClassError, InputError, RowError
from reshift.core.generators import BRIER, LOG, Mahalanobis
from reshift.core.safe import safe_multipliers, tolerant_multipliers
from reshift.core.solver import project


@dataclass(frozen=True)
class Task:
    """Checked input."""

    probs: Floats
    prior: Floats
    source_prior: Floats | None = None
    weights: Floats | None = None
    tolerance: Floats | None = None


@dataclass(frozen=True)
class Batch:
    """One set of rows, to be adjusted to each of b priors. The rows and priors are positive and sum to 1."""

    # k×n
    columns: Floats
    # b×k
    priors: Floats
    source_prior: Floats
    # In place of the method's own.
    tolerance: Floats | float | None = None


@dataclass(frozen=True)
class Rule:
    divergence: Separable
    multipliers: Floats

    def check(self, probs: Floats) -> None:
        _check_domain(probs, self.divergence, self.multipliers > -np.inf)

    def apply(self, probs: Floats) -> Floats:
        self.check(probs)
        adjusted = np.empty(probs.shape)

        def fill(span: slice) -> None:
            block = class_major(probs[span])
            adjusted[span] = (self.divergence.rows(block, self.multipliers[None])[0] if moves else block).T

        moves = self.multipliers.any()
        for_each(fill, spans(*probs.shape))
        return adjusted


def _check_domain(probs: Floats, divergence: Divergence, open_classes: Floats) -> None:
    if not divergence.allows_zero and probs.min() < 1e-300:
        row, column = np.unravel_index(probs.argmin(), probs.shape)
        problem = f"the {divergence.name} divergence is infinite at 0; raise the zeros to a small floor"
        raise RowError("probs", problem, int(row), int(column))
    if isinstance(divergence, Log) and not open_classes.all():
        stranded = probs @ open_classes.astype(probs.dtype) == 0
        if stranded.any():
            problem = "all its probability is on classes whose prior is 0, so the prior cannot be reached"
            raise RowError("probs", problem, int(stranded.argmax()))


def _check_task(task: Task, divergence: Divergence) -> None:
    open_classes = task.prior + (0 if task.tolerance is None else task.tolerance) > 0
    _check_domain(task.probs, divergence, open_classes)
    if not divergence.allows_zero and not task.prior.all():
        problem = f"prior: class {{}} is 0, where the {divergence.name} divergence is infinite"
        raise ClassError(problem, [int(task.prior.argmin())])


def _project(task: Task, divergence: Separable) -> Floats:
    _check_task(task, divergence)
    rows = Rows.of(task.probs, task.weights)
    if task.tolerance is not None:
        return safe_multipliers(rows, divergence, task.prior, task.tolerance)
    prior = task.prior[None]
    return project(rows, divergence, prior, prior).multipliers[0]


def _project_on_box(task: Task, divergence: Separable) -> Floats:
    if task.tolerance is None:
        return _project(task, divergence)
    _check_task(task, divergence)
    return tolerant_multipliers(Rows.of(task.probs, task.weights), divergence, task.prior, task.tolerance)


def _project_unbounded(task: Task, divergence: Separable) -> Floats:
    if isinstance(divergence, Additive):
        return 2 * (task.prior - Rows.of(task.probs, task.weights).mean())
    if isinstance(divergence, Log) or not divergence.allows_zero:
        return _project(task, divergence)
    # A share of 0 must not close its class: without the bound, its entries only average to 0.
    prior = np.maximum(task.prior, 1e-300)
    multipliers = _project(Task(task.probs, prior, weights=task.weights), divergence)
    _refuse_clipped(task.probs, divergence, multipliers)
    return multipliers


def _refuse_clipped(probs: Floats, divergence: Separable, multipliers: Floats) -> None:
    """UGA's theorems need coherence: each row's slopes must all move by the multipliers plus one constant."""
    for span in spans(*probs.shape):
        block = class_major(probs[span])
        adjusted = divergence.rows(block, multipliers[None])[0]
        row_constants = divergence.gradient(adjusted) - divergence.gradient(block) - multipliers[:, None]
        clipped = (adjusted == 0).any(0) & (np.ptp(row_constants, axis=0) > 1e-8)
        if clipped.any():
            problem = f"UGA would leave the domain of the {divergence.name} generator; use the method 'bga'"
            raise RowError("probs", problem, span.start + int(clipped.argmax()))


def prior_ratio(prior: Floats, source_prior: Floats) -> Floats:
    """PPA's multipliers."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(prior > 0, np.log(prior) - np.log(source_prior), -np.inf)


def _reweight(task: Task, divergence: Separable) -> Floats:
    if task.source_prior is None:
        raise InputError("the method 'ppa' needs source_prior, the class shares that the classifier learnt from")
    unseen = (task.source_prior == 0) & (task.prior > 0)
    if unseen.any():
        raise ClassError("source_prior: class {} is 0, so PPA cannot give it a share", [int(unseen.argmax())])
    return prior_ratio(task.prior, task.source_prior)


@dataclass(frozen=True)
class Method:
    # For display only. Everything else knows a method by its key in METHODS.
    label: str
    fit: Callable[[Task, Separable], Floats]
    # The divergence that moves the rows whatever the loss, if there is one.
    fixed: Separable | None = None
    bounded: bool = True
    takes_tolerance: bool = False
    takes_source_prior: bool = False
    # The tolerance where none is given.
    tolerance: float = 0.0

    def geometry(self, loss: Divergence) -> Divergence:
        if self.fixed is not None:
            return self.fixed
        if self.bounded:
            return loss
        if isinstance(loss, Mahalanobis):
            return Additive()
        return loss.unbounded() if isinstance(loss, Separable) else loss

    def rule(self, task: Task, loss: Divergence) -> Rule:
        divergence = self.geometry(loss)
        if not isinstance(divergence, Separable):
            raise InputError(
                f"the divergence {loss.name!r} is not separable, so it has no rule for later rows and "
                "takes no tolerance; call adjust() on all the rows at once"
            )
        if task.tolerance is None and self.tolerance:
            task = replace(task, tolerance=np.full(len(task.prior), self.tolerance))
        return Rule(divergence, self.fit(task, divergence))

    def adjust_batches(self, batches: Sequence[Batch]) -> list[Floats]:
        """For each batch, its b×k×n adjusted rows. A method with no loss of its own takes Brier score."""
        divergence = self.geometry(BRIER)
        assert isinstance(divergence, Separable)
        return [divergence.rows(batch.columns, self._multipliers(batch, divergence)) for batch in batches]

    def _multipliers(self, batch: Batch, divergence: Separable) -> Floats:
        width = self.tolerance if batch.tolerance is None else batch.tolerance
        tolerance = width + np.zeros(len(batch.columns)) if self.takes_tolerance and np.any(width) else None
        if self.fit is _project and tolerance is None:
            return project(Rows.over(batch.columns), divergence, batch.priors, batch.priors).multipliers
        tasks = [Task(batch.columns.T, prior, batch.source_prior, tolerance=tolerance) for prior in batch.priors]
        return np.array([self.fit(task, divergence) for task in tasks])

    def adjust(self, task: Task, loss: Divergence) -> Floats:
        if isinstance(self.geometry(loss), Separable) or task.tolerance is not None:
            return self.rule(task, loss).apply(task.probs)
        if task.weights is not None and not task.weights.all():
            problem = f"a weight of 0 leaves the row undetermined under the {loss.name} divergence"
            raise RowError("sample_weight", problem, int(task.weights.argmin()))
        probs = class_major(task.probs).T
        return reference.solve(probs, loss, task.prior, task.prior, task.weights, bounded=self.bounded)


SAFE_TOLERANCE = 0.04

# The one table of adjusters: `method=` in the library, and `scores.adjusters` in the studies.
METHODS: dict[str, Method] = {
    "bga": Method("BGA", _project, takes_tolerance=True),
    "uga": Method("UGA", _project_unbounded, bounded=False),
    "ppa": Method("PPA", _reweight, LOG, takes_source_prior=True),
    "additive": Method("additive", _project_unbounded, Additive()),
    "multiplicative": Method("multiplicative", _project, LOG),
    "bga-brier": Method("BGA-Brier", _project, BRIER, takes_tolerance=True),
    "bga-log": Method("BGA-log", _project, LOG, takes_tolerance=True),
    "safe-bga-brier": Method("safe BGA-Brier", _project, BRIER, takes_tolerance=True, tolerance=SAFE_TOLERANCE),
    "safe-bga-log": Method("safe BGA-log", _project, LOG, takes_tolerance=True, tolerance=SAFE_TOLERANCE),
    "tolerant-bga-brier": Method(
        "tolerant BGA-Brier", _project_on_box, BRIER, takes_tolerance=True, tolerance=SAFE_TOLERANCE
    ),
    "tolerant-bga-log": Method(
        "tolerant BGA-log", _project_on_box, LOG, takes_tolerance=True, tolerance=SAFE_TOLERANCE
    ),
}
