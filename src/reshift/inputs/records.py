"""Predictions that are nested in each row, as a table of numbers and back. They are found by their structure.

A row's scores are a vector, a mapping from label to score, a list of labels beside a list of scores, or a list of
entries with a label and a score each. Any of these may stand under keys.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from math import isnan
from numbers import Real
from typing import Any

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.checks import check_size, number_of, sum_slack
from reshift.core.errors import InputError, RowError
from reshift.core.names import listed

LIST = list | tuple | np.ndarray
NESTED = LIST | Mapping
# These keys say what they hold, where the structure leaves a choice.
LABEL_KEYS, SCORE_KEYS = ("label", "labels"), ("score", "scores")
SAMPLE_ROWS = 20
# One row's, by label. A row with no prediction has none.
Scores = dict[Any, float]
EVERY_CLASS = "the records need a score for every class (in Hugging Face, top_k=None)"


@dataclass(frozen=True)
class Form:
    """Where each row holds its scores, and what the first rows show of their labels."""

    # The keys that lead to them.
    path: tuple[Any, ...]
    # Where labels stand beside the scores, the key of each.
    keys: tuple[Any, ...] = ()
    # The scores have no labels, so their places are the classes.
    is_vector: bool = False
    # The label of each column of the numbers.
    labels: tuple[Any, ...] = ()
    # The rows are sorted by score, as their readers then expect, and not just in one order of the classes.
    ranked: bool = False

    def __str__(self) -> str:
        return ".".join(map(str, (*self.path, *self.keys[1:]))) + (f" by {self.keys[0]}" if self.keys else "")

    def scores(self, rows: Sequence[Any], what: str) -> list[Scores]:
        scores: list[Scores] = []
        try:
            scores.extend(map(self._scores_of, rows))
        except ValueError as error:
            raise RowError(what, str(error), len(scores)) from None
        except (TypeError, LookupError, AttributeError):
            raise RowError(what, "the scores are not laid out as in the first rows", len(scores)) from None
        return scores

    def settled_by(self, scores: list[Scores], what: str, known: Sequence[Any] = ()) -> "Form":
        """With sorted labels, as no row's order says anything of the classes. All the rows may lack a `known` one."""
        if max(map(len, scores)) < 2:
            raise InputError(f"{what}: {EVERY_CLASS}")
        labels = sorted(set().union(*scores), key=lambda label: (isinstance(label, str), label))
        own = {str(label): label for label in labels}
        if not self.is_vector and own.keys() < set(map(str, known)):
            labels = [own.get(str(name), name) for name in known]
        fall = bool(self.keys) and all(sorted(each.values(), reverse=True) == list(each.values()) for each in scores)
        ranked = fall and (self.keys[0] in LABEL_KEYS or len({tuple(each) for each in scores if each}) > 1)
        return replace(self, labels=tuple(labels), ranked=ranked)

    def numbers(self, scores: list[Scores], what: str, *, logs: bool) -> Floats:
        """A column for each label. One that a record lacks has a probability of 0, and an empty record is missing."""
        check_size(len(scores), len(self.labels), what)
        numbers = np.full((len(scores), len(self.labels)), np.nan)
        absent, known = -np.inf if logs else 0.0, set(self.labels)
        for row, own in enumerate(scores):
            if self.is_vector and len(own) not in (0, len(known)):
                raise RowError(what, f"the vector has {len(own)} numbers, not {len(known)}", row)
            if new := own.keys() - known:
                raise RowError(what, f"the label {listed(list(new))} is not among those of the first rows", row)
            if own:
                numbers[row] = [own.get(label, absent) for label in self.labels]
        return numbers

    def rewritten(self, rows: Sequence[Any], numbers: Floats) -> list[Any]:
        """Copies of the rows with these numbers for their scores. A row whose numbers are missing stays."""
        return [
            row if isnan(new[0]) else self._with_scores(row, self.path, dict(zip(self.labels, new, strict=True)))
            for row, new in zip(rows, numbers.tolist(), strict=True)
        ]

    def _scores_of(self, part: Any) -> Scores:
        for key in self.path:
            part = part.get(key) if isinstance(part, Mapping) else None
        if not isinstance(part, NESTED):
            if isinstance(part, str | Real) and not isnan(number_of(part)):
                raise TypeError
            return {}
        labels, scores = self._labels_and_scores(part)
        if not len(set(labels)) == len(labels) == len(scores) or None in labels:
            raise ValueError(f"each of the labels {listed(list(labels))} must appear once, with one number")
        return dict(zip(labels, map(number_of, scores), strict=True))

    def _labels_and_scores(self, part: Any) -> list[Any]:
        if self.is_vector:
            return [range(len(part)), part]
        if not self.keys:
            labels = [label for label, score in part.items() if score is not None]
            return [labels, [part[label] for label in labels]]
        if not isinstance(part, Mapping):
            return [[entry[key] for entry in part] for key in self.keys]
        labels, scores = (list(part[key]) if isinstance(part.get(key), LIST) else [] for key in self.keys)
        if labels == [1, 0] and self.keys[0] not in LABEL_KEYS:
            raise ValueError(
                f"{self.keys[0]!r} may list the classes of {self.keys[1]!r}, or mark the true one; "
                f"rename it 'labels', or pass {self.keys[1]!r} alone (--column)"
            )
        return [labels if scores else [], scores]

    def _with_scores(self, part: Any, path: tuple[Any, ...], new: Scores) -> Any:
        """For the labels that it has, and for any other that now has some probability."""
        if path:
            return {**part, path[0]: self._with_scores(part[path[0]], path[1:], new)}
        if self.is_vector:
            return np.array(list(new.values())) if isinstance(part, np.ndarray) else list(new.values())
        old = self._labels_and_scores(part)[0]
        labels = list(dict.fromkeys([*old, *(label for label, score in new.items() if score > 0)]))
        if not self.keys:
            return {**part, **{label: new[label] for label in labels}}
        # A third list, such as the labels' ids, would fall out of line.
        lists = [each for each in part.values() if isinstance(each, LIST)] if isinstance(part, Mapping) else []
        if self.ranked and sum(len(each) == len(old) for each in lists) <= 2:
            labels.sort(key=lambda label: -new[label])
        if isinstance(part, Mapping):
            return {**part, self.keys[0]: labels, self.keys[1]: [new[label] for label in labels]}
        if not isinstance(part[0], Mapping):
            return [type(part[0])((label, new[label])) for label in labels]
        entries = dict(zip(old, part, strict=True))
        return [{**entries.get(label, {self.keys[0]: label}), self.keys[1]: new[label]} for label in labels]


def form_of(rows: Sequence[Any], what: str, *, logs: bool) -> Form | None:
    """Of all that the first rows nest, what is most like predictions."""
    found = ((record, forms) for record in rows if (forms := list(_forms(record))))
    samples: dict[Form, list[Scores]] = {}
    for record, forms in islice(found, SAMPLE_ROWS):
        for form in forms:
            sample = samples.setdefault(form, [])
            # A fault is reported once the form is chosen.
            with suppress(RowError):
                sample += form.scores([record], what)
        # A row that lacks its scores may still hold numbers, such as its classes, but those are whole.
        if len(samples) == 1 and any(_has_fraction(each.values()) for each in sample):
            break
    merits = {form: _merit(form, sample, logs) for form, sample in samples.items()}
    best = [form for form, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1:
        names = listed(list(map(str, best)))
        raise InputError(f"{what}: {names} could each be the predictions; keep one, or name its --column")
    return best[0] if best else None


def _forms(part: Any, path: tuple[Any, ...] = ()) -> Iterator[Form]:
    if isinstance(part, Mapping):
        if len(part) > 1 and _are_numbers(part.values()):
            yield Form(path)
        yield from _pairs({key: each for key, each in part.items() if isinstance(each, LIST)}, path)
        for key, inner in part.items():
            yield from _forms(inner, (*path, key))
    elif isinstance(part, LIST) and len(part):
        if all(isinstance(entry, Mapping) for entry in part):
            yield from _pairs({key: [entry.get(key) for entry in part] for key in part[0]}, path)
        elif all(map(is_pair, part)):
            yield Form(path, (0, 1))
        elif len(part) > 1 and _are_numbers(part):
            yield Form(path, is_vector=True)


def is_pair(entry: Any) -> bool:
    """A label and its score, which is also how Arrow gives a map. A list of two numbers is a vector."""
    if not isinstance(entry, tuple | list) or len(entry) != 2:
        return False
    return isinstance(entry[0], str | int) and (isinstance(entry, tuple) or not _are_numbers(entry))


def _pairs(lists: Mapping[Any, Any], path: tuple[Any, ...]) -> Iterator[Form]:
    """Each list of labels with each list of numbers that is as long."""
    numeric = [key for key, each in lists.items() if key not in LABEL_KEYS and _are_numbers(each)]
    for key, labels in lists.items():
        if key in LABEL_KEYS or (not (key in numeric and _has_fraction(labels)) and _are_labels(labels)):
            for other in numeric:
                if other != key and (len(lists[other]) == len(labels) or (key in LABEL_KEYS and other in SCORE_KEYS)):
                    yield Form(path, (key, other))


def _merit(form: Form, sample: list[Scores], logs: bool) -> tuple[bool, ...]:
    """The reasons to take this form, the strongest first."""
    label_key, score_key = form.keys or (None, None)

    def sum_to(whole: int) -> bool:
        fitting = sum(abs(sum(each.values()) / whole - 1) <= sum_slack(len(each)) for each in sample)
        return not logs and 2 * fitting >= len(sample) > 0

    return (
        label_key in LABEL_KEYS and score_key in SCORE_KEYS,
        any(_has_fraction(each.values()) for each in sample) or sum_to(100),
        sum_to(1),
        sum_to(100),
        label_key in LABEL_KEYS,
        bool(form.keys),
        bool(form.keys) and not all(_are_numbers(list(each)) for each in sample),
    )


def _are_labels(cells: Any) -> bool:
    return all(isinstance(each, str | Real) for each in cells) and len(set(cells)) == len(cells)


def _are_numbers(cells: Any) -> bool:
    try:
        return not all(map(isnan, list(map(number_of, cells))))
    except (ValueError, TypeError):
        return False


def _has_fraction(cells: Any) -> bool:
    return any(number_of(each) % 1 > 0 for each in cells)
