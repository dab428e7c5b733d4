"""The figures of the thesis's experiment, drawn from its points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from reshift.plots.theme import Drawing
from reshift.studies.thesis.comparisons import COMPARISONS, Comparison
from reshift.studies.thesis.figures.histograms import loss_histogram
from reshift.studies.thesis.figures.violins import violin_grid
from reshift.studies.thesis.reductions import reductions, select
from reshift.studies.thesis.settings import Analysis

HISTOGRAMS = {15: "brier", 16: "log_loss"}


@dataclass(frozen=True)
class Violins:
    points: pd.DataFrame
    analysis: Analysis
    errors: Sequence[float]
    shift_measure: str
    _paired: dict[str, pd.DataFrame] = field(default_factory=dict)

    def draw(self, comparison: Comparison) -> Drawing:
        if comparison.loss not in self._paired:
            self._paired[comparison.loss] = reductions(self.points, comparison.loss)
        chosen = select(self._paired[comparison.loss], comparison.selection, self.analysis)
        return violin_grid(chosen, comparison, self.errors, self.shift_measure)


def experiment_figure(
    number: int, violins: Violins, losses: pd.DataFrame, limits: Mapping[str, tuple[float, float]]
) -> Drawing:
    """Figures 15 to 22."""
    if number in HISTOGRAMS:
        return loss_histogram(losses, HISTOGRAMS[number], limits[HISTOGRAMS[number]])
    return violins.draw(COMPARISONS[number])
