"""The adjustment methods. Each finds the multipliers of a problem, and so fits a rule. Numbers are the thesis's."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reshift.core.adjust import cvxpy_solver
from reshift.core.adjust.agreement import fit_agreeing
from reshift.core.adjust.certificate import Certificate, certify
from reshift.core.adjust.constraints import UnreachableError
from reshift.core.adjust.floor import floored
from reshift.core.adjust.rules import Rule, check_positive
from reshift.core.adjust.safe import safe_multipliers
from reshift.core.adjust.solver import project
from reshift.core.adjust.tasks import Problem, Task
from reshift.core.arrays import Floats
from reshift.core.blocks import class_major, each, spans
from reshift.core.bregman.divergences import Additive, Divergence, Separable
from reshift.core.bregman.generators import BRIER, LOG
from reshift.core.errors import ClassError, ConvergenceError, InputError, RowError
from reshift.core.optimise.box import Box

__all__ = ["METHODS", "Task", "default_tolerance", "overall_multipliers"]

SAFE_TOLERANCE = 0.04


def default_tolerance(shares: Floats) -> Floats:
    """Half the share of a rare class, which can then be corrected both up and down."""
    return np.minimum(shares / 2, SAFE_TOLERANCE)


def _onto(box: Box, problem: Problem, divergence: Separable) -> Floats:
    solves = project(problem.constraints(), divergence, box)
    problem.refuse(solves.unreachable)
    return solves.multipliers


def _bga(problem: Problem, divergence: Separable) -> Floats:
    """Definition 20. With a tolerance it is safe BGA."""
    if problem.tolerance.any():
        return safe_multipliers(problem, divergence)
    return _onto(problem.target, problem, divergence)


def _tolerant_bga(problem: Problem, divergence: Separable) -> Floats:
    return _onto(problem.allowed if problem.tolerance.any() else problem.target, problem, divergence)


def _uga(problem: Problem, divergence: Separable) -> Floats:
    """Definition 16. It differs from BGA by its divergence, which `Method.geometry` frees of the bound at 0."""
    target = problem.target
    if _may_clip(divergence):
        # A share of 0 must not close its class: without the bound, its entries only average to 0.
        target = Box(np.where(target.upper > 0, target.lower, 1e-300), np.maximum(target.upper, 1e-300))
    return _onto(target, problem, divergence)


def _may_clip(divergence: Separable) -> bool:
    """Whether an entry can come to rest on the bound at 0."""
    return divergence.bounded and divergence.allows_zero and not divergence.multiplicative


def _ppa(problem: Problem, divergence: Separable) -> Floats:
    """Definition 3."""
    if problem.source_prior is None:
        raise InputError("the method 'ppa' needs source_prior, the class shares that the classifier learnt from")
    return _log_ratio(problem, problem.source_prior, "source_prior: class {} is 0")


def _ppa_from_mean(problem: Problem, divergence: Separable) -> Floats:
    """The old shares are the mean prediction: by weight, and in each group its own."""
    return _log_ratio(problem, problem.constraints().unadjusted(), "no row has any probability on class {}")


def _log_ratio(problem: Problem, old_shares: Floats, if_absent: str) -> Floats:
    if not problem.target.is_point:
        raise InputError("the method 'ppa' cannot use ranges or unknown shares; the method 'bga' can")
    shares = problem.target.lower
    for place, label in np.argwhere((old_shares == 0) & (shares > 0)).tolist():
        problem.refuse({place: UnreachableError(f"{if_absent}, so PPA cannot give it a share", [label])})
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(shares > 0, np.log(shares) - np.log(old_shares), -np.inf)


@dataclass(frozen=True)
class Method:
    # For display only. Everything else knows a method by its key in METHODS.
    label: str
    fit: Callable[[Problem, Separable], Floats]
    # The divergence that moves the rows whatever the loss, if there is one.
    fixed: Separable | None = None
    bounded: bool = True
    takes_tolerance: bool = False
    # Where none is given, the library then takes `default_tolerance`, and a study states its own.
    needs_tolerance: bool = False
    takes_source_prior: bool = False
    # Whether it solves for the shares. PPA is a formula, and takes neither ranges nor overlapping groups.
    projects: bool = True

    def geometry(self, loss: Divergence) -> Divergence:
        return self.fixed or (loss if self.bounded else loss.unbounded())

    def rule(self, task: Task, loss: Divergence) -> Rule:
        divergence = self.geometry(loss)
        if not isinstance(divergence, Separable):
            raise InputError(
                f"the divergence {loss.name!r} is not separable, so it has no rule for later rows and "
                "takes no tolerance; call adjust() on all the rows at once"
            )
        _check_zeros(task, divergence)
        if not task.overlaps:
            found, disagreement = each(lambda problem: self.fit(problem, divergence), task.problems), 0.0
        elif self.projects:
            multipliers, disagreement = fit_agreeing(self.fit, task.problems[0], divergence)
            found = [multipliers]
        else:
            raise InputError("the method 'ppa' cannot use overlapping groupings; the method 'bga' can")
        rule = Rule(divergence, task.gathered(found, task.probs.shape[1]), disagreement)
        if not self.bounded and _may_clip(divergence):
            _refuse_clipped(task, rule)
        return rule

    def certified(self, task: Task, loss: Divergence) -> tuple[Rule, Certificate]:
        if task.raises_zeros:
            return floored(partial(self.rule, loss=loss), task, breakdowns=True)
        rule = self.rule(task, loss)
        return rule, certify(task, rule)

    def adjust(self, task: Task, loss: Divergence) -> Floats:
        if task.raises_zeros and task.probs.min() <= 0:
            rule, _ = floored(partial(self.rule, loss=loss), task, breakdowns=False)
        elif isinstance(self.geometry(loss), Separable) or task.tolerance is not None:
            # On a copy, so that the solver's rows are freed before the result is made.
            rule = self.rule(replace(task), loss)
        else:
            return cvxpy_solver.adjust(task, loss, bounded=self.bounded)
        return rule.apply(task.probs, task.codes)


def _check_zeros(task: Task, divergence: Separable) -> None:
    """Refuse the zeros, of the rows or the shares, that this divergence cannot work with."""
    check_positive(task.probs, divergence)
    if all(totals.box.upper.all() for totals in task.groupings):
        return
    if task.tolerance is not None and task.tolerance.any():
        most = [totals.stated.upper + task.tolerance for totals in task.groupings]
    else:
        most = [totals.box.upper for totals in task.groupings]
    closing = [np.where(shares > 0, 0, -np.inf) for shares in most]
    Rule(divergence, closing, floors=task.floors).check(task.probs, task.codes)
    for totals in task.groupings:
        if not divergence.allows_zero and not totals.box.upper.all():
            group, label = np.argwhere(totals.box.upper == 0)[0].tolist()
            problem = f"prior: class {{}} is 0, where the {divergence.name} divergence is infinite"
            raise ClassError(totals.where(group) + problem, [label])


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
    floors = None if rule.floors is None else rule.floors.max(keepdims=True)
    (whole,) = Task(task.probs, shares / shares.sum(), weights=task.weights, floors=floors).problems
    try:
        return _onto(whole.target, whole, rule.divergence)[0]
    except (UnreachableError, ConvergenceError):
        return None


_with_tolerance = partial(Method, takes_tolerance=True, needs_tolerance=True)
# The one table of adjusters: `method=` in the library, and `scores.adjusters` in the studies.
METHODS: dict[str, Method] = {
    "bga": Method("BGA", _bga, takes_tolerance=True),
    "uga": Method("UGA", _uga, bounded=False),
    "ppa": Method("PPA", _ppa, LOG, takes_source_prior=True, projects=False),
    "ppa-mean": Method("PPA-mean", _ppa_from_mean, LOG, projects=False),
    # Definitions 12 and 13 are UGA for Brier score and for log loss.
    "additive": Method("additive", _uga, Additive()),
    "multiplicative": Method("multiplicative", _uga, LOG),
    "bga-brier": Method("BGA-Brier", _bga, BRIER, takes_tolerance=True),
    "bga-log": Method("BGA-log", _bga, LOG, takes_tolerance=True),
    "safe-bga-brier": _with_tolerance("safe BGA-Brier", _bga, BRIER),
    "safe-bga-log": _with_tolerance("safe BGA-log", _bga, LOG),
    "tolerant-bga-brier": _with_tolerance("tolerant BGA-Brier", _tolerant_bga, BRIER),
    "tolerant-bga-log": _with_tolerance("tolerant BGA-log", _tolerant_bga, LOG),
}
