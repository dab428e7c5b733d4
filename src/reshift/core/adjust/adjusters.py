"""The adjustment methods. Each one finds the multipliers of a problem, and so fits a rule."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reshift.core.adjust import cvxpy_solver
from reshift.core.adjust.agreement import fit_agreeing
from reshift.core.adjust.constraints import UnreachableError
from reshift.core.adjust.floor import floored
from reshift.core.adjust.problem import Problem, gathered, separate_problems
from reshift.core.adjust.rules import Rule, check_positive, raised
from reshift.core.adjust.safe import safe_multipliers
from reshift.core.adjust.solver import project
from reshift.core.adjust.stacks import Repeats
from reshift.core.adjust.tasks import Batch, Task
from reshift.core.adjust.totals import Totals
from reshift.core.arrays import Floats
from reshift.core.blocks import class_major, each, spans
from reshift.core.bregman.divergences import Additive, Divergence, Separable
from reshift.core.bregman.generators import BRIER, LOG, Mahalanobis
from reshift.core.errors import ClassError, ConvergenceError, InputError, RowError
from reshift.core.optimise.box import Box

__all__ = ["METHODS", "SAFE_TOLERANCE", "Batch", "Method", "Rule", "Task", "default_tolerance", "overall_multipliers"]

SAFE_TOLERANCE = 0.04


def default_tolerance(shares: Floats) -> Floats:
    """Half the share of a rare class, which can then be corrected both up and down."""
    return np.minimum(shares / 2, SAFE_TOLERANCE)


def _project(problem: Problem, divergence: Separable) -> Floats:
    if problem.tolerance.any():
        return safe_multipliers(problem, divergence)
    return problem.multipliers_of(project(problem.constraints(), divergence, problem.target))


def _project_on_box(problem: Problem, divergence: Separable) -> Floats:
    box = problem.allowed if problem.tolerance.any() else problem.target
    return problem.multipliers_of(project(problem.constraints(), divergence, box))


def _project_unbounded(problem: Problem, divergence: Separable) -> Floats:
    target = problem.target
    if _may_clip(divergence):
        # A share of 0 must not close its class: without the bound, its entries only average to 0.
        target = Box(np.where(target.upper > 0, target.lower, 1e-300), np.maximum(target.upper, 1e-300))
    return problem.multipliers_of(project(problem.constraints(), divergence, target))


def _may_clip(divergence: Separable) -> bool:
    """Whether an entry can come to rest on the bound at 0."""
    return divergence.bounded and divergence.allows_zero and not divergence.multiplicative


def _reweight(problem: Problem, divergence: Separable) -> Floats:
    if problem.source_prior is None:
        raise InputError("the method 'ppa' needs source_prior, the class shares that the classifier learnt from")
    return _ratio_to(problem.source_prior, problem, "source_prior: class {} is 0")


def _reweight_from_mean(problem: Problem, divergence: Separable) -> Floats:
    """PPA whose old shares are the mean prediction: by weight, and in each group its own."""
    return _ratio_to(problem.constraints().unadjusted(), problem, "no row has any probability on class {}")


def _ratio_to(old_shares: Floats, problem: Problem, if_absent: str) -> Floats:
    if not problem.target.is_point:
        raise InputError("the method 'ppa' cannot use ranges or unknown shares; the method 'bga' can")
    unseen = (old_shares == 0) & (problem.target.lower > 0)
    if unseen.any():
        place, label = np.argwhere(unseen)[0].tolist()
        raise problem.refusal(place, UnreachableError(f"{if_absent}, so PPA cannot give it a share", [label]))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(problem.target.lower > 0, np.log(problem.target.lower) - np.log(old_shares), -np.inf)


@dataclass(frozen=True)
class Method:
    # For display only. Everything else knows a method by its key in METHODS.
    label: str
    # From a problem and a `divergence` to the multipliers.
    fit: Callable[..., Floats]
    # The divergence that moves the rows whatever the loss, if there is one.
    fixed: Separable | None = None
    bounded: bool = True
    takes_tolerance: bool = False
    takes_source_prior: bool = False
    # Whether it solves for the shares. PPA is a formula, and takes neither ranges nor overlapping groups.
    projects: bool = True
    # Where none is given: the tolerance in the studies, and the most that `default_tolerance` gives.
    tolerance: float = 0.0

    @property
    def needs_tolerance(self) -> bool:
        return bool(self.tolerance)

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
            task = replace(task, tolerance=default_tolerance(task.overall_shares()))
        _check_task(task, divergence)
        if task.overlaps and not self.projects:
            raise InputError("the method 'ppa' cannot use overlapping groupings; the method 'bga' can")
        if task.overlaps:
            multipliers, disagreement = fit_agreeing(self.fit, task.problems[0], divergence)
            found = [multipliers]
        else:
            found, disagreement = each(partial(self.fit, divergence=divergence), task.problems), 0.0
        counts = tuple(map(len, task.groupings))
        table = gathered(task.problems, found, (sum(counts), task.probs.shape[1]))
        rule = Rule(divergence, table if task.is_grouped else table[0], counts, disagreement)
        if not self.bounded and _may_clip(divergence):
            _refuse_clipped(task, rule)
        return rule

    def adjust(self, task: Task, loss: Divergence) -> Floats:
        if task.raises_zeros and task.probs.min() <= 0:
            return floored(partial(self.rule, loss=loss), task)[0].apply(task.probs, task.codes)
        if isinstance(self.geometry(loss), Separable) or task.tolerance is not None:
            # On a copy, so that the solver's rows are freed before the result is made.
            return self.rule(replace(task), loss).apply(task.probs, task.codes)
        for totals in task.groupings:
            totals.check()
        if task.weights is not None and not task.weights.all():
            problem = f"a weight of 0 leaves the row undetermined under the {loss.name} divergence"
            raise RowError("sample_weight", problem, int(task.weights.argmin()))
        probs = class_major(task.probs).T
        return cvxpy_solver.solve_groupings(probs, loss, task.groupings, task.weights, bounded=self.bounded)

    def adjust_batches(self, batches: Sequence[Batch]) -> list[Floats]:
        """For each batch, its b×k×n adjusted rows, under the studies' settings and not the library's defaults.

        A method with no loss of its own takes Brier score, the tolerance is fixed, and there is no floor.
        """
        divergence = self.geometry(BRIER)
        assert isinstance(divergence, Separable)
        adjusted: dict[int, Floats] = {}
        for classes in {len(batch.columns) for batch in batches}:
            alike = {place: batch for place, batch in enumerate(batches) if len(batch.columns) == classes}
            tables = self._tables(list(alike.values()), divergence)
            for (place, batch), table in zip(alike.items(), tables, strict=True):
                empty = np.empty((0, *batch.columns.shape))
                adjusted[place] = divergence.rows(batch.columns, table) if len(table) else empty
        return [adjusted[place] for place in range(len(batches))]

    def _tables(self, batches: list[Batch], divergence: Separable) -> list[Floats]:
        """The multipliers of batches that have the same classes."""
        counts = [len(batch.priors) for batch in batches]
        batch_of, priors = np.arange(len(batches)).repeat(counts), np.concatenate([batch.priors for batch in batches])
        sources = np.array([batch.source_prior for batch in batches])[batch_of]
        tolerances = np.array([np.full(priors.shape[1], self._width(batch), float) for batch in batches])[batch_of]
        rows = Repeats([batch.columns for batch in batches], batch_of)
        problems = separate_problems(rows, Totals(priors, priors), tolerances, sources, np.arange(len(priors)))
        found = each(partial(self.fit, divergence=divergence), problems)
        return np.split(gathered(problems, found, priors.shape), np.cumsum(counts)[:-1])

    def _width(self, batch: Batch) -> Floats | float:
        if not self.takes_tolerance:
            return 0.0
        return self.tolerance if batch.tolerance is None else batch.tolerance


def _check_task(task: Task, divergence: Separable) -> None:
    for totals in task.groupings:
        totals.check()
    check_positive(task.probs, divergence)
    if all(totals.box.upper.all() for totals in task.groupings):
        return
    closing = [np.where(_most_allowed(totals, task.widths(totals)) > 0, 0, -np.inf) for totals in task.groupings]
    Rule.of_tables(divergence, closing).check(task.probs, task.codes)
    for totals in task.groupings:
        if not divergence.allows_zero and not totals.box.upper.all():
            group, label = np.argwhere(totals.box.upper == 0)[0].tolist()
            problem = f"prior: class {{}} is 0, where the {divergence.name} divergence is infinite"
            raise ClassError(totals.where(group) + problem, [label])


def _most_allowed(totals: Totals, widths: Floats) -> Floats:
    return totals.stated.upper + widths if widths.any() else totals.box.upper


def _refuse_clipped(task: Task, rule: Rule) -> None:
    """UGA's theorems need coherence: each row's slopes must all move by its multipliers plus one constant."""
    divergence = rule.divergence
    for span in spans(*task.probs.shape):
        block, shifts = class_major(task.probs[span]), rule.shifts(task.codes, span)
        adjusted = divergence.shifted(block, shifts[None])[0]
        row_constants = divergence.gradient(adjusted) - divergence.gradient(block) - shifts
        clipped = (adjusted == 0).any(0) & (np.ptp(row_constants, axis=0) > 1e-8)
        if clipped.any():
            problem = f"UGA would leave the domain of the {divergence.name} generator; use the method 'bga'"
            raise RowError("probs", problem, span.start + int(clipped.argmax()))


def overall_multipliers(task: Task, rule: Rule, adjusted: Floats) -> Floats | None:
    """Those that take all the rows at once to the shares that they have after `rule`. None if there are none."""
    shares = (adjusted.sum(0) if task.weights is None else task.weights @ adjusted).clip(0)
    probs = task.probs if rule.floors is None else raised(task.probs, rule.floors.max(keepdims=True), None)
    (whole,) = Task(probs, shares / shares.sum(), weights=task.weights).problems
    fit = _project if rule.divergence.bounded else _project_unbounded
    try:
        return fit(whole, rule.divergence)[0]
    except (UnreachableError, ConvergenceError):
        return None


# The one table of adjusters: `method=` in the library, and `scores.adjusters` in the studies.
METHODS: dict[str, Method] = {
    "bga": Method("BGA", _project, takes_tolerance=True),
    "uga": Method("UGA", _project_unbounded, bounded=False),
    "ppa": Method("PPA", _reweight, LOG, takes_source_prior=True, projects=False),
    "ppa-mean": Method("PPA-mean", _reweight_from_mean, LOG, projects=False),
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
