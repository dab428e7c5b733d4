"""Passing a table through a fitted correction, piece by piece, to the output, the summary and the plot."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import starmap
from typing import Any

import numpy as np
import pyarrow as pa

from reshift.api.fitted import corrected_by
from reshift.cli.columns import predicted_class_columns
from reshift.cli.outputs import Outputs
from reshift.cli.reading import PredictionsFile, Rows
from reshift.cli.summary import columns_as_read
from reshift.cli.tally import Tally
from reshift.core.arrays import Floats
from reshift.core.correct.correction import Correction
from reshift.core.errors import InputError
from reshift.core.names import listed
from reshift.corrections.documents import write_correction
from reshift.inputs.costs import Costs, read_costs
from reshift.inputs.scores import SAMPLE_ROWS
from reshift.tables.table import Changes, Table
from reshift.tables.writing import write_table

# How far from 1 two probabilities may sum: in 32 bits, and when rounded to two decimals.
EXACT, ROUNDED = 1e-6, 0.011


def correct(
    source: PredictionsFile,
    outputs: Outputs,
    correction: Correction,
    about: Mapping[str, Any],
    *,
    loaded: Rows | None = None,
    groups: Mapping[str, Sequence[Any]] | None = None,
    transform: Callable[[Rows], Floats] | None = None,
    draw: Callable[[], None] | None = None,
) -> dict[str, Any]:
    """Write the corrected table, the correction and the plot, and return the summary, with `about` added to it.

    `loaded` spares a second reading where no table is written. `groups` and `transform` replace the correction's own,
    and `draw` the usual plot.
    """
    costs = None if outputs.costs is None else read_costs(outputs.costs, source.classes, outputs.costs.source)
    fitted_groups = correction.groups
    tally, editor = Tally(source, groups or fitted_groups, costs), Editor(source, outputs, costs)

    def corrected() -> Iterator[tuple[Rows, Floats]]:
        for rows in [loaded] if loaded and outputs.table is None else source.batches():
            probs, by = rows.predictions.values, rows.by if fitted_groups else None
            if len(probs):
                with rows.located():
                    probs = transform(rows) if transform else corrected_by(correction, rows.predictions, by)
            # As the tally needs them, so that it holds no second copy.
            probs = np.asfortranarray(probs)
            tally.add(rows, probs)
            yield rows, probs

    results, broken_pipe = corrected(), None
    with ExitStack() as stack:
        try:
            if outputs.table is not None:
                write_table(outputs.table, source.file.head, starmap(editor.edit, results), stack)
        except BrokenPipeError as error:
            # A reader such as `head` has had enough, but the other outputs need all the rows.
            if not (outputs.plot or outputs.save or outputs.page):
                raise
            broken_pipe = error
        # The rows that no table took are tallied too.
        deque(results, maxlen=0)
        summary = tally.summary() | dict(about)
        # Before the table is put in place, so that a failure here spares an input that it would replace.
        if draw is not None:
            draw()
        elif outputs.plot is not None:
            from reshift.plots.shares import shares_plot

            outputs.draw(shares_plot(summary, tally.reliability))
        if outputs.save is not None:
            # Under the names that the columns give the classes, which hold whatever later labels are called.
            column = source.file.head.names[source.found.columns[0]] if source.classes.one_column else None
            write_correction(outputs.save, replace(correction, classes=list(source.classes), column=column or None))
        if broken_pipe is not None:
            raise broken_pipe
        # Windows cannot replace a file that is open.
        source.file.close()
    reading = [columns_as_read(source), *about.get("reading", ())]
    if costs is not None:
        reading.append(f"Costs: {costs.reading} ({listed(costs.decisions, 6)}).")
    return summary | {"reading": reading, "notes": list(editor.notes(summary))}


class Editor:
    """What changes in the table: the predictions, the other class's column beside a lone one, and the decisions."""

    def __init__(self, source: PredictionsFile, outputs: Outputs, costs: Costs | None) -> None:
        head, self._source, self._found, self._costs = source.file.head, source, source.found, costs
        self._is_written = outputs.table is not None
        self._sample = head.filter(np.arange(len(head)) < SAMPLE_ROWS)
        self._complements = self._find_complements() if self._is_written and source.found.one_column else []
        self._decision = "decision" if outputs.decision == "" else outputs.decision
        self._overwritten = column = head.find(self._decision) if self._decision else None
        if column is None or not self._is_written:
            return
        if column not in source.free_columns or column in self._complements:
            raise InputError(f"--decision would overwrite the column {self._decision!r}, which is in use; name another")
        if not outputs.decision:
            raise InputError(
                f"{head.source} has a column {head.names[column]!r} already; pass --decision with "
                "the name of a new column, or with that name to overwrite it"
            )

    def edit(self, rows: Rows, corrected: Floats) -> tuple[Table, Changes]:
        piece, probs = rows.table, rows.predictions.container.filled_with(corrected)
        changes = self._found.replaced_by(piece, probs)
        changes |= {column: self._new_complement(piece, column, probs) for column in self._complements}
        if self._decision is not None:
            column = len(piece.names) if self._overwritten is None else self._overwritten
            if self._overwritten is None:
                piece = replace(piece, cells=piece.cells.append_column(self._decision, pa.nulls(len(piece), "string")))
            costs, codes = self._costs, np.full(len(piece), -1, np.int32)
            # The additive method can leave [0, 1].
            codes[rows.predicted] = corrected.argmax(1) if costs is None else costs.cheapest(corrected.clip(0))
            # With every possible decision, so that each piece gives the column the same type.
            choices = pa.array(map(str, self._source.class_names if costs is None else costs.decisions), pa.string())
            changes[column] = pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), choices)
        return piece, changes

    def notes(self, summary: Mapping[str, Any]) -> Iterator[str]:
        """What was passed through or left as it was."""
        names = self._sample.names
        if summary["rows_missing"]:
            yield f"Rows with a missing prediction, which stay as they are: {summary['rows_missing']:,}."
        if unlabelled := summary["rows"] - summary.get("rows_labelled", summary["rows"]):
            yield f"Rows with a missing label, which are not scored: {unlabelled:,}."
        if self._found.unit.logs and self._is_written:
            yield f"The columns of {self._found.unit} now hold probabilities."
        for column in self._complements:
            yield f"The column {names[column]!r} holds the other class, and is corrected too."
        if changed := summary["rows_with_new_class"]:
            for column in predicted_class_columns(self._found.in_piece(self._sample), self._source.free_columns):
                if column != self._overwritten:
                    yield (
                        f"The column {names[column]!r} is left as it was, but the likeliest class has changed in "
                        f"{changed:,} of the rows; --decision {names[column]!r} rewrites it."
                    )

    def _find_complements(self) -> list[int]:
        sample, found = self._sample, []
        own = self._probabilities(sample, self._found.columns[0])
        for column in self._source.free_columns:
            with suppress(InputError):
                apart = np.abs(own + self._probabilities(sample, column) - 1)
                both = ~np.isnan(apart)
                # Rounding must be small beside the spread, or a column of ones would pass beside a rare class.
                if both.any() and apart[both].max() <= EXACT + min(ROUNDED, np.ptp(own[both]) / 10):
                    found.append(column)
        if found and not (np.abs(own - 0.5) > EXACT).any():
            raise InputError(
                f"{sample.source}: cannot tell whether {sample.names[found[0]]!r} is the other class's column, since "
                "every probability is a half; name both with --columns, or leave that column out"
            )
        return found

    def _new_complement(self, piece: Table, column: int, corrected: Floats) -> Floats:
        """A blank stays blank."""
        columns = [self._found.columns[0], column]
        own, other = (self._probabilities(piece, each) for each in columns)
        if (apart := np.abs(own + other - 1) > ROUNDED).any():
            problem = "they sum to 1 in the first rows, but not here; mend the row, or leave the second column out"
            raise piece.fault(int(apart.argmax()), columns, problem)
        return np.where(np.isnan(other), np.nan, corrected[:, 0])

    def _probabilities(self, piece: Table, column: int) -> Floats:
        """Any column, read in the unit of the predictions."""
        unit = self._found.unit
        numbers = piece.numbers(column, missing_allowed=True, logs=unit.logs)
        if unit.log_probs:
            return np.exp(numbers.clip(max=1))
        return (1 + np.tanh(numbers / 2)) / 2 if unit.logits else numbers
