"""Saying which kind of shift has happened."""

from collections.abc import Sequence
from typing import Any

from reshift.core.arrays import Integers
from reshift.core.diagnose import comparing
from reshift.core.diagnose.diagnosis import Diagnosis
from reshift.core.errors import InputError
from reshift.inputs.labels import read_labelled
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_features

MAX_CLASSES = 2_000


def diagnose(
    valid_probs: Any,
    valid_labels: Any,
    target_probs: Any,
    *,
    valid_features: Any = None,
    target_features: Any = None,
    logits: bool = False,
    classes: Sequence[Any] | None = None,
) -> Diagnosis:
    """Test whether only the class shares have changed (prior shift), as `estimate_prior` assumes.

    Under prior shift the target's mean of any function of a row is one mixture of the classes' validation means.
    Scores alone can reject that, but only features can confirm it. Nothing without labels can see concept shift.

    Args:
        valid_probs: predictions for labelled rows from before the shift, not used in training.
        valid_labels: their classes: column names, or column numbers from 0.
        target_probs: predictions for the rows that may have shifted.
        valid_features: the model's inputs for the validation rows, in the same order: a frame, a dict of columns
            or an array. They may be numbers, categories or embeddings, with gaps. Leave out ids and dates.
        target_features: the same columns for the target rows.
        logits: whether the predictions are logits.
        classes: the class of each column, where the predictions do not name them.

    Raises:
        InputError: if the input is malformed, or a class has no validation row.
    """
    valid = Predictions.of(valid_probs, "valid_probs", classes, logits=logits)
    target = Predictions.of(target_probs, "target_probs", logits=logits).matched_to(valid.classes, "target_probs")
    return diagnose_read(*read_labelled(valid, valid_labels, "valid_labels"), target, valid_features, target_features)


def diagnose_read(
    valid: Predictions, labels: Integers, target: Predictions, valid_features: Any, target_features: Any
) -> Diagnosis:
    """With a validation row of every class. The features are as the user gave them."""
    if len(valid.classes) > MAX_CLASSES:
        raise InputError(f"there are {len(valid.classes):,} classes; a diagnosis takes {MAX_CLASSES:,} at most")
    features = []
    if valid_features is not None or target_features is not None:
        # It loads Arrow, which those who pass no features need not wait for.
        from reshift.inputs.features import paired_features

        before = read_features(valid, valid_features, "valid_features")
        after = read_features(target, target_features, "target_features")
        features = paired_features(before, after, len(valid.values), len(target.values))
    return comparing.diagnose(valid.probs, labels, target.probs, features)
