"""A correction as one SELECT. Where Python would refuse a row, all its results are NULL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.correct.bend import Bend
from reshift.core.correct.correction import Correction
from reshift.core.correct.groups import Grouping, Unknown
from reshift.core.correct.projection import Projection
from reshift.core.correct.rescaling import Rescaling
from reshift.core.errors import InputError, look_up
from reshift.corrections.documents import geometry_of
from reshift.corrections.sql.dialects import DIALECTS
from reshift.corrections.sql.groups import Lookup, look_up_groups
from reshift.corrections.sql.query import Query
from reshift.corrections.sql.rows import (
    RULED_OUT,
    Rows,
    clipped,
    exponential,
    logarithms,
    read_log_probs,
    read_logits,
    read_probs,
)

# The stages hold up to 14 columns a class, and PostgreSQL allows 1,664.
MAX_CLASSES = 100
MAX_GROUP_NUMBERS = 200_000

# With groups, the column that says whether a row's were seen; and a step's numbers for the row.
_Fitted = tuple[str | None, list[str]]


@dataclass(frozen=True)
class Source:
    """Where the predictions are."""

    # The table's name, after those of its schema.
    table: Sequence[str]
    # For each class, its column. One of two classes may have None.
    columns: Sequence[str | None]
    # Whether it is one column, whose name says that it holds log-probabilities. Its numbers settle that.
    may_be_logs: bool
    # For each grouping, its column or its crossed columns, and the text that joins their values.
    groups: Mapping[str, Sequence[str]]
    crossing: str


def select(correction: Correction, dialect: str, source: Source) -> str:
    _check(correction)
    added = [f"adjusted_{name}" for name in source.columns if name]
    query = Query(look_up(DIALECTS, dialect, "SQL dialect"), source.table, added)
    writer = _Writer(query, source, correction.unknown)
    # The joins come first. Spark's planner studies every formula beneath a join, for minutes if classes are many.
    fitted = [
        writer.scales(step) if isinstance(step, Rescaling) else writer.multipliers(step) for step in correction.steps
    ]
    rows, unit = writer.read(correction.logits)
    for step, (is_seen, numbers) in zip(correction.steps, fitted, strict=True):
        new = _rescaled(rows, step, numbers) if isinstance(step, Rescaling) else _projected(rows, step, numbers)
        if is_seen is not None and correction.unknown == "keep":
            new = Rows(query, query.stage("p", _either(is_seen, new.probs, rows.probs)), False)
        rows = new
    results = [each for name, each in zip(source.columns, rows.probs, strict=True) if name]
    return query.finish([f"{each} * {unit}" if unit else each for each in results])


def _check(correction: Correction) -> None:
    count = correction.class_count
    if count > MAX_CLASSES:
        raise InputError(f"the correction has {count:,} classes; SQL takes {MAX_CLASSES} at most")
    groups = sum(len(grouping.groups) for grouping in correction.groupings)
    if groups * count > MAX_GROUP_NUMBERS:
        raise InputError(
            f"the correction has {groups:,} groups × {count} classes; SQL takes {MAX_GROUP_NUMBERS:,} at most"
        )
    for step in correction.steps:
        if isinstance(step, Projection) and (cause := _why_not(step)):
            raise InputError(f'this adjustment cannot be written in SQL: {cause}. Fit it with "bga" and the loss "log"')


def _why_not(step: Projection) -> str | None:
    geometry = geometry_of(step)
    if geometry == "log" or (geometry, step.class_count) == ("brier", 2):
        return None
    if geometry == "brier":
        return "Brier score with more than two classes needs each row sorted"
    if geometry == "additive":
        return f"the method {step.statement.method!r} gives numbers outside 0 to 1, which are no probabilities"
    return f"the loss {step.rule.divergence.name!r} needs an equation solved for each row"


def _either(condition: str, chosen: Sequence[str], others: Sequence[str]) -> list[str]:
    return [f"CASE WHEN {condition} THEN {a} ELSE {b} END" for a, b in zip(chosen, others, strict=True)]


class _Writer:
    """Reads the table: each row's predictions, and the numbers that each step has for its groups."""

    def __init__(self, query: Query, source: Source, unknown: Unknown) -> None:
        self.query, self.source, self.unknown = query, source, unknown
        given = [query.dialect.as_number.format(query.column(name)) for name in source.columns if name]
        names = list(dict.fromkeys(name for columns in source.groups.values() for name in columns))
        # Adding nothing sheds a column's collation in SQLite, which could merge groups.
        inputs = query.start(given + [f"{query.dialect.cast(query.column(name), 'text')} || ''" for name in names])
        self.given, self.texts = inputs[: len(given)], dict(zip(names, inputs[len(given) :], strict=True))

    def read(self, are_logits: bool) -> tuple[Rows, str | None]:
        """The checked rows, and a column that is 100 where they were percentages."""
        values, unit = (read_logits(self.query, self.given), None) if are_logits else read_probs(self.query, self.given)
        if len(values) == 1:
            values = [f"(0 * {values[0]})" if are_logits else f"(1 - {values[0]})", values[0]]
            if self.source.may_be_logs:
                values = self.query.stage("p", _either(*read_log_probs(self.query, self.given[0]), values))
            if self.source.columns[1] is None:
                values.reverse()
        return Rows(self.query, values, are_logits), unit

    def scales(self, step: Rescaling) -> _Fitted:
        """Its numbers are a group's scale and biases."""
        if step.grouping is None:
            return None, []
        table = np.column_stack([np.asarray(step.group_scales), np.asarray(step.group_biases)])
        found = self._look_up(step.grouping, table)
        return self._joined([found], found.numbers, self.query.numbers(np.append(step.scale, step.bias)))

    def multipliers(self, step: Projection) -> _Fitted:
        """Its numbers are a row's multipliers, and then the logarithm of its floor, if there are floors."""
        tables, log_floors = list(step.rule.tables), np.empty((len(step.rule.tables[0]), 0))
        if step.rule.floors is not None:
            with np.errstate(divide="ignore"):
                log_floors = np.log(step.rule.floors)[:, None]
        tables[0] = np.hstack([tables[0], log_floors])
        lookups, terms = [], []
        for grouping, table in zip(step.groupings, tables, strict=True):
            if grouping.by is None:
                terms.append(self.query.numbers(table[0]))
            else:
                lookups.append(self._look_up(grouping, table))
                terms.append(lookups[-1].numbers)
        count = step.class_count
        numbers = [" + ".join(each[place] for each in terms) for place in range(count)] + terms[0][count:]
        if not lookups:
            return None, numbers
        overall = np.append(step.require_overall(), log_floors.max(0)) if self.unknown == "overall" else np.empty(0)
        return self._joined(lookups, numbers, self.query.numbers(overall))

    def _look_up(self, grouping: Grouping, table: Floats) -> Lookup:
        texts = [self.texts[name] for name in self.source.groups[str(grouping.by)]]
        return look_up_groups(self.query, grouping, texts, self.source.crossing, table)

    def _joined(self, lookups: list[Lookup], numbers: list[str], overall: list[str]) -> _Fitted:
        is_seen = " AND ".join(found.is_seen for found in lookups)
        if self.unknown == "overall":
            numbers = _either(is_seen, numbers, overall)
        is_seen, *numbers = self.query.stage("fitted", [is_seen, *numbers], [found.join for found in lookups])
        return is_seen, numbers


def _rescaled(rows: Rows, step: Rescaling, by_group: list[str]) -> Rows:
    query = rows.query
    if step.floor is None and not rows.are_logits and np.ndim(step.scale):
        raise InputError("the calibration was fitted on logits, and takes logits only")
    if step.floor is None:
        logits = rows.logits if step.bend is None else rows.normalised_logits()
    elif step.floor == 0:
        logits = logarithms(rows.probs)
    else:
        logits = [f"LN({_floored(query, each, step.floor, step.floor_slope, step.floor_power)})" for each in rows.probs]
    if step.bend is not None:
        logits = _bent(query, step.bend, query.stage("logit", logits))
    if by_group:
        scaled, biases = [f"{by_group[0]} * {each}" for each in logits], by_group[1:]
    else:
        scaled, biases = _weighted(query, step.scale, logits), query.numbers(step.bias)
    return Rows(query, [f"{each} + {bias}" for each, bias in zip(scaled, biases, strict=True)], True)


def _floored(query: Query, prob: str, floor: float, slope: float, power: float) -> str:
    number = query.dialect.number
    least = number(floor)
    if power != 1:
        tail = f"{least} + {number(slope)} * EXP({number(power)} * LN({prob}))"
        return f"CASE WHEN {prob} = 0 THEN {least} ELSE {query.dialect.greatest}({prob}, {tail}) END"
    if slope == 1:
        return f"{prob} + {least}"
    # The first choice keeps the product from underflowing.
    squeezed = f"WHEN {prob} < {number(floor / (1 - slope))} THEN {least} + {number(slope)} * {prob}"
    return f"CASE WHEN {prob} < {number(1e-315)} THEN {least} {squeezed} ELSE {prob} END"


def _weighted(query: Query, weights: Floats | float, values: Sequence[str]) -> list[str]:
    """The values times one number, a number for each, or a matrix."""
    if np.ndim(weights) < 2:
        factors = query.numbers(np.broadcast_to(weights, len(values)))
        return [f"{factor} * {each}" for factor, each in zip(factors, values, strict=True)]
    columns = query.stage("factor", values)
    return [" + ".join(_weighted(query, row, columns)) for row in np.asarray(weights)]


def _bent(query: Query, bend: Bend, log_probs: Sequence[str]) -> list[str]:
    terms = [_weighted(query, bend.slopes, log_probs), query.numbers(bend.offsets)]
    for term in bend.terms:
        exponents = _weighted(query, term.power, log_probs)
        terms.append(_weighted(query, term.weights, [f"(COALESCE({exponential(each)}, 0) - 1)" for each in exponents]))
    return [f"({' + '.join(each)})" for each in zip(*terms, strict=True)]


def _projected(rows: Rows, step: Projection, numbers: list[str]) -> Rows:
    multipliers, log_floor = numbers[: step.class_count], numbers[step.class_count :]
    if geometry_of(step) == "brier":
        return _moved(rows, multipliers)
    if log_floor and not rows.are_logits:
        log_probs = [f"CASE WHEN {each} = 0 THEN {log_floor[0]} ELSE LN({each}) END" for each in rows.probs]
    else:
        log_probs = rows.log_probs()
    return Rows(rows.query, [f"{each} + {own}" for each, own in zip(log_probs, multipliers, strict=True)], True)


def _moved(rows: Rows, multipliers: Sequence[str]) -> Rows:
    """Brier score with two classes. NULL arises where both are closed, as they are in an unseen group."""
    query, probs = rows.query, rows.probs
    closed = query.dialect.number(RULED_OUT)
    first, second = (f"COALESCE({each}, {closed})" for each in multipliers)
    shift = f"CASE WHEN {first} > {closed} OR {second} > {closed} THEN ({second} - {first}) / 4 END"
    (moved,) = query.stage("moved", [f"{probs[1]} / ({probs[0]} + {probs[1]}) + {shift}"])
    return Rows(query, query.stage("p", [f"1 - {clipped(moved)}", clipped(moved)]), False)
