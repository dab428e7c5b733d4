"""An adjuster as the studies see it, whether it is the library's or a user's own function."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from reshift.core.adjust.adjusters import METHODS
from reshift.core.arrays import Floats, Integers
from reshift.core.checks import as_numbers, check_probs
from reshift.core.errors import ConvergenceError, InputError, look_up
from reshift.pipeline.methods.batches import Batch, adjust_batches
from reshift.pipeline.methods.entries import Entry
from reshift.pipeline.methods.plugins import Plugin, describe_failure

RESULT = "its result"
# Users' files may be rounded, but a function's rows are not.
SUM_SLACK = 1e-5


class HeldOut(NamedTuple):
    """Labelled rows from before the shift, which the model was not trained on."""

    # n×k
    valid_probs: Floats
    valid_labels: Integers


class Adjusted(NamedTuple):
    # b×k×n, and NaN for a prior at which the adjuster failed.
    columns: Floats
    # For each prior, why it failed, or "".
    failures: list[str]


@dataclass(frozen=True)
class BuiltIn:
    method: str
    # In place of any other.
    tolerance: float | None = None
    needs_held_out = False

    @property
    def key(self) -> str:
        return Entry(self.method, {} if self.tolerance is None else {"tolerance": self.tolerance}).key

    def adjust(self, batches: Sequence[Batch], held_out: HeldOut | None = None) -> list[Adjusted]:
        adjusted = adjust_batches(self.method, batches, self.tolerance)
        return [Adjusted(columns, [""] * len(columns)) for columns in adjusted]


@dataclass(frozen=True)
class OwnFunction:
    key: str
    function: Callable[..., Any]
    needs_held_out: bool

    def adjust(self, batches: Sequence[Batch], held_out: HeldOut | None = None) -> list[Adjusted]:
        parameters = inspect.signature(self.function).parameters
        asked = {name: array for name, array in (held_out._asdict() if held_out else {}).items() if name in parameters}
        return [self._adjust_batch(batch, asked) for batch in batches]

    def _adjust_batch(self, batch: Batch, asked: dict[str, Any]) -> Adjusted:
        columns, failures = np.full((len(batch.priors), *batch.columns.shape), np.nan), [""] * len(batch.priors)
        probs = np.ascontiguousarray(batch.columns.T)
        for place, prior in enumerate(batch.priors):
            # Copies, so that a function that works in place cannot spoil the next point.
            labelled = {name: array.copy() for name, array in asked.items()}
            try:
                returned = self.function(probs.copy(), prior.copy(), batch.source_prior.copy(), **labelled)
                if np.shape(returned) != probs.shape:
                    raise InputError(f"its result has the shape {np.shape(returned)}, not {probs.shape}")
                columns[place] = as_numbers(returned, RESULT).T
            except (InputError, ConvergenceError) as error:
                failures[place] = str(error)
            except (Exception, SystemExit) as error:
                failures[place] = describe_failure(error)
        return _checked(columns, failures)


Entrant = BuiltIn | OwnFunction


def _checked(columns: Floats, failures: list[str]) -> Adjusted:
    """All the results at once, since checking each by itself takes longer than a short function does."""
    with np.errstate(all="ignore"):
        sums = columns.sum(1, keepdims=True)
    sound = (columns.min((1, 2)) >= 0) & (np.abs(sums - 1).max((1, 2)) <= SUM_SLACK)
    for place in np.flatnonzero(~sound):
        failures[place] = failures[place] or _fault(columns[place].T)
        # What is left below 0 is rounding.
        columns[place] = np.nan if failures[place] else np.maximum(columns[place], 0)
    columns /= sums
    return Adjusted(columns, failures)


def _fault(result: Floats) -> str:
    try:
        sums = check_probs(result, RESULT).sum(1)
    except InputError as error:
        return str(error)
    worst = sums[np.abs(sums - 1).argmax()]
    return f"a row of its result sums to {worst:.6g}, not 1" if abs(worst - 1) > SUM_SLACK else ""


def entrant(given: str | Entry) -> Entrant:
    """Text is a key of the library's table, or such as `my.py:shrink`."""
    entry = Entry(given) if isinstance(given, str) else given
    plugin = Plugin.named_by(entry.use)
    if plugin is None:
        look_up(METHODS, entry.use, "adjuster")
        return BuiltIn(entry.use, **entry.settings)
    function = plugin.load()
    signature = inspect.signature(function)
    asked = [name for name in HeldOut._fields if name in signature.parameters]
    try:
        signature.bind("probs", "prior", "source_prior", **dict.fromkeys(asked), **entry.settings)
    except TypeError as error:
        raise InputError(
            f"{plugin.file}: {plugin.name} must take (probs, prior, source_prior) and the settings under `with`, "
            f"and may also take valid_probs and valid_labels ({error})"
        ) from None
    return OwnFunction(entry.key, partial(function, **entry.settings), bool(asked))


def label_of(key: str) -> str:
    """For display. Keys joined by + are adjusters run one after the other. Settings follow in brackets."""
    steps, bracket, settings = key.partition("(")
    labels = (METHODS[step].label if step in METHODS else step for step in steps.split("+"))
    return ", then ".join(labels) + bracket + settings
