"""A correction as one SELECT. Where Python would refuse a row, all its results are NULL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.checks import LOG_OF_ZERO, ROUNDING, sum_slack
from reshift.core.correct.correction import Correction
from reshift.core.correct.groups import Grouping, Unknown
from reshift.core.correct.projection import Projection
from reshift.core.correct.rescaling import Rescaling
from reshift.core.errors import InputError, look_up
from reshift.corrections.documents import geometry_of
from reshift.corrections.sql.dialects import DIALECTS
from reshift.corrections.sql.groups import Lookup, look_up_groups
from reshift.corrections.sql.query import HUGE, Query, number

# The stages hold up to 12 columns a class, and PostgreSQL allows 1,664.
MAX_CLASSES = 100
MAX_GROUP_NUMBERS = 200_000
# The score of a class that is ruled out. SQL has no portable infinity.
RULED_OUT = "-1e300"
# Only minus infinity is below it.
LEAST_NUMBER = "-1.7976931348623157e308"
# Below the first, EXP loses precision. Below the second it is 0.
LEAST_EXPONENT, ZERO_EXPONENT = -708, -745.13

# With groups, the column that says whether a row's were seen; and a step's numbers for the row.
_Fitted = tuple[str | None, list[str]]


@dataclass(frozen=True)
class Source:
    """Where the predictions are."""

    # The table's name, after those of its schema.
    table: Sequence[str]
    # For each class, its column. One of two classes may have None.
    columns: Sequence[str | None]
    # For each grouping, its column or its crossed columns, and the text that joins their values.
    groups: Mapping[str, Sequence[str]]
    crossing: str


def select(correction: Correction, dialect: str, source: Source) -> str:
    _check(correction)
    query = Query(look_up(DIALECTS, dialect, "SQL dialect"), source.table)
    writer = _Writer(query, source, correction.unknown)
    # The joins come first. Spark's planner studies every formula beneath a join, for minutes if classes are many.
    fitted = [
        writer.scales(step) if isinstance(step, Rescaling) else writer.multipliers(step) for step in correction.steps
    ]
    rows, unit = writer.read(correction.logits)
    for step, (is_seen, numbers) in zip(correction.steps, fitted, strict=True):
        new = (
            writer.rescale(step, rows, numbers) if isinstance(step, Rescaling) else writer.project(step, rows, numbers)
        )
        rows = writer.unless_kept(new, rows, is_seen)
    results = [f"{each} * {unit}" if unit else each for each in rows.probs]
    return query.finish({f"adjusted_{name}": each for name, each in zip(source.columns, results, strict=True) if name})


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


@dataclass
class _Rows:
    """The columns that hold the predictions so far: probabilities, or logits in which NULL is minus infinity."""

    query: Query
    values: list[str]
    are_logits: bool

    @property
    def logits(self) -> list[str]:
        return self.values if self.are_logits else _logarithms(self.values)

    def log_probs(self) -> list[str]:
        """Up to a constant. No multiplier revives a class whose probability Python would have rounded to 0."""
        if not self.are_logits:
            return self.logits
        return [f"CASE WHEN {gap} > {ZERO_EXPONENT} THEN {gap} END" for gap in _gaps(self.query, self.values)]

    @cached_property
    def probs(self) -> list[str]:
        return _softmax(self.query, self.values) if self.are_logits else self.values


def _logarithms(probs: Sequence[str]) -> list[str]:
    return [f"LN(NULLIF({each}, 0))" for each in probs]


def _floored_logarithm(prob: str, floor: float, slope: float, power: float, greatest: str) -> str:
    least = f"{floor:.16e}"
    if power != 1:
        tail = f"{least} + {slope:.16e} * EXP({number(power)} * LN({prob}))"
        return f"LN(CASE WHEN {prob} = 0 THEN {least} ELSE {greatest}({prob}, {tail}) END)"
    if slope == 1:
        return f"LN({prob} + {least})"
    # The first choice keeps the product from underflowing.
    squeezed = f"WHEN {prob} < {floor / (1 - slope):.16e} THEN {least} + {number(slope)} * {prob}"
    return f"LN(CASE WHEN {prob} < 1e-315 THEN {least} {squeezed} ELSE {prob} END)"


def _gaps(query: Query, logits: Sequence[str]) -> list[str]:
    """Each logit less its row's largest. They are NULL only if every class is ruled out."""
    scores = query.stage("score", [f"COALESCE({each}, {RULED_OUT})" for each in logits])
    (top,) = query.stage("top", [f"NULLIF({query.dialect.greatest}({', '.join(scores)}), {RULED_OUT})"])
    return [f"{each} - {top}" for each in scores]


def _softmax(query: Query, logits: Sequence[str]) -> list[str]:
    gaps = _gaps(query, logits)
    powers = query.stage("power", [f"CASE WHEN {gap} < {LEAST_EXPONENT} THEN 0 ELSE EXP({gap}) END" for gap in gaps])
    (total,) = query.stage("total", [" + ".join(powers)])
    return [f"({each} / {total})" for each in powers]


def _operand(value: float) -> str:
    return "NULL" if value == -np.inf else f"({number(value)})" if value < 0 else number(value)


def _within(value: str, low: float, high: float) -> str:
    """Never true of NULL, NaN or infinity."""
    return f"{value} BETWEEN {number(low)} AND {number(high)}"


def _clipped(value: str) -> str:
    """To 0 … 1. In some dialects GREATEST would turn NULL into a number."""
    return f"CASE WHEN {value} < 0 THEN 0 WHEN {value} > 1 THEN 1 ELSE {value} END"


class _Writer:
    def __init__(self, query: Query, source: Source, unknown: Unknown) -> None:
        self.query, self.source, self.unknown = query, source, unknown
        given = [query.dialect.read_number(query.column(name)) for name in source.columns if name]
        names = list(dict.fromkeys(name for columns in source.groups.values() for name in columns))
        # Adding nothing sheds a column's collation in SQLite, which could merge groups.
        inputs = query.start(given + [f"{query.dialect.cast(query.column(name), 'text')} || ''" for name in names])
        self.given, self.texts = inputs[: len(given)], dict(zip(names, inputs[len(given) :], strict=True))

    def read(self, are_logits: bool) -> tuple[_Rows, str | None]:
        """The checked rows, and a column that is 100 where they were percentages."""
        values, unit = (self._logits(), None) if are_logits else self._probs()
        if len(values) == 1:
            values = [f"(0 * {values[0]})" if are_logits else f"(1 - {values[0]})", values[0]]
            if self.source.columns[1] is None:
                values.reverse()
        return _Rows(self.query, values, are_logits), unit

    def _logits(self) -> list[str]:
        given, top = self.given, "0"
        if len(given) > 1:
            (top,) = self.query.stage("top", [f"{self.query.dialect.greatest}({', '.join(given)})"])
        checks = [f"({_within(each, -HUGE, HUGE)} OR {each} < {LEAST_NUMBER})" for each in given]
        (valid,) = self.query.stage("valid", [" AND ".join([*checks, f"{top} >= {LEAST_NUMBER}"])])
        finite = [
            f"CASE WHEN {each} < {LEAST_NUMBER} THEN {top} + {_operand(LOG_OF_ZERO)} "
            f"WHEN ABS({each}) < {number(1 / HUGE)} THEN 0 ELSE {each} END"
            for each in given
        ]
        return self.query.stage("logit", [f"CASE WHEN {valid} THEN {each} END" for each in finite])

    def _probs(self) -> tuple[list[str], str | None]:
        stage, given, slack = self.query.stage, self.given, sum_slack(len(self.given))
        if len(given) == 1:
            valid = _within(given[0], -ROUNDING, 1 + ROUNDING)
            return stage("p", [f"CASE WHEN {valid} THEN {_clipped(given[0])} END"]), None
        # The bounds also keep the sum from overflowing.
        terms = [
            f"CASE WHEN {_within(each, 0, 200)} THEN {each} WHEN {_within(each, -ROUNDING, 0)} THEN 0 END"
            for each in given
        ]
        (total,) = stage("total", [" + ".join(terms)])
        choices = [f"WHEN {_within(total, each * (1 - slack), each * (1 + slack))} THEN {each}" for each in (1, 100)]
        (unit,) = stage("unit", [f"CASE {' '.join(choices)} END"])
        formula = "CASE WHEN {1} = 1 AND {0} > 0 THEN {0} WHEN {0} > 1e-320 THEN {0} / {1} ELSE 0 * {1} END"
        return stage("p", [formula.format(each, unit) for each in given]), unit

    def scales(self, step: Rescaling) -> _Fitted:
        """Its numbers are a group's scale and biases."""
        if step.grouping is None:
            return None, []
        found = self._look_up(
            step.grouping, np.column_stack([np.asarray(step.group_scales), np.asarray(step.group_biases)])
        )
        return self._joined([found], found.numbers, list(map(_operand, [float(step.scale), *step.bias])))

    def rescale(self, step: Rescaling, rows: _Rows, by_group: list[str]) -> _Rows:
        if step.floor is None and not rows.are_logits and np.ndim(step.scale):
            raise InputError("the calibration was fitted on logits, and takes logits only")
        if step.floor:
            greatest = self.query.dialect.greatest
            logits = [
                _floored_logarithm(each, step.floor, step.floor_slope, step.floor_power, greatest)
                for each in rows.probs
            ]
        else:
            logits = rows.logits if step.floor is None else _logarithms(rows.probs)
        if np.ndim(step.scale) == 2:
            logits = self.query.stage("logit", logits)
            terms = [
                " + ".join(f"{_operand(weight)} * {each}" for weight, each in zip(row, logits, strict=True))
                for row in np.asarray(step.scale)
            ]
            return _Rows(
                self.query, [f"{each} + {_operand(b)}" for each, b in zip(terms, step.bias, strict=True)], True
            )
        scales, biases = list(map(_operand, np.broadcast_to(step.scale, len(logits)))), list(map(_operand, step.bias))
        if by_group:
            scales, biases = by_group[:1] * len(logits), by_group[1:]
        scores = [f"{scale} * {each} + {bias}" for scale, each, bias in zip(scales, logits, biases, strict=True)]
        return _Rows(self.query, scores, True)

    def multipliers(self, step: Projection) -> _Fitted:
        tables = list(zip(step.groupings, step.rule.tables, strict=True))
        lookups = [self._look_up(grouping, table) for grouping, table in tables if grouping.by is not None]
        terms = [list(map(_operand, table[0])) for grouping, table in tables if grouping.by is None]
        multipliers = [" + ".join(each) for each in zip(*terms, *(found.numbers for found in lookups), strict=True)]
        if not lookups:
            return None, multipliers
        overall = list(map(_operand, step.require_overall())) if self.unknown == "overall" else []
        return self._joined(lookups, multipliers, overall)

    def project(self, step: Projection, rows: _Rows, multipliers: list[str]) -> _Rows:
        if geometry_of(step) == "log":
            scores = [f"{each} + {own}" for each, own in zip(rows.log_probs(), multipliers, strict=True)]
            return _Rows(self.query, scores, True)
        return self._moved(rows.probs, multipliers)

    def _moved(self, probs: Sequence[str], multipliers: Sequence[str]) -> _Rows:
        """Brier score with two classes. NULL arises where both are closed, as they are in an unseen group."""
        first, second = (f"COALESCE({each}, {RULED_OUT})" for each in multipliers)
        shift = f"CASE WHEN {first} > {RULED_OUT} OR {second} > {RULED_OUT} THEN ({second} - {first}) / 4 END"
        (moved,) = self.query.stage("moved", [f"{probs[1]} / ({probs[0]} + {probs[1]}) + {shift}"])
        return _Rows(self.query, self.query.stage("p", [f"1 - {_clipped(moved)}", _clipped(moved)]), False)

    def _look_up(self, grouping: Grouping, table: Floats) -> Lookup:
        texts = [self.texts[name] for name in self.source.groups[str(grouping.by)]]
        return look_up_groups(self.query, grouping, texts, self.source.crossing, table)

    def _joined(self, lookups: list[Lookup], numbers: list[str], overall: list[str]) -> tuple[str, list[str]]:
        """Columns for whether all of a row's groups were seen, and for its numbers."""
        is_seen = " AND ".join(found.is_seen for found in lookups)
        if self.unknown == "overall":
            numbers = [f"CASE WHEN {is_seen} THEN {a} ELSE {b} END" for a, b in zip(numbers, overall, strict=True)]
        is_seen, *numbers = self.query.stage("fitted", [is_seen, *numbers], [found.join for found in lookups])
        return is_seen, numbers

    def unless_kept(self, new: _Rows, old: _Rows, is_seen: str | None) -> _Rows:
        if is_seen is None or self.unknown != "keep":
            return new
        choices = [f"CASE WHEN {is_seen} THEN {a} ELSE {b} END" for a, b in zip(new.probs, old.probs, strict=True)]
        return _Rows(self.query, self.query.stage("p", choices), False)
