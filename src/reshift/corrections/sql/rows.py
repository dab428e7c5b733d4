"""A query's predictions: checked as Python checks them, and turned from probabilities to logits and back."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from reshift.core.checks import LOG_OF_ZERO, ROUNDING, sum_slack
from reshift.corrections.sql.query import HUGE, Query, either

# The score of a class that is ruled out. SQL has no portable infinity.
RULED_OUT = -1e300
# Below the first, EXP loses precision. Below the second it is 0.
LEAST_EXPONENT, ZERO_EXPONENT = -708, -745.13


@dataclass
class Rows:
    """The columns that hold the predictions so far: probabilities, or logits in which NULL is minus infinity."""

    query: Query
    values: list[str]
    are_logits: bool

    @property
    def logits(self) -> list[str]:
        return self.values if self.are_logits else logarithms(self.values)

    @cached_property
    def probs(self) -> list[str]:
        if not self.are_logits:
            return self.values
        powers = self.query.stage("power", map(exponential, self._gaps))
        (total,) = self.query.stage("total", [" + ".join(powers)])
        return [f"({each} / {total})" for each in powers]

    def log_probs(self) -> list[str]:
        """Up to a constant. No multiplier revives a class whose probability Python would have rounded to 0."""
        if not self.are_logits:
            return self.logits
        return [f"CASE WHEN {gap} > {ZERO_EXPONENT} THEN {gap} END" for gap in self._gaps]

    def normalised_logits(self) -> list[str]:
        (log_total,) = self.query.stage("total", [f"LN({' + '.join(map(exponential, self._gaps))})"])
        least = self.query.dialect.number(RULED_OUT / 2)
        return [f"CASE WHEN {gap} > {least} THEN {gap} - {log_total} END" for gap in self._gaps]

    @cached_property
    def _gaps(self) -> list[str]:
        """Each logit less its row's largest. They are NULL only if every class is ruled out."""
        ruled_out = self.query.dialect.number(RULED_OUT)
        scores = self.query.stage("score", [f"COALESCE({each}, {ruled_out})" for each in self.logits])
        (top,) = self.query.stage("top", [f"NULLIF({self.query.dialect.greatest}({', '.join(scores)}), {ruled_out})"])
        return [f"{each} - {top}" for each in scores]


def logarithms(probs: Sequence[str]) -> list[str]:
    return [f"LN(NULLIF({each}, 0))" for each in probs]


def exponential(exponent: str) -> str:
    return f"CASE WHEN {exponent} < {LEAST_EXPONENT} THEN 0 ELSE EXP({exponent}) END"


def clipped(value: str) -> str:
    """To 0 … 1. In some dialects GREATEST would turn NULL into a number."""
    return f"CASE WHEN {value} < 0 THEN 0 WHEN {value} > 1 THEN 1 ELSE {value} END"


def _within(query: Query, value: str, low: float, high: float) -> str:
    """Never true of NULL, NaN or infinity."""
    return f"{value} BETWEEN {query.dialect.number(low)} AND {query.dialect.number(high)}"


def read_rows(query: Query, *, are_logits: bool, may_be_logs: bool, is_first: bool) -> tuple[Rows, str | None]:
    """The checked rows, and a column that is 100 where they were percentages.

    A lone column `may_be_logs` by its name, which its numbers settle. It holds the second class, unless it `is_first`.
    """
    unit = None
    if are_logits:
        values = _read_logits(query)
    elif len(query.given) > 1:
        values, unit = _read_probs(query)
    else:
        values = _read_lone_prob(query, may_be_logs)
    return Rows(query, values[::-1] if is_first else values, are_logits), unit


def _read_logits(query: Query) -> list[str]:
    """Log-odds are the logit beside a 0."""
    number = query.dialect.number
    given = query.given if len(query.given) > 1 else [number(0), *query.given]
    (top,) = query.stage("top", [f"{query.dialect.greatest}({', '.join(given)})"])
    # Only minus infinity is below it.
    least = number(-sys.float_info.max)
    checks = [f"({_within(query, each, -HUGE, HUGE)} OR {each} < {least})" for each in given]
    (valid,) = query.stage("valid", [" AND ".join([*checks, f"{top} >= {least}"])])
    finite = [
        f"CASE WHEN {each} < {least} THEN {top} + {number(LOG_OF_ZERO)} "
        f"WHEN ABS({each}) < {number(1 / HUGE)} THEN 0 ELSE {each} END"
        for each in given
    ]
    return query.stage("logit", [f"CASE WHEN {valid} THEN {each} END" for each in finite])


def _read_lone_prob(query: Query, may_be_logs: bool) -> list[str]:
    (given,) = query.given
    (own,) = query.stage("p", [f"CASE WHEN {_within(query, given, -ROUNDING, 1 + ROUNDING)} THEN {clipped(given)} END"])
    if not may_be_logs:
        return [f"(1 - {own})", own]
    is_never_above = f"(SELECT COUNT(*) FROM {query.first} WHERE {_within(query, given, ROUNDING, HUGE)}) = 0"
    power = f"CASE WHEN {given} <= {query.dialect.number(ROUNDING)} THEN {clipped(exponential(given))} END"
    # Near 0, the subtraction would lose every digit.
    other = f"CASE WHEN {_within(query, given, -1e-8, 0)} THEN -{given} ELSE 1 - {power} END"
    return query.stage("p", either(is_never_above, [other, power], [f"(1 - {own})", own]))


def _read_probs(query: Query) -> tuple[list[str], str]:
    """The fractions, and the column that holds each row's unit: 1 or 100."""
    given = query.given
    # The bounds also keep the sum from overflowing.
    terms = [
        f"CASE WHEN {_within(query, each, 0, 200)} THEN {each} WHEN {_within(query, each, -ROUNDING, 0)} THEN 0 END"
        for each in given
    ]
    (total,) = query.stage("total", [" + ".join(terms)])
    slack = sum_slack(len(given))
    choices = [f"WHEN {_within(query, total, each * (1 - slack), each * (1 + slack))} THEN {each}" for each in (1, 100)]
    (unit,) = query.stage("unit", [f"CASE {' '.join(choices)} END"])
    # A smaller percentage would underflow as a fraction.
    least = query.dialect.number(1e-320)
    fractions = [
        f"CASE WHEN {unit} = 1 AND {each} > 0 THEN {each} WHEN {each} > {least} THEN {each} / {unit} "
        f"ELSE 0 * {unit} END"
        for each in given
    ]
    return query.stage("p", fractions), unit
