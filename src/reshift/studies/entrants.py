"""An adjuster as the studies see it, whether it is the library's or a user's own function."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from reshift.core.adjust.adjusters import METHODS, Batch
from reshift.core.arrays import Floats, Integers
from reshift.core.checks import check_probs
from reshift.core.errors import ConvergenceError, InputError, look_up
from reshift.storage.plugins import Plugin, describe_failure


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


class Entrant(Protocol):
    @property
    def key(self) -> str: ...

    @property
    def needs_held_out(self) -> bool: ...

    def adjust(self, batches: Sequence[Batch], held_out: HeldOut | None = None) -> list[Adjusted]: ...


@dataclass(frozen=True)
class BuiltIn:
    key: str
    needs_held_out = False

    def adjust(self, batches: Sequence[Batch], held_out: HeldOut | None = None) -> list[Adjusted]:
        return [Adjusted(columns, [""] * len(columns)) for columns in METHODS[self.key].adjust_batches(batches)]


@dataclass(frozen=True)
class OwnFunction:
    key: str
    function: Callable[..., Any]
    needs_held_out: bool

    @staticmethod
    def of(plugin: Plugin) -> "OwnFunction":
        function = plugin.load()
        signature = inspect.signature(function)
        asked = [name for name in HeldOut._fields if name in signature.parameters]
        try:
            signature.bind("probs", "prior", "source_prior", **dict.fromkeys(asked))
        except TypeError as error:
            raise InputError(
                f"{plugin.file}: {plugin.name} must take (probs, prior, source_prior), and may "
                f"also take valid_probs and valid_labels ({error})"
            ) from None
        return OwnFunction(plugin.name, function, bool(asked))

    def adjust(self, batches: Sequence[Batch], held_out: HeldOut | None = None) -> list[Adjusted]:
        parameters = inspect.signature(self.function).parameters
        asked = {name: array for name, array in (held_out._asdict() if held_out else {}).items() if name in parameters}
        return [self._adjust_batch(batch, asked) for batch in batches]

    def _adjust_batch(self, batch: Batch, asked: dict[str, Any]) -> Adjusted:
        adjusted = Adjusted(np.full((len(batch.priors), *batch.columns.shape), np.nan), [""] * len(batch.priors))
        for place, prior in enumerate(batch.priors):
            # Copies, so that a function that works in place cannot spoil the next point.
            arguments = batch.columns.T.copy(), prior.copy(), batch.source_prior.copy()
            try:
                returned = self.function(*arguments, **{name: array.copy() for name, array in asked.items()})
                adjusted.columns[place] = _checked(returned, batch.columns.T.shape).T
            except (InputError, ConvergenceError) as error:
                adjusted.failures[place] = str(error)
            except (Exception, SystemExit) as error:
                adjusted.failures[place] = describe_failure(error)
        return adjusted


def _checked(returned: Any, shape: tuple[int, ...]) -> Floats:
    if np.shape(returned) != shape:
        raise InputError(f"its result has the shape {np.shape(returned)}, not {shape}")
    probs = check_probs(returned, "its result").astype(float)
    sums = probs.sum(1, keepdims=True)
    # Users' files may be rounded, but a function's rows are not.
    if np.abs(sums - 1).max() > 1e-5:
        raise InputError(f"a row of its result sums to {sums.flat[np.abs(sums - 1).argmax()]:.6g}, not 1")
    return probs / sums


def entrant(entry: str) -> Entrant:
    """From a key of the library's table, or from `my.py:shrink`."""
    plugin = Plugin.named_by(entry)
    if plugin is not None:
        return OwnFunction.of(plugin)
    look_up(METHODS, entry, "adjuster")
    return BuiltIn(entry)


def label_of(key: str) -> str:
    """For display. Keys joined by + are adjusters run one after the other."""
    return ", then ".join(METHODS[step].label if step in METHODS else step for step in key.split("+"))
