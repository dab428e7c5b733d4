"""One target under one state of knowledge, and the flat rows that a method's loss on it gives."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reshift.api.adjusting import adjust
from reshift.core.adjust.adjusters import METHODS
from reshift.core.arrays import Floats, Integers
from reshift.core.errors import ConvergenceError, InputError
from reshift.core.evaluate.losses import LOSS_NAMES, mean_loss, reduction
from reshift.pipeline.methods.batches import Batch
from reshift.pipeline.methods.entrants import BuiltIn, Entrant, HeldOut
from reshift.studies.natural.names import NOTHING
from reshift.studies.natural.targets import Target

# Log loss clips where scikit-learn's does, so a method pays for its zeros as it would in a user's hands.
CLIP = float(np.finfo(float).eps)
TARGET = ["task", "kind", "learner", "shift", "target"]
TYPES = (
    dict.fromkeys([*TARGET, "knowledge"], str)
    | {"labelled": int, "rows": int, "method": str, "loss": str}
    | {"before": float, "after": float, "reduction": float, "verdict": str, "failure": str}
    # The rows in which a class that was possible got the probability 0 or less, and those in which the true one did.
    | {"zeros": int, "ruled_out": int}
)
Row = dict[str, Any]


@dataclass(frozen=True)
class Situation:
    target: Target
    knowledge: str
    scored: Integers
    make_batch: Callable[[], Batch]
    labelled: int = 0

    @cached_property
    def batch(self) -> Batch:
        return self.make_batch()

    @cached_property
    def unadjusted(self) -> Floats:
        return self.target.model.columns.take(self.scored, 1)

    @cached_property
    def labels(self) -> Integers:
        return self.target.model.dataset.labels[self.scored]

    @cached_property
    def before(self) -> dict[str, float]:
        return self.losses(self.unadjusted)

    def losses(self, columns: Floats) -> dict[str, float]:
        return {loss: float(mean_loss(loss, columns, self.labels, floor=CLIP)) for loss in LOSS_NAMES}

    def adjusted_by(self, entrant: Entrant) -> Floats:
        if isinstance(entrant, BuiltIn):
            return self._adjusted_by_default(entrant)
        model, held_out = self.target.model, None
        if entrant.needs_held_out:
            columns = model.calibrated if self.knowledge == NOTHING else model.columns
            held_out = HeldOut(np.maximum(columns[:, model.valid_rows].T, CLIP), model.valid_labels)
        # A user's function is promised positive numbers.
        adjusted = entrant.adjust([replace(self.batch, columns=np.maximum(self.batch.columns, CLIP))], held_out)[0]
        if adjusted.failures[0]:
            raise InputError(adjusted.failures[0])
        return adjusted.columns[0]

    def _adjusted_by_default(self, entrant: BuiltIn) -> Floats:
        """Through the public function, so that the study measures its defaults."""
        method, batch = METHODS[entrant.method], self.batch
        # Plain BGA would take the batch's tolerance too, and so become safe BGA.
        tolerance = batch.tolerance if entrant.tolerance is None and method.needs_tolerance else entrant.tolerance
        source_prior = batch.source_prior if method.takes_source_prior else None
        return adjust(
            batch.columns.T, batch.priors[0], method=entrant.method, source_prior=source_prior, tolerance=tolerance
        ).T

    def score(self, method: str, correct: Callable[[], Floats], verdict: str = "") -> Iterator[Row]:
        point = self.target.identity | {"knowledge": self.knowledge, "labelled": self.labelled, "method": method}
        point |= {"rows": len(self.scored), "verdict": verdict, "failure": "", "zeros": 0, "ruled_out": 0}
        try:
            columns = correct()
            losses = self.losses(columns)
            lost = (columns <= 0) & (self.unadjusted > CLIP)
            point |= {"zeros": lost.any(0).sum(), "ruled_out": lost[self.labels, np.arange(len(self.scored))].sum()}
        except (InputError, ConvergenceError) as error:
            losses, point["failure"] = dict.fromkeys(self.before, np.nan), str(error)
        for loss, after in losses.items():
            before = self.before[loss]
            yield point | {"loss": loss, "before": before, "after": after, "reduction": reduction(before, after)}


def as_frame(rows: list[Row]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(TYPES)).astype(TYPES)
