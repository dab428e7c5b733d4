"""What a diagnosis says: its verdict, the evidence for it, and the advice that follows."""

from dataclasses import asdict, dataclass
from math import inf, isfinite
from typing import Any, Literal

from reshift.core.diagnose.features import Aspect
from reshift.core.names import listed

Verdict = Literal["no shift", "prior shift", "other shift", "cannot tell"]
NO_SHIFT: Verdict = "no shift"
PRIOR_SHIFT: Verdict = "prior shift"
OTHER_SHIFT: Verdict = "other shift"
CANNOT_TELL: Verdict = "cannot tell"
VERDICTS = (NO_SHIFT, PRIOR_SHIFT, OTHER_SHIFT, CANNOT_TELL)

# Of each of the two tests, so that rows which have not shifted raise an alarm one time in twenty at most.
LEVEL = 0.025
# With fewer rows on either side, a test that passes shows nothing.
MIN_ROWS = 30
# Cohen's words for a difference of up to so many standard deviations.
SLIGHT = 0.2
SIZES = {"slight": SLIGHT, "small": 0.5, "medium": 0.8, "large": inf}
NAMED_FEATURES = 3


def verdict_of(p_no_shift: float, p_prior_shift: float, has_features: bool, enough_rows: bool) -> Verdict:
    if p_prior_shift < LEVEL:
        return OTHER_SHIFT
    if not enough_rows:
        return CANNOT_TELL
    if p_no_shift >= LEVEL:
        return NO_SHIFT
    return PRIOR_SHIFT if has_features else CANNOT_TELL


@dataclass(frozen=True)
class Evidence:
    """A feature that moved in a way that new class shares cannot explain.

    Attributes:
        feature: its name.
        aspect: what moved most: "mean", "spread", "gaps", "category" or "rare categories".
        category: which one, if the aspect is "category".
        expected: the mean, the mean distance from the median, or the share of rows, under the best-fitting shares.
        observed: the same in the target.
        z: the difference in standard errors, which grows with the number of rows.
        size: the difference in standard deviations of one row, which does not. Under 0.2 is slight, over 0.8 large.
    """

    feature: str
    aspect: Aspect
    category: str | None
    expected: float
    observed: float
    z: float
    size: float

    def __str__(self) -> str:
        if not isfinite(self.size):
            return self._move()
        word = next(word for word, limit in SIZES.items() if self.size < limit)
        return f"{self._move()} ({word}: {self.size:.2f} standard deviations)"

    def _move(self) -> str:
        if self.aspect in ("mean", "spread"):
            return f"{self.feature!r}: {self.aspect} {self.observed:.4g}, expected {self.expected:.4g}"
        state = {"gaps": "missing", "category": repr(self.category), "rare categories": "a rare category"}[self.aspect]
        return f"{self.feature!r}: {state} in {self.observed:.1%} of rows, expected {self.expected:.1%}"


@dataclass(frozen=True)
class Diagnosis:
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

    verdict: Verdict
    p_no_shift: float
    p_prior_shift: float
    evidence: tuple[Evidence, ...]
    features_tested: int
    enough_rows: bool
    untested: tuple[str, ...] = ()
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
            {key: None if isinstance(value, float) and not isfinite(value) else value for key, value in each}
            for each in (asdict(found).items() for found in self.evidence)
        ]
        return vars(self) | {"evidence": evidence, "reason": self.reason, "advice": self.advice, "caveat": self.caveat}

    def __str__(self) -> str:
        evidence = [f"  {each}" for each in self.evidence[:10]]
        untested = [f"Too constant or too sparse to test: {listed(self.untested)}."] if self.untested else []
        return "\n".join([f"Verdict: {self.verdict}", self.reason, *evidence, *untested, self.advice, self.caveat])

    def __reduce__(self) -> tuple[Any, ...]:
        """The evidence is pickled as plain values, so that no internal class is named."""
        return self._from_fields, (asdict(self),)

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> "Diagnosis":
        fields["evidence"] = tuple(Evidence(**each) for each in fields["evidence"])
        return cls(**fields)
