"""What tracking did to the loss: in each period, and over the whole history."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from reshift.core.arrays import Booleans, Floats, Integers
from reshift.core.caching import cached_property
from reshift.core.calibrate.drawing import draw_sums, populations, with_interval
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.calibrate.tracking import unchanged
from reshift.core.correct.rescaling import Rescaling
from reshift.core.evaluate.losses import HARM, reduction, row_losses

# Keeps log loss finite where a model gave the label 0.
LEAST_PROBABILITY = 1e-15
# Of a logit, along the directions in which the gain moves.
LARGEST_MOVE = 5.0
KINDS = 24
# Real periods differ in more ways than the draws do, so a 95% interval must span this share of them.
DRAWN_SHARE = 0.98


class Gain(NamedTuple):
    """The share of the loss that was removed, with its 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Backtest:
    classes: Sequence[Any]
    period_names: Sequence[Any]
    loss: str
    # n×k probabilities: as given, corrected, and another model's, which may be NaN in rows that are not judged.
    before: Floats
    after: Floats
    compared: Floats | None
    # −1 where there is none.
    labels: Integers
    weights: Floats
    # Each row's place in `period_names`.
    periods: Integers
    # Whether a row has weight, and a label that its own correction did not see.
    scored: Booleans
    # One for each period. None where no label was known yet.
    corrections: Sequence[Rescaling | None]
    # Sentences on what the gain covers, and on how the labels were used.
    notes: Sequence[str] = ()

    @cached_property
    def period_texts(self) -> list[str]:
        """For people to read: days come without their midnight."""
        texts = list(map(str, self.period_names))
        days = [re.fullmatch(r"(\d{4}-\d\d-\d\d)[ T]00:00:00(\.0+)?(Z|[+-][\d:]+)?", text) for text in texts]
        return [day[1] for day in days if day] if all(days) else texts

    @cached_property
    def covered(self) -> Booleans:
        """The rows that gains speak of: all that were corrected, unless by their own label."""
        corrected = np.array([each is not None for each in self.corrections])[self.periods]
        return corrected & (self.scored | ((self.labels < 0) & (self.weights > 0)))

    @cached_property
    def judged(self) -> Booleans:
        """The scored rows of the periods that were corrected."""
        return self.scored & self.covered

    @cached_property
    def _row_losses(self) -> dict[str, Floats]:
        """0 for a row that is not scored."""
        models = {"before": self.before, "after": self.after, "compared": self.compared}
        labels = self.labels.clip(0)
        return {
            name: np.where(self.scored, row_losses(self.loss, probs.T, labels, LEAST_PROBABILITY), 0)
            for name, probs in models.items()
            if probs is not None
        }

    @cached_property
    def table(self) -> dict[str, Any]:
        """Columns with an entry for each period. NaN stands where there is nothing to average."""
        fitted = [each or unchanged(len(self.classes)) for each in self.corrections]
        table: dict[str, Any] = {
            "period": list(self.period_names),
            "rows": np.bincount(self.periods),
            "labels_known": np.array([sum(each.label_counts or ()) for each in fitted]),
            "scored": np.bincount(self.periods[self.scored], minlength=len(fitted)),
        }
        for name, losses in self._row_losses.items():
            table[f"loss_{name}"] = self._means(losses, self.scored)
        with np.errstate(divide="ignore", invalid="ignore"):
            table["gain"] = reduction(table["loss_before"], table["loss_after"])
        for column, name in enumerate(self.classes):
            table[f"predicted_{name}"] = self._means(self.before[:, column])
            table[f"corrected_{name}"] = self._means(self.after[:, column])
            table[f"true_{name}"] = self._means(self.labels == column, self.labels >= 0)
        table["scale"] = np.array([each.scale for each in fitted])
        for column, name in enumerate(self.classes):
            table[f"bias_{name}"] = np.array([each.bias[column] for each in fitted])
        return table

    def _means(self, values: Floats, counted: Booleans | bool = True) -> Floats:
        weights = self.weights * counted
        with np.errstate(invalid="ignore"):
            return np.bincount(self.periods, weights * values) / np.bincount(self.periods, weights)

    @property
    def harmed(self) -> list[int]:
        """The places of the periods whose loss rose."""
        return [place for place, gain in enumerate(self.table["gain"]) if gain < HARM]

    @property
    def judged_periods(self) -> int:
        return int(np.count_nonzero(np.bincount(self.periods, self.judged)))

    def gain(self, model: str = "after") -> Gain | None:
        """Of "after" or "compared", over the covered rows that it predicts. None if there is nothing to judge."""
        other = self.after if model == "after" else self.compared
        if other is None or self.judged.sum() < 2:
            return None
        rows = self.covered & ~np.isnan(other[:, 0])
        if (self.labels[rows] < 0).any():
            losses = self._drawn_losses(self.before[rows], other[rows], rows)
        else:
            losses = np.tile([self.weights[rows] @ self._row_losses[name][rows] for name in ("before", model)], (2, 1))
        if not losses[0, 0]:
            return None
        # A draw in which the predictions as given are faultless must still give a number.
        gains = reduction(losses[:, 0].clip(1e-9 * losses[0, 0]), losses[:, 1])
        return Gain(*with_interval(gains, DRAWN_SHARE).tolist())

    def _drawn_losses(self, before: Floats, after: Floats, rows: Booleans) -> Floats:
        """A stack of the two total losses."""
        # Starting from the predictions as given, a gain must be shown by the labels.
        given = FewLabels.of(before, self.labels[rows], self.weights[rows])
        ((_, population),) = populations(given, periods=self.periods[rows])

        def losses_if(rows: Integers) -> Floats:
            """2×k×m: each row's two losses, were it of each class."""
            pair = np.array([before[rows].T, after[rows].T])
            if self.loss == "log":
                return -np.log(pair.clip(LEAST_PROBABILITY))
            return (pair**2).sum(1, keepdims=True) - 2 * pair + 1

        def directions(rows: Integers) -> list[Floats]:
            old, new = losses_if(rows).clip(max=LARGEST_MOVE)
            move = np.log((after[rows] + 1e-6) / (before[rows] + 1e-6)).T.clip(-LARGEST_MOVE, LARGEST_MOVE)
            return [old - new, 0.8 * move, 0.1 * old]

        def tally(rows: Integers, masses: Floats) -> Floats:
            return np.tensordot(masses, losses_if(rows), ((-2, -1), (1, 2)))

        # The rows that were changed most decide the gain, however few they are.
        change = np.take_along_axis(after - before, before.argmax(1)[:, None], 1)[:, 0]
        kinds = np.digitize(change, np.linspace(change.min(), change.max(), KINDS))
        return draw_sums(population, tally, kinds, directions, DRAWN_SHARE).whole
