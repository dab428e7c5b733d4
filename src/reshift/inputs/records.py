"""Records of labels and scores, as zero-shot and text pipelines give them, as a table of numbers and back.

A record is {"labels": [...], "scores": [...]}, or a list of {"label": ..., "score": ...}. Each has its own order.
"""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.checks import check_size
from reshift.core.errors import InputError, RowError
from reshift.core.names import listed

LABELS, SCORES, LABEL = "labels", "scores", "label"
SCORE_KEYS = ("score", "prob", "probability", "confidence")


def are_records(data: Any) -> bool:
    first = next((row for row in data if row is not None), None) if isinstance(data, list | tuple) else None
    return isinstance(first[0] if isinstance(first, list | tuple) and first else first, Mapping)


def labels_in(records: Sequence[Any], what: str) -> list[Any]:
    """Sorted, since no record's order says anything of the classes."""
    scores = [_scores_of(record, what, row) for row, record in enumerate(records)]
    if max(map(len, scores), default=0) < 2:
        raise InputError(f"{what}: the records need a score for every class (top_k=None)")
    labels = {label for own in scores for label in own}
    return sorted(labels, key=lambda label: (isinstance(label, str), label))


def numbers_of(records: Sequence[Any], labels: Sequence[Any], what: str, *, logs: bool) -> Floats:
    """A column for each label. One that a record lacks has a probability of 0, and an empty record is missing."""
    check_size(len(records), len(labels), what)
    numbers = np.full((len(records), len(labels)), np.nan)
    absent, known = -np.inf if logs else 0.0, set(labels)
    for row, record in enumerate(records):
        scores = _scores_of(record, what, row)
        if new := scores.keys() - known:
            raise RowError(what, f"the label {listed(list(new))} is not among those of the first rows", row)
        if scores:
            numbers[row] = [scores.get(label, absent) for label in labels]
    return numbers


def rewritten(records: Sequence[Any], labels: Sequence[Any], numbers: Floats) -> list[Any]:
    """Copies with new scores. A record that was sorted by score is sorted again, as its readers expect."""
    return [
        record if np.isnan(row[0]) else _rewritten(record, dict(zip(labels, row, strict=True)))
        for record, row in zip(records, numbers.tolist(), strict=True)
    ]


def _rewritten(record: Any, new: dict[Any, float]) -> Any:
    old = _scores_of(record, "", 0)
    labels = [*old, *(label for label, score in new.items() if label not in old and score > 0)]
    if list(old.values()) == sorted(old.values(), reverse=True):
        labels.sort(key=lambda label: -new[label])
    if isinstance(record, Mapping):
        return {**record, LABELS: labels, SCORES: [new[label] for label in labels]}
    entries, key = dict(zip(old, record, strict=True)), _score_key(record[0])
    return [{**entries.get(label, {LABEL: label}), key: new[label]} for label in labels]


def _is_number(score: Any) -> bool:
    return isinstance(score, Real) and not math.isnan(score)


def _score_key(entry: Any) -> str | None:
    is_entry = isinstance(entry, Mapping) and LABEL in entry
    return next((key for key in SCORE_KEYS if key in entry), None) if is_entry else None


def _scores_of(record: Any, what: str, row: int) -> dict[Any, float]:
    labels: Any
    scores: Any
    if isinstance(record, Mapping) and LABELS in record and SCORES in record:
        labels, scores = ([] if record[key] is None else record[key] for key in (LABELS, SCORES))
    elif record is None or (isinstance(record, list | tuple) and all(map(_score_key, record))):
        labels, scores = [each[LABEL] for each in record or ()], [each[_score_key(each)] for each in record or ()]
    else:
        problem = "a record needs 'labels' and 'scores', or a 'label' and a 'score' for every class (top_k=None)"
        raise RowError(what, problem, row)
    are_lists = all(isinstance(each, list | tuple | np.ndarray) for each in (labels, scores))
    if not (are_lists and all(isinstance(label, str | Real) for label in labels)):
        raise RowError(what, "the labels and the scores must be lists, of names and of numbers", row)
    if not (len(set(labels)) == len(labels) == len(scores) and all(map(_is_number, scores))):
        raise RowError(what, f"each of the labels {listed(list(labels))} must appear once, with one number", row)
    return dict(zip(labels, scores, strict=True))
