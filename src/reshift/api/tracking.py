"""Correcting a model from period to period, and what that would have gained."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from reshift.api.few_labels import read_few_labels
from reshift.api.fitted import fitted_on
from reshift.api.recalibrating import Recalibrator
from reshift.core.arrays import Floats, Integers
from reshift.core.calibrate.backtest import Backtest, Gain
from reshift.core.calibrate.doubts import refuse_misleading, wait_for
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.calibrate.tracking import MAX_PERIODS, track_periods, unchanged
from reshift.core.correct.correction import Correction
from reshift.core.errors import InputError, RowError, look_up, require_extra, warn
from reshift.core.evaluate.losses import LOSS_NAMES
from reshift.core.names import listed
from reshift.corrections.documents import correction_from, document_of
from reshift.corrections.former.pickles import backtest_in
from reshift.inputs.matching import NO_LABEL
from reshift.inputs.periods import read_delays, read_periods
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_features
from reshift.storage.atomic import write_bytes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """What `track` did. Printed, it says whether correcting helped.

    Attributes:
        probs: the predictions, each period corrected with only the labels that were known by then.
        correction: a fitted `Recalibrator` for the next period.
        table: a dict of columns with an entry for each period, which any data frame takes.
        gain: the share of the loss that was removed, over all the rows that were corrected, labelled or not: its
            `estimate`, and the `low` and `high` ends of its 95% interval. It makes no claim about later periods. None
            if there is no backtest.
        compared_gain: the same for the predictions of `compare`.
        harmed: the periods whose loss rose on their labelled rows.
    """

    probs: Any
    correction: Recalibrator
    table: dict[str, Any]
    gain: Gain | None
    compared_gain: Gain | None
    harmed: list[Any]
    _backtest: Backtest = field(repr=False)

    def __repr__(self) -> str:
        if self.gain is None and self._backtest.judged.sum() > 1:
            return "Correcting could not help: the predictions had no loss to remove."
        if self.gain is None:
            return "There is no backtest: it needs labels that come after their period was corrected."
        loss, periods = LOSS_NAMES[self._backtest.loss], self._backtest.judged_periods
        verdict = "Correcting helped" if self.gain.low > 0 else "Correcting did not clearly help"
        verdict = "Correcting did harm" if self.gain.high < 0 else verdict
        lines = [f"{verdict}: {loss} {_in_words(self.gain)}."]
        if self.compared_gain is not None:
            lines.append(f"With the compared model, {loss} {_in_words(self.compared_gain)}.")
        harmed = [self._backtest.period_texts[place] for place in self._backtest.harmed]
        names = f": {listed(harmed)}" if harmed else ""
        lines.append(f"Periods harmed, {len(self.harmed):,} of {periods:,}{names}.")
        return "\n".join([*lines, *self._backtest.notes])

    def plot(self) -> "Figure":
        """A matplotlib figure: whether it helped, the gain in each period, the correction, and reliability."""
        require_extra("plot()", "plot")
        from reshift.plots.history import history_plot

        return history_plot(self._backtest, self.gain, repr(self).splitlines())

    def report(self, path: str | Path) -> None:
        """Write the same as one HTML page, with a table of the periods. It needs no network to be read."""
        require_extra("report()", "plot")
        from reshift.plots.review import history_page

        write_bytes(Path(path), history_page(self._backtest, self.gain, repr(self).splitlines()).encode())

    def __getstate__(self) -> dict[str, Any]:
        backtest = {each.name: getattr(self._backtest, each.name) for each in fields(Backtest)}
        backtest["corrections"] = [step and document_of(Correction((step,), None)) for step in backtest["corrections"]]
        gains = {name: tuple(value) for name, value in vars(self).items() if isinstance(value, Gain)}
        return vars(self) | gains | {"_backtest": backtest}

    def __setstate__(self, state: dict[str, Any]) -> None:
        backtest = backtest_in(state)
        backtest["corrections"] = [each and correction_from(each).rescaling for each in backtest["corrections"]]
        gains = {name: state[name] and Gain(*state[name]) for name in ("gain", "compared_gain")}
        vars(self).update(state, **gains, _backtest=Backtest(**backtest))


def _in_words(gain: Gain) -> str:
    verb, (size, *ends) = ("rose", [-each for each in gain]) if gain.estimate < 0 else ("fell", gain)
    change = f"{verb} by {size:.1%}" if size >= 0.0005 else f"{verb} by less than 0.1%"
    return change if gain.low == gain.high else f"{change} (95% interval {min(ends):z.1%} to {max(ends):z.1%})"


def track(
    probs: Any,
    labels: Any,
    *,
    period: Any,
    delay: Any = 1,
    sample_weight: Any = None,
    compare: Any = None,
    loss: str = "brier",
    classes: Sequence[Any] | None = None,
    logits: bool = False,
    as_frame: bool = False,
    periods_in_order: bool = False,
    trust_labels: bool = False,
) -> History:
    """Correct each period with the labels that were known by then, and fit a correction for the next.

    The history decides how fast old labels are forgotten. Periods before any label is known stay as they are, so old
    validation rows can simply be the first period. In each period, the labelled rows must be chosen at random.
    `sample_weight`, `classes`, `logits`, `as_frame` and `trust_labels` are as for `recalibrate`.

    Args:
        probs: the model's predictions for all periods, in any form that `adjust` takes.
        labels: one for each row, or None, NaN or "" if it is not known.
        period: each row's period: a number, a date, or a month's name; or a frame of two columns, such as year
            and month. The rows may come in any order.
        delay: after how many periods a label is known, as one number or one for each row. Only periods with rows
            count. A row with 0 was labelled at once: it helps to correct its own period, and is not scored. If one
            class's labels come later, all wait until nearly all of each class's have come.
        compare: another model's probabilities for the same rows, such as a refit's, to score beside these.
        loss: "brier" or "log". It scores the backtest, and does not change the corrections.
        periods_in_order: whether the rows come period by period, from the earliest, so that their order counts and
            the names do not.

    Raises:
        InputError: if the input is malformed, the order of the periods is unclear, no row has a label, or the labels
            would mislead.

    >>> history = track([0.2] * 60, [1, 0] * 30, period=[1] * 20 + [2] * 20 + [3] * 20)
    >>> history.probs[0], round(history.probs[-1], 1), history.harmed
    (0.2, 0.4, [])
    """
    look_up(LOSS_NAMES, loss, "loss")
    predictions = Predictions.of(probs, "probs", classes, logits=logits)
    rows = read_few_labels(predictions, labels, sample_weight, "tracking")
    names, periods = read_periods(predictions, period, MAX_PERIODS, in_row_order=periods_in_order)
    delays = read_delays(predictions, delay, rows.labels != NO_LABEL)
    compared = None if compare is None else _compared(predictions, compare)
    rows, teaching, delays, notes = _after_waiting(rows, predictions.classes, periods, delays)
    if not trust_labels:
        refuse_misleading(rows, periods, predictions.classes)

    corrected, (*past, upcoming) = track_periods(replace(rows, labels=teaching), periods, delays)
    if upcoming is None:
        warn("the delay is longer than the history, so no label is known yet and the correction changes nothing")
    backtest = Backtest(
        classes=list(predictions.classes),
        period_names=names,
        loss=loss,
        before=np.array(predictions.probs, float),
        after=corrected,
        compared=compared,
        labels=rows.labels,
        weights=rows.weights,
        periods=periods,
        scored=rows.known & (delays > 0),
        corrections=past,
    )
    if compared is not None and (lacking := np.isnan(compared[:, 0]) & backtest.judged).any():
        row = predictions.original_row(lacking.argmax())
        raise RowError("compare", "the row is scored, but has no prediction to compare", row)
    gain = backtest.gain()
    return History(
        probs=predictions.container.filled_with(corrected.copy(), as_frame=as_frame),
        correction=Recalibrator._of(fitted_on(predictions, upcoming or unchanged(len(predictions.classes)))),
        table=backtest.table,
        gain=gain,
        compared_gain=backtest.gain("compared"),
        harmed=[names[place] for place in backtest.harmed],
        _backtest=replace(backtest, notes=notes if gain is None else [_scope(backtest), *notes]),
    )


def _after_waiting(
    rows: FewLabels, classes: Sequence[Any], periods: Integers, delays: Integers
) -> tuple[FewLabels, Integers, Integers, list[str]]:
    """The rows to score, the labels to correct by, their delays, and a sentence on any wait."""
    waiting = wait_for(rows, periods, delays)
    if waiting is None:
        return rows, rows.labels, delays, []
    wait, slowest = waiting
    in_time = (rows.labels != NO_LABEL) & (delays <= wait)
    # The newest periods may so far have only the faster classes' labels.
    complete = periods + wait <= (periods + delays)[in_time].max()
    note = (
        f"Labels of {classes[slowest]!r} come later than others, so all were given a delay of {wait:,}; "
        f"{((rows.labels != NO_LABEL) & ~(in_time & complete)).sum():,} came too late to be used."
    )
    rows = replace(rows, labels=np.where(complete, rows.labels, NO_LABEL))
    return rows, np.where(in_time, rows.labels, NO_LABEL), np.where(in_time, wait, delays), [note]


def _scope(backtest: Backtest) -> str:
    covered = backtest.covered
    scope = f"This is over all {covered.sum():,} corrected rows ({backtest.judged.sum():,} with a label)"
    if (backtest.scored != ((backtest.labels != NO_LABEL) & (backtest.weights > 0))).any():
        scope += ", not counting those labelled at once"
    if backtest.compared is not None and (lacking := np.isnan(backtest.compared[covered, 0]).sum()):
        scope += f", less {lacking:,} for the compared model"
    return f"{scope}, and makes no claim about later periods."


def _compared(predictions: Predictions, given: Any) -> Floats:
    """For the checked rows of the predictions, with NaN where the other model has none."""
    try:
        other = Predictions.later(
            read_features(predictions, given, "compare"), "compare", predictions.classes, logits=False
        )
    except RowError as error:
        # In place of the advice to pass logits.
        error.problem = f"{error.problem.partition(';')[0]}; compare takes probabilities, also beside logits"
        raise
    if other.container.shape[0] != len(predictions.values):
        raise InputError(f"compare has {other.container.shape[0]:,} rows, and probs has {len(predictions.values):,}")
    probs = np.full(predictions.values.shape, np.nan)
    probs[slice(None) if other.container.present is None else other.container.present] = other.values
    return probs
