"""The classes of an input. Every reader of shares, labels and costs asks this one record which class a name means."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reshift.core.caching import cached_property
from reshift.core.errors import InputError
from reshift.core.names import NameIndex, listed, plain
from reshift.inputs.matching import find_classes, positions_of
from reshift.inputs.words import class_of_column, hints_at_negative, meaning


@dataclass(frozen=True)
class Classes(Sequence[Any]):
    """A sequence of the classes' names, in the order of the probabilities, with how each is known."""

    names: tuple[Any, ...]
    # For each class, whether the user stated it. If not, it is read off a heading, or is a stand-in.
    stated: tuple[bool, ...]
    # The input names no class, so the names are 0, 1, …
    numbered: bool = False
    # There is one number a row: the probability of the second class, which is called the positive one.
    one_column: bool = False
    # That column's heading, if it has one, and the labels beside it.
    heading: Any = None
    labels: tuple[Any, ...] = ()
    # Records name their classes in no order, so nothing may be matched to them by position.
    has_order: bool = True

    @staticmethod
    def of(names: Sequence[Any], *, stated: bool = False, **more: Any) -> "Classes":
        return Classes(tuple(names), (stated,) * len(names), **more)

    @staticmethod
    def fitted(names: Sequence[Any] | None, count: int, one_column: bool = False, heading: Any = None) -> "Classes":
        """Those that a correction has kept."""
        own = tuple(range(count) if names is None else names)
        return Classes(own, (names is not None,) * count, names is None, one_column, heading)

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, place: Any) -> Any:
        return self.names[place]

    @property
    def saved(self) -> list[Any] | None:
        """The names as a fitted correction keeps them."""
        return None if self.numbered else list(self.names)

    @property
    def positive(self) -> Any:
        """What the one column's class is called, if anything."""
        return self.names[1] if self.stated[1] else self.heading

    def knows(self, name: object) -> bool:
        """Whether a class goes by this name, so that no list of words may say otherwise."""
        return self._known.find_class(name) is not None

    @cached_property
    def _known(self) -> NameIndex:
        known = [self.positive, self.names[0] if self.stated[0] else None, *self.labels] if self.one_column else self
        return NameIndex({plain(each): each for each in known if each is not None}.values())

    def order(self, keys: Sequence[Any], what: str) -> list[int | None]:
        """For each class, the place of its key. Beside one column a class may go unnamed, and then has None."""
        if self.one_column and not (all(self.stated) and len(keys) > 1):
            sides = self.require_sides(keys, what)
            return [sides.index(side) if side in sides else None for side in (False, True)]
        if self.numbered:
            if any(isinstance(key, str) for key in keys):
                raise InputError(
                    f"{what} names its classes, but the predictions' columns have no names; "
                    "pass a DataFrame or `classes`"
                )
            keys = [int(key) if isinstance(key, bool | np.bool_) else key for key in keys]
        return np.argsort(positions_of(keys, self.names, what)).tolist()

    def require_order(self, what: str) -> None:
        if not self.has_order:
            raise InputError(f"{what} must go by name, or give `classes` their order; the records have {listed(self)}")

    def sides(self, names: Sequence[Any]) -> list[bool] | None:
        """For each of one or two names, whether it is the one column's class. None if that is unclear."""
        if len(names) > 2:
            return None
        if all(self.stated):
            places = find_classes(names, self.names)
            return None if None in places or len(set(places)) < len(places) else [place == 1 for place in places]
        other = NameIndex(names).find_class(self.names[0]) if self.stated[0] else None
        if other is not None:
            return [place != other for place in range(len(names))]
        # A Series that pandas has called 0 may be class 0's column, or just the first column of a file.
        if not self.stated[1] and self.heading == 0:
            return None
        if self.positive is not None and (found := class_of_column(self.positive, names)) is not None:
            return [place == found for place in range(len(names))]
        return None if self.stated[1] else self._sides_by_meaning(names)

    def _sides_by_meaning(self, names: Sequence[Any]) -> list[bool] | None:
        """A column with a name such as `score` means "yes"."""
        meanings, own = [meaning(name) for name in names], meaning(self.heading)
        if None in meanings or len(set(meanings)) < len(names) or (own is None and hints_at_negative(self.heading)):
            return None
        return [each == (own is not False) for each in meanings]

    def require_sides(self, names: Sequence[Any], what: str) -> list[bool]:
        sides = self.sides(names)
        if sides is not None:
            return sides
        if all(self.stated):
            raise InputError(f"{what}: {listed(names)} do not fit the classes {listed(self)}")
        own = "the one column's class" if self.positive is None else f"the class of {self.positive!r}"
        remedy = "name the column's class with --positive, or in Python with classes=[other, own]"
        if self.stated[1]:
            remedy = "name the other class with --negative"
        elif self.positive is None:
            remedy = "the columns have no names, so pass classes=[other, own]"
        raise InputError(f"{what}: cannot tell {own} from the other one by {listed(names)}; {remedy}")
