"""What English names suggest. These are guesses: they count only where nothing was stated and no class has the name."""

import re
from collections.abc import Sequence

from reshift.core.names import NameIndex, plain, without_prefix

POSITIVE = {"1", "true", "yes", "pos", "positive"}
NEGATIVE = {"0", "-1", "false", "no", "neg", "negative"}
TRUTH = {"actual", "true", "truth", "observed", "obs", "real", "reference"}
DECISION = {"pred", "predict", "predicted", "prediction", "yhat", "decision"}
# Words that surround a class in the name of its column, and say nothing else: p0, X1, P(no), target_1_PREDICTION.
_PROBABILITY = {"p", "pr", "x", "y", "class", "label", "target", "score", "confidence", "log", "logprob", "logp"}
_PROBABILITY |= {"prob", "proba", "probability", "pred", "predicted", "prediction"}
# Headings over shares that name no class, and so mean the positive one. Any other word could be the other class.
_SHARE = {"base", "fraction", "known", "percent", "prevalence", "prior", "proportion", "rate", "share", "true"}
# Words in the headings of numbers that stand beside shares, and are no class: a group's size, or a fact about it.
_SIZE = {"total", "totals", "n", "all", "sum", "size", "population", "pop", "denominator", "rows", "overall"}
_FACT = {"year", "month", "quarter", "week", "date", "period", "id", "code", "fips", "zip", "index", "weight"}


def words(name: object) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"(?<![^\W_])-\d+|\d+|[^\W\d_]+", plain(spaced))


def names_a_share(heading: object) -> bool:
    return set(words(heading)) <= _SHARE


def names_a_size(heading: object) -> bool:
    own = [word for word in words(heading) if word not in ("count", "number", "num", "of")]
    return set(own) <= _SIZE or "total" in own


def names_no_class(heading: object) -> bool:
    return names_a_size(heading) or not _FACT.isdisjoint(words(heading))


def meaning(name: object) -> bool | None:
    """True for a name such as yes, 1 or p1, False for no, 0 or p0, and None for any other."""
    bare = plain(without_prefix(name))
    if bare not in POSITIVE | NEGATIVE:
        bare = " ".join(word for word in words(name) if word not in _PROBABILITY)
    return bare in POSITIVE if bare in POSITIVE | NEGATIVE else None


def positive_of_pair(names: Sequence[object]) -> int | None:
    """The place of the positive one of two opposite names: yes and no, or `fraud` and `not fraud`."""
    if len(names) != 2:
        return None
    meanings = [meaning(name) for name in names]
    if set(meanings) == {True, False}:
        return meanings.index(True)
    letters = [plain(without_prefix(name)) for name in names]
    for pair in (["n", "y"], ["f", "t"]):
        if sorted(letters) == pair:
            return letters.index(pair[1])
    for place in (0, 1):
        own, other = words(names[place]), words(names[1 - place])
        denied = [word for word in other if word not in ("no", "not", "non")]
        if denied == own and len(other) == len(own) + 1:
            return place
    return None


def hints_at_negative(column: object) -> bool:
    """Whether a lone column might be the negative class's, as `churn_0_PREDICTION` is and `fold0_score` is not."""
    return meaning(column) is not True and not NEGATIVE.isdisjoint(words(column))


def class_of_column(column: object, classes: Sequence[object]) -> int | None:
    """The class that one probability column is named after."""
    place = NameIndex(classes).find_class(column)
    if place is not None:
        return place
    own = [word for word in words(column) if word not in _PROBABILITY]
    named = [place for place, name in enumerate(classes) if own and words(name) == own]
    return named[0] if len(named) == 1 else None
