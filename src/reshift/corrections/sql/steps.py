"""A correction as one SELECT. Where Python would refuse a row, all its results are NULL."""

from collections.abc import Mapping, Sequence

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.correct.bend import Bend
from reshift.core.correct.correction import Correction
from reshift.core.correct.groups import Grouping
from reshift.core.correct.projection import Projection
from reshift.core.correct.rescaling import Floor, Rescaling
from reshift.core.errors import InputError, look_up
from reshift.corrections.documents import geometry_of
from reshift.corrections.sql.dialects import DIALECTS
from reshift.corrections.sql.groups import numbers_by_row
from reshift.corrections.sql.query import Query, either
from reshift.corrections.sql.rows import RULED_OUT, Rows, clipped, exponential, logarithms, read_rows

# The stages hold up to 14 columns a class, and PostgreSQL allows 1,664.
MAX_CLASSES = 100
MAX_GROUP_NUMBERS = 200_000


def select(
    correction: Correction,
    dialect: str,
    table: Sequence[str],
    columns: Sequence[str | None],
    groups: Mapping[str, list[str]],
    *,
    may_be_logs: bool,
) -> str:
    """`table` is a path of names. `columns` has one for each class, but one of two classes may have None."""
    _check(correction)
    texts = list(dict.fromkeys(name for names in groups.values() for name in names))
    query = Query(look_up(DIALECTS, dialect, "SQL dialect"), table, list(filter(None, columns)), texts)
    # The joins come first. Spark's planner studies every formula beneath a join, for minutes if classes are many.
    with_overall = correction.unknown == "overall"
    fitted = [numbers_by_row(query, *_tables(step, with_overall), groups) for step in correction.steps]
    rows, unit = read_rows(query, are_logits=correction.logits, may_be_logs=may_be_logs, is_first=columns[1] is None)
    for step, (is_seen, numbers) in zip(correction.steps, fitted, strict=True):
        new = _rescaled(rows, step, numbers) if isinstance(step, Rescaling) else _projected(rows, step, numbers)
        if is_seen is not None and correction.unknown == "keep":
            new = Rows(query, query.stage("p", either(is_seen, new.probs, rows.probs)), False)
        rows = new
    results = [each for name, each in zip(columns, rows.probs, strict=True) if name]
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


def _tables(step: Rescaling | Projection, with_overall: bool) -> tuple[list[tuple[Grouping, Floats]], Floats | None]:
    """A row of numbers for each group of each grouping, and the row for unseen groups.

    They are a scale and biases; or multipliers, and then the logarithm of a floor, if there are floors.
    """
    if isinstance(step, Rescaling):
        if step.grouping is None:
            return [], None
        table = np.column_stack([np.asarray(step.group_scales), np.asarray(step.group_biases)])
        return [(step.grouping, table)], np.append(step.scale, step.bias) if with_overall else None
    first, *others = step.rule.tables
    with np.errstate(divide="ignore"):
        log_floors = first[:, :0] if step.rule.floors is None else np.log(step.rule.floors)[:, None]
    tables = list(zip(step.groupings, [np.hstack([first, log_floors]), *others], strict=True))
    needs_overall = with_overall and any(grouping.by is not None for grouping in step.groupings)
    return tables, np.append(step.require_overall(), log_floors.max(0)) if needs_overall else None


def _rescaled(rows: Rows, step: Rescaling, by_group: list[str]) -> Rows:
    query = rows.query
    if step.floor.least is None and not rows.are_logits and np.ndim(step.scale):
        raise InputError("the calibration was fitted on logits, and takes logits only")
    if step.floor.least is None:
        logits = rows.logits if step.bend is None else rows.normalised_logits()
    elif step.floor.least == 0:
        logits = logarithms(rows.probs)
    else:
        logits = [f"LN({_floored(query, each, step.floor)})" for each in rows.probs]
    if step.bend is not None:
        logits = _bent(query, step.bend, query.stage("logit", logits))
    if by_group:
        scaled, biases = [f"{by_group[0]} * {each}" for each in logits], by_group[1:]
    else:
        scaled, biases = _weighted(query, step.scale, logits), query.numbers(step.bias)
    return Rows(query, [f"{each} + {bias}" for each, bias in zip(scaled, biases, strict=True)], True)


def _floored(query: Query, prob: str, floor: Floor) -> str:
    number = query.dialect.number
    least, slope, power = number(floor.least or 0), number(floor.slope), number(floor.power)
    # Up to `tiny`, the product would underflow or the logarithm fail.
    tail, tiny = (prob, 1e-315) if floor.power == 1 else (f"EXP({power} * LN({prob}))", 0)
    raised = f"{query.dialect.greatest}({prob}, {least} + {slope} * {tail})"
    return f"CASE WHEN {prob} <= {number(tiny)} THEN {least} ELSE {raised} END"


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
