"""Passing a table through a fitted correction, piece by piece, to the output, the summary and the plot."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Any

import numpy as np
import pyarrow as pa

from reshift.api.fitted import Fitted
from reshift.cli.columns import predicted_class_columns
from reshift.cli.outputs import Outputs
from reshift.cli.reading import PredictionsFile, TableRows
from reshift.cli.summary import columns_as_read
from reshift.cli.tally import Tally
from reshift.core.arrays import Booleans, Floats
from reshift.core.errors import InputError
from reshift.core.names import listed
from reshift.inputs.columns import ClassColumns
from reshift.inputs.costs import Costs, read_costs
from reshift.inputs.scores import SAMPLE_ROWS
from reshift.tables.table import Changes, Table
from reshift.tables.writing import with_text_column, writing_table

# From a batch to its n×k corrected probabilities.
Transform = Callable[[TableRows], Floats]
# How far from 1 two probabilities may sum: in 32 bits, and when rounded to two decimals.
EXACT, ROUNDED = 1e-6, 0.011


def correct(
    source: PredictionsFile,
    outputs: Outputs,
    transform: Transform,
    about: Mapping[str, Any],
    *,
    groups: Mapping[str, Sequence[Any]] | None = None,
    loaded: TableRows | None = None,
    fitted: Fitted | None = None,
) -> dict[str, Any]:
    """Write the corrected table, what was `fitted` and the plot, and return the summary, with `about` added to it.

    `groups` lists the groups of each grouping. `loaded` spares a second reading where no table is written.
    """
    costs = None if outputs.costs is None else read_costs(outputs.costs, source.classes, outputs.costs.source)
    tally = Tally(list(source.classes), groups or {}, costs, streaming=not source.was_loaded)
    complements = [] if outputs.table is None else _complements(source)
    _refuse_overwriting(source, outputs, complements)
    broken_pipe = None
    with nullcontext() if outputs.table is None else writing_table(outputs.table, source.file.head) as write:
        if write is None and loaded is not None:
            tally.add(loaded, transform(loaded))
        else:
            for piece, present, batch in source.batches():
                corrected = transform(batch) if len(batch) else batch.values
                tally.add(batch, corrected)
                try:
                    if write is not None and broken_pipe is None:
                        write(*_changed(source, piece, present, corrected, complements, outputs.decision, costs))
                except BrokenPipeError as error:
                    # A reader such as `head` has had enough, but the other outputs need all the rows.
                    if outputs.plot is None and outputs.save is None:
                        raise
                    broken_pipe = error
        summary = tally.summary() | dict(about)
        # Before the table is put in place, so that a failure here spares an input that it would replace.
        if outputs.plot is not None:
            from reshift.plots.shares import shares_plot
            from reshift.plots.theme import write as write_figure

            write_figure(shares_plot(summary, tally.reliability), outputs.plot)
        if outputs.save is not None and fitted is not None:
            fitted.save(outputs.save, column=source.lone_column)
        if broken_pipe is not None:
            raise broken_pipe
        # Windows cannot replace a file that is open.
        source.file.close()
    reading = [columns_as_read(source), *about.get("reading", ())]
    if costs is not None:
        reading.append(f"Costs: {costs.reading} ({listed(costs.decisions, 6)}).")
    return summary | {"reading": reading, "notes": _notes(source, outputs, summary, complements)}


def _complements(source: PredictionsFile) -> list[int]:
    """The columns that hold the other class beside a lone column, and must be corrected with it."""
    if not source.found.one_column:
        return []
    sample = source.file.head.filter(np.arange(len(source.file.head)) < SAMPLE_ROWS)
    own, found = _probabilities(source.found, sample, source.found.columns[0]), []
    for column in sorted(set(range(len(sample.names))) - source.columns_in_use):
        with suppress(InputError):
            apart = np.abs(own + _probabilities(source.found, sample, column) - 1)
            both = ~np.isnan(apart)
            # Rounding must be small beside the spread, or a column of ones would pass beside a rare class.
            if both.any() and apart[both].max() <= EXACT + min(ROUNDED, np.ptp(own[both]) / 10):
                found.append(column)
    if found and not (np.abs(own - 0.5) > EXACT).any():
        raise InputError(
            f"{sample.source}: cannot tell whether {sample.names[found[0]]!r} is the other class's column, since every "
            "probability is a half; name both with --columns, or leave that column out"
        )
    return found


def _new_complement(found: ClassColumns, piece: Table, column: int, corrected: Floats) -> Floats:
    """A blank stays blank."""
    other = _probabilities(found, piece, column)
    apart = np.abs(_probabilities(found, piece, found.columns[0]) + other - 1) > ROUNDED
    if apart.any():
        problem = "they sum to 1 in the first rows, but not here; mend the row, or leave the second column out"
        raise piece.fault(int(apart.argmax()), [found.columns[0], column], problem)
    return np.where(np.isnan(other), np.nan, corrected[:, 0])


def _probabilities(found: ClassColumns, piece: Table, column: int) -> Floats:
    """Any column, read in the unit of the predictions."""
    numbers = piece.numbers(column, missing_allowed=True, logs=found.unit.logs)
    if found.unit.log_probs:
        return np.exp(numbers.clip(max=1))
    return (1 + np.tanh(numbers / 2)) / 2 if found.logits else numbers


def _refuse_overwriting(source: PredictionsFile, outputs: Outputs, complements: list[int]) -> None:
    column = source.file.head.find(outputs.decision) if outputs.decision and outputs.table else None
    if column is not None and column in (*source.columns_in_use, *complements):
        raise InputError(f"--decision would overwrite the column {outputs.decision!r}, which is in use; name another")
    if column is not None and not outputs.decision_is_named:
        raise InputError(
            f"{source.file.source} has a column {source.file.head.names[column]!r} already; pass --decision with "
            "the name of a new column, or with that name to overwrite it"
        )


def _changed(
    source: PredictionsFile,
    piece: Table,
    present: Booleans,
    corrected: Floats,
    complements: list[int],
    decision: str | None,
    costs: Costs | None,
) -> tuple[Table, Changes]:
    probs = corrected
    if not present.all():
        probs = np.full((len(piece), corrected.shape[1]), np.nan)
        probs[present] = corrected
    changes = source.found.replaced_by(piece, probs)
    changes |= {column: _new_complement(source.found, piece, column, probs) for column in complements}
    if decision is not None:
        piece, column = with_text_column(piece, decision)
        # The additive method can leave [0, 1].
        chosen = corrected.argmax(1) if costs is None else costs.cheapest(corrected.clip(0))
        codes = np.zeros(len(piece), np.int32)
        codes[present] = chosen
        # With every possible decision, so that each piece gives the column the same type.
        choices = pa.array(map(str, source.class_names if costs is None else costs.decisions), pa.string())
        changes[column] = pa.DictionaryArray.from_arrays(pa.array(codes, mask=~present), choices)
    return piece, changes


def _notes(source: PredictionsFile, outputs: Outputs, summary: Mapping[str, Any], complements: list[int]) -> list[str]:
    """What was passed through or left as it was."""
    notes = []
    if summary["rows_missing"]:
        notes.append(f"Rows with a missing prediction, which stay as they are: {summary['rows_missing']:,}.")
    if unlabelled := summary["rows"] - summary.get("rows_labelled", summary["rows"]):
        notes.append(f"Rows with a missing label, which are not scored: {unlabelled:,}.")
    if source.found.unit.logs and outputs.table is not None:
        notes.append(f"The columns of {source.found.unit} now hold probabilities.")
    for column in complements:
        notes.append(f"The column {source.file.head.names[column]!r} holds the other class, and is corrected too.")
    if summary["rows_with_new_class"]:
        rewritten = outputs.decision and source.file.head.find(outputs.decision)
        notes += [
            f"The column {name!r} is left as it was, but the likeliest class has changed in "
            f"{summary['rows_with_new_class']:,} of the rows; --decision {name!r} rewrites it."
            for name in predicted_class_columns(source.found, source.reading)
            if outputs.decision is None or source.file.head.find(name) != rewritten
        ]
    return notes
