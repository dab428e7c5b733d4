"""The step that an adjustment fits: each row moves by its groups' multipliers, and stays a distribution."""

from dataclasses import dataclass, replace

import numpy as np

from reshift.core.adjust.adjusters import METHODS, Task, overall_multipliers
from reshift.core.adjust.certificate import Certificate
from reshift.core.adjust.rules import Codes, Rule
from reshift.core.arrays import Floats, softmax
from reshift.core.bregman.divergences import Divergence
from reshift.core.caching import cached_property
from reshift.core.correct.groups import UNSEEN, Grouping, Unknown, unseen_rows
from reshift.core.errors import InputError
from reshift.core.optimise.box import Box


@dataclass(frozen=True)
class Statement:
    """What the user stated, and so what the guarantee speaks of. Applying the step needs none of it."""

    method: str
    # For each grouping, G×k bounds on the shares.
    shares: list[Box]
    source_prior: Floats | None = None
    tolerance: Floats | None = None


@dataclass(frozen=True)
class Projection:
    rule: Rule
    # One for each of the rule's tables.
    groupings: list[Grouping]
    statement: Statement
    # None where the shares are estimates.
    certificate: Certificate | None
    # With groups: the k multipliers that take all the fitted rows at once to their overall adjusted shares.
    overall: Floats | None = None

    @cached_property
    def class_count(self) -> int:
        return int(self.rule.multipliers.shape[-1])

    @cached_property
    def is_grouped(self) -> bool:
        return len(self.groupings) > 1 or self.groupings[0].by is not None

    def require_overall(self) -> Floats:
        if self.overall is None:
            raise InputError(
                "this adjustment has no 'overall' one for unseen groups: an older file lacks it, and on extreme rows "
                "it may not be found; fit it again, or choose 'keep'"
            )
        return self.overall

    def apply(self, values: Floats, codes: Codes = (), *, logits: bool = False, unknown: Unknown = "error") -> Floats:
        """n×k probabilities, from n×k probabilities or logits."""
        # A logit of -inf is a true zero.
        probs, rule = (softmax(values), replace(self.rule, floors=None)) if logits else (values, self.rule)
        if unknown == "overall" and any(each is not None for each in codes):
            # Said at once, and not on the day that a new group first appears.
            self.require_overall()
        unseen = unseen_rows(codes)
        if unseen is None:
            return rule.apply(probs, codes)
        # Each table gets a last row for the unseen rows, and those last rows sum to their multipliers.
        tables = [np.vstack([table, np.zeros(self.class_count)]) for table in rule.tables]
        if unknown == "overall":
            tables[0][UNSEEN] = self.overall
        codes = [np.where(unseen, UNSEEN, 0 if each is None else each) for each in codes]
        floors = None if rule.floors is None else np.append(rule.floors, rule.floors.max())
        adjusted = Rule(rule.divergence, tables, floors=floors).apply(probs, codes)
        if unknown == "keep":
            adjusted[unseen] = probs[unseen]
        return adjusted


def fit_projection(task: Task, method: str, loss: Divergence, *, guaranteed: bool) -> tuple[Projection, Floats]:
    """The step, and the rows that it gives."""
    chosen = METHODS[method]
    rule, certificate = chosen.certified(task, loss) if guaranteed else (chosen.rule(task, loss), None)
    adjusted = rule.apply(task.probs, task.codes)
    groupings = [Grouping(each.by, [None] if each.names is None else list(each.names)) for each in task.groupings]
    statement = Statement(method, [each.stated for each in task.groupings], task.source_prior, task.tolerance)
    overall = overall_multipliers(task, rule, adjusted) if any(each is not None for each in task.codes) else None
    return Projection(rule, groupings, statement, certificate, overall), adjusted
