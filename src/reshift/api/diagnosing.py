"""Saying which kind of shift has happened."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from reshift.core.arrays import Integers
from reshift.core.diagnose import diagnosis
from reshift.core.diagnose.diagnosis import CANNOT_TELL, MIN_ROWS, NO_SHIFT, OTHER_SHIFT, PRIOR_SHIFT, SLIGHT
from reshift.core.errors import InputError
from reshift.core.names import listed
from reshift.corrections.former.pickles import evidence_in
from reshift.inputs.labels import read_labelled
from reshift.inputs.predictions import Predictions
from reshift.inputs.rows import read_features

MAX_CLASSES = 2_000
NAMED_FEATURES = 3


@dataclass(frozen=True)
class Diagnosis(diagnosis.Outcome):
    """What `diagnose` returns. Printing it gives the verdict, the evidence and the advice.

    Attributes:
        verdict: "no shift", "prior shift", "other shift" or "cannot tell".
        evidence: the features that moved in a way that new shares cannot explain, strongest first. Each has
            `feature`, `aspect`, `category`, `expected`, `observed`, `z` (in standard errors) and `size` (in
            standard deviations: under 0.2 is slight, and over 0.8 large).
        p_no_shift: the p-value of "nothing moved".
        p_prior_shift: the p-value of "only the class shares moved".
        features_tested: how many features varied in enough rows to be tested.
        untested: the names of the others.
        enough_rows: whether a test that passes means anything.
        ignores_weights: whether `estimate_prior` had weights, which the tests cannot take.
    """

    ignores_weights: bool = False

    @property
    def reason(self) -> str:
        """Why this verdict, in a sentence."""
        if self.ignores_weights:
            return "The rows have weights, and the tests count every row alike."
        if self.verdict == OTHER_SHIFT:
            names = [each.feature for each in self.evidence]
            if not names:
                moved = "features and scores, taken together," if self.features_tested else "scores"
                return f"The {moved} moved in a way that new class shares cannot explain."
            others = f" and {len(names) - NAMED_FEATURES} more" if len(names) > NAMED_FEATURES else ""
            how = "slightly, but " if all(each.size < SLIGHT for each in self.evidence) else ""
            return f"{listed(names[:NAMED_FEATURES])}{others} moved {how}in a way that new class shares cannot explain."
        if not self.enough_rows:
            return f"There are too few rows to test: the validation and the target each need {MIN_ROWS} or more."
        if self.verdict == CANNOT_TELL:
            return "The scores moved as new class shares would move them, but scores alone cannot confirm prior shift."
        tested = "features and scores" if self.features_tested else "scores"
        if self.verdict == NO_SHIFT:
            return f"The {tested} moved no more than chance would move them."
        return f"The {tested} moved, and new class shares explain the move."

    @property
    def advice(self) -> str:
        """What to do next, in a sentence."""
        if self.verdict == NO_SHIFT:
            return "Leave the predictions as they are."
        if self.verdict == PRIOR_SHIFT:
            return (
                "Correct for estimated shares (`reshift estimate`, or `estimate_prior`), "
                "and check the result on a few labelled rows."
            )
        if self.verdict == OTHER_SHIFT:
            return (
                "Do not trust estimated shares: `adjust` to shares that you know, or label some rows and `recalibrate`."
            )
        if self.ignores_weights:
            return "Leave out the weights, or label some rows and `recalibrate`."
        if not self.enough_rows:
            return "Gather more rows, or label some and `recalibrate`."
        return (
            "Test the features before you trust estimated shares (`--features`, or `valid_features` and "
            "`target_features`), or label some rows and `recalibrate`."
        )

    @property
    def caveat(self) -> str:
        return (
            "No test without labels can see a change in how the label depends on the features (concept shift) "
            "that leaves the features as they were, or a change in features that it was not given."
        )

    def as_dict(self) -> dict[str, Any]:
        """The same as plain values, ready for JSON."""
        evidence = [
            {key: None if isinstance(value, float) and not math.isfinite(value) else value for key, value in each}
            for each in (asdict(found).items() for found in self.evidence)
        ]
        return vars(self) | {"evidence": evidence, "reason": self.reason, "advice": self.advice, "caveat": self.caveat}

    def __str__(self) -> str:
        evidence = [f"  {each}" for each in self.evidence[:10]]
        untested = [f"Too constant or too sparse to test: {listed(self.untested)}."] if self.untested else []
        return "\n".join([f"Verdict: {self.verdict}", self.reason, *evidence, *untested, self.advice, self.caveat])

    def __getstate__(self) -> dict[str, Any]:
        return asdict(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, evidence=tuple(diagnosis.Evidence(**each) for each in evidence_in(state)))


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
    return Diagnosis(**vars(diagnosis.diagnose(valid.probs, labels, target.probs, features)))
