"""Finding the same classes under other spellings. Only names are compared here; `words.py` guesses at meanings."""

import re
from collections.abc import Sequence
from typing import Any

from reshift.core.errors import InputError
from reshift.core.names import NameIndex, listed, plain

# The code of a row that has no label, or no group.
NO_LABEL = -1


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
            advice = NameIndex(among).advice(name)
            if list(among) == [str(place) for place in range(len(among))]:
                advice += "; name their classes, as in --columns cat=0,dog=1"
            elif set(found) == {None}:
                advice += "; call the classes by the columns' names, or rename the columns"
            raise InputError(f"{what}: the class {name!r} matches no column; {advice}")
        positions.append(position)
    if len(set(positions)) < len(positions):
        twice = next(position for position in positions if positions.count(position) > 1)
        raise InputError(f"{what}: the class {among[twice]!r} is named twice")
    if len(positions) < len(among):
        raise InputError(f"{what} leaves out {listed([among[i] for i in range(len(among)) if i not in positions])}")
    return positions
