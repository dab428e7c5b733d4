"""Which column or label stands for which class. Python, the command and the pipeline all decide that here."""

import math
import re
from collections.abc import Sequence
from typing import Any

from reshift.core.arrays import Floats
from reshift.core.errors import InputError, warn
from reshift.core.names import NameIndex, listed, plain, without_prefix

POSITIVE = {"1", "true", "yes", "pos", "positive"}
NEGATIVE = {"0", "-1", "false", "no", "neg", "negative"}
# How tools write an empty cell. A class of that name comes first.
MISSING = ["", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"]
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
# The code of a row that has no label, or no group.
NO_LABEL = -1

# Words that surround a class in the name of its column, and say nothing else: p0, X1, P(no), target_1_PREDICTION.
_PROBABILITY_WORDS = {"p", "pr", "x", "y", "class", "label", "target", "score", "confidence"}
_PROBABILITY_WORDS |= {"prob", "proba", "probability", "pred", "predicted", "prediction"}
# Headings over shares that name no class, and so mean the positive one. Any other word could be the other class.
_SHARE_WORDS = {"base", "fraction", "known", "percent", "prevalence", "prior", "proportion", "rate", "share", "true"}
# Words in the headings of numbers that stand beside shares, and are no class: a group's size, or a fact about it.
_SIZE_WORDS = {"total", "totals", "n", "all", "sum", "size", "population", "pop", "denominator", "rows", "overall"}
_FACT_WORDS = {"year", "month", "quarter", "week", "date", "period", "id", "code", "fips", "zip", "index", "weight"}


def words(name: object) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"(?<![^\W_])-\d+|\d+|[^\W\d_]+", plain(spaced))


def is_missing(label: object) -> bool:
    return plain(label) in MISSING


def names_a_share(heading: object) -> bool:
    return set(words(heading)) <= _SHARE_WORDS


def names_a_size(heading: object) -> bool:
    own = [word for word in words(heading) if word not in ("count", "number", "num", "of")]
    return set(own) <= _SIZE_WORDS or "total" in own


def names_no_class(heading: object) -> bool:
    return names_a_size(heading) or not _FACT_WORDS.isdisjoint(words(heading))


def affix_families(classes: Sequence[object], names: Sequence[object]) -> list[dict[int, str]]:
    """Each way to find all the classes among the names, under one prefix and one suffix.

    A family maps the place of each name with those affixes to what stands between them.
    """
    wanted, texts = [plain(each) for each in classes], [str(name).strip() for name in names]
    folded = [text.lower() for text in texts]
    present, longest = set(folded), max(wanted, key=len)
    affixes = {
        (name[: match.start()], name[match.end() :]): None
        for name in folded
        for match in re.finditer(rf"(?<!\d){re.escape(longest)}(?!\d)", name)
    }
    return [
        {
            place: texts[place][len(prefix) : len(texts[place]) - len(suffix)]
            for place, name in enumerate(folded)
            if name.startswith(prefix) and name.endswith(suffix) and len(name) > len(prefix + suffix)
        }
        for prefix, suffix in affixes
        if longest and all(prefix + each + suffix in present for each in wanted)
    ]


def find_classes(names: Sequence[object], among: Sequence[object]) -> list[int | None]:
    """Where each name stands among the others: by spelling, or else under affixes that all the others share."""
    index = NameIndex(among)
    places = [index.find_class(name) for name in names]
    if None in places:
        whole = [family for family in affix_families(names, among) if len(family) == len(among)]
        if len(whole) == 1:
            return list(map(NameIndex(whole[0].values()).find_class, names))
    return places


def positions_of(names: Sequence[Any], among: Sequence[Any], what: str) -> list[int]:
    """Where each name stands among the same classes in another order. Either side may carry the affixes."""
    found = find_classes(names, among)
    if None in found and len(names) == len(among):
        reverse = find_classes(among, names)
        if set(reverse) == set(range(len(names))):
            return [reverse.index(place) for place in range(len(names))]
    positions: list[int] = []
    for name, position in zip(names, found, strict=True):
        if position is None:
            raise InputError(f"{what}: the class {name!r} matches no column; {NameIndex(among).advice(name)}")
        positions.append(position)
    if len(set(positions)) < len(positions):
        twice = next(position for position in positions if positions.count(position) > 1)
        raise InputError(f"{what}: the class {among[twice]!r} is named twice")
    if len(positions) < len(among):
        raise InputError(f"{what} leaves out {listed([among[i] for i in range(len(among)) if i not in positions])}")
    return positions


def meaning(name: object) -> bool | None:
    """True for a name such as yes, 1 or p1, False for no, 0 or p0, and None for any other."""
    bare = plain(without_prefix(name))
    if bare not in POSITIVE | NEGATIVE:
        bare = " ".join(word for word in words(name) if word not in _PROBABILITY_WORDS)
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


def may_be_top_score(column: object, scores: Floats) -> bool:
    """Whether a lone column may hold the score of each row's predicted label, which is never below a half."""
    own = words(column)
    enough = 3 if own in (["prediction", "score"], ["confidence"]) else 20 if own == ["score"] else math.inf
    return len(scores) >= enough and not (scores < 0.5).any()


def class_of_column(column: object, classes: Sequence[object]) -> int | None:
    """The class that one probability column is named after."""
    place = NameIndex(classes).find_class(column)
    if place is not None:
        return place
    own = [word for word in words(column) if word not in _PROBABILITY_WORDS]
    named = [place for place, name in enumerate(classes) if own and words(name) == own]
    return named[0] if len(named) == 1 else None


def sides_of(names: Sequence[object], column: object, *, stated: bool = False) -> list[bool] | None:
    """For each of one or two class names, whether a lone probability column is that class's. None if it is unclear.

    A column with a name such as `score` means "yes". A class that the user `stated` must be found by its name.
    """
    if len(names) > 2:
        return None
    place = None if column is None else class_of_column(column, names)
    if place is not None:
        return [each == place for each in range(len(names))]
    meanings = [meaning(name) for name in names]
    own = meaning(column)
    if stated or None in meanings or len(set(meanings)) < len(names):
        return None
    if own is None and hints_at_negative(column):
        warn(
            f"the column {column!r} is taken for the positive class's probability, though its name suggests the "
            "other; name its class with --positive, or in Python with classes=[other, own]"
        )
    return [each == (own is not False) for each in meanings]


def label_columns(labels: Sequence[Any], classes: Sequence[Any], what: str) -> list[int | None]:
    """The column of each distinct label: by name, by meaning (True is yes), or as a column's number.

    A missing label gets NO_LABEL, and one that is no class None.
    """
    index = NameIndex(classes)
    known = [label for label in labels if not is_missing(label) or index.find_class(label) is not None]
    found = find_classes(known, classes) if known else []
    if known and all(column is None for column in found):
        found = _unnamed_labels(known, classes, what)
    columns = dict(zip(known, found, strict=True))
    return [columns.get(label, NO_LABEL) for label in labels]


def _unnamed_labels(labels: Sequence[Any], classes: Sequence[Any], what: str) -> list[int | None]:
    positive = positive_of_pair(classes)
    meanings = [meaning(label) for label in labels]
    if positive is not None and None not in meanings:
        if positive == 0 and not any(isinstance(label, bool | str) for label in labels):
            raise InputError(
                f"{what}: 1 may mean the class {classes[0]!r}, or column number 1, {classes[1]!r}; "
                "give the labels as True and False, or as the columns' names"
            )
        return [positive if each else 1 - positive for each in meanings]
    # Numbers count the columns, unless a column is itself named by a number.
    if any(isinstance(label, str) for label in labels) or any(str(name)[-1:].isdigit() for name in classes):
        return [None] * len(labels)
    if isinstance(labels[0], bool):
        warn(f"{what}: True is taken for the second column, {classes[1]!r}; give the columns' names as labels")
    return [int(label) if label in range(len(classes)) else None for label in labels]
