"""What tracking did to the loss: in each period, and over the whole history."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from reshift.core.arrays import Booleans, Floats, Integers
from reshift.core.caching import cached_property
from reshift.core.calibrate.tracking import unchanged
from reshift.core.correct.rescaling import Rescaling
from reshift.core.evaluate.bootstrap import LEVEL
from reshift.core.evaluate.losses import HARM, reduction, row_losses

# Keeps log loss finite where a model gave the label 0.
LEAST_PROBABILITY = 1e-15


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
    # Signs that the labels are not those of random rows.
    doubts: Sequence[str] = ()

    @cached_property
    def period_texts(self) -> list[str]:
        """For people to read: days come without their midnight."""
        texts = list(map(str, self.period_names))
        days = [re.fullmatch(r"(\d{4}-\d\d-\d\d)[ T]00:00:00(\.0+)?(Z|[+-][\d:]+)?", text) for text in texts]
        return [day[1] for day in days if day] if all(days) else texts

    @cached_property
    def judged(self) -> Booleans:
        """The scored rows of the periods that were corrected. Gains are over these."""
        return self.scored & np.array([each is not None for each in self.corrections])[self.periods]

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

    def mean_loss(self, model: str) -> float | None:
        """Of "before", "after" or "compared", over the judged rows."""
        if model not in self._row_losses or not self.judged.any():
            return None
        return float(np.average(self._row_losses[model][self.judged], weights=self.weights[self.judged]))

    def gain(self, model: str = "after") -> Gain | None:
        """Of "after" or "compared", over the predictions as given. None if there is nothing to judge.

        Periods differ and may be few, so the interval is Student's over periods, or over rows if that is wider.
        """
        if model not in self._row_losses or self.judged.sum() < 2:
            return None
        before, after = ((self.weights * self._row_losses[name])[self.judged] for name in ("before", model))
        if not before.any():
            return None
        ratio = after.sum() / before.sum()
        by_row = (after - ratio * before) / before.sum()
        periods = self.periods[self.judged]
        by_period = np.bincount(periods, by_row)[np.bincount(periods) > 0]
        margin = max(_margin(by_row), _margin(by_period))
        return Gain(float(1 - ratio), float(1 - ratio - margin), float(min(1 - ratio + margin, 1)))


def _margin(terms: Floats) -> float:
    """Of a sum of independent terms whose mean is 0."""
    from scipy.special import stdtrit

    count = len(terms)
    if count < 2:
        return 0.0
    return float(stdtrit(count - 1, (1 + LEVEL) / 2) * np.sqrt(terms @ terms * count / (count - 1)))
