"""The ways a call can fail, or warn."""

import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TypeVar

from reshift.core.names import listed

Entry = TypeVar("Entry")
# The module that each optional extra brings, and its package.
EXTRAS = {"arff": ("arff", "liac-arff"), "excel": ("openpyxl", "openpyxl"), "plot": ("matplotlib", "matplotlib")}


class InputError(ValueError):
    """The input cannot be used. The message names the file, row, class or key."""


class ConvergenceError(RuntimeError):
    """A solver stopped short of its accuracy, so there is no result."""


class ClassError(InputError):
    """A fault of some classes. The core knows their positions; `Predictions.located` adds their names."""

    def __init__(self, template: str, classes: Sequence[int]) -> None:
        super().__init__(template, classes)
        self.template, self.classes = template, classes
        self.names: Sequence[object] | None = None

    def named(self) -> str:
        return listed([each if self.names is None else self.names[each] for each in map(int, self.classes)])

    def __str__(self) -> str:
        return self.template.replace("{}", self.named())


class RowError(ClassError):
    """A fault in one row, which a caller who read a file can restate in that file's terms."""

    def __init__(self, what: str, problem: str, row: int, column: int | None = None) -> None:
        super().__init__("", [] if column is None else [column])
        self.args = what, problem, row, column
        self.what, self.problem, self.row, self.column = self.args

    def __str__(self) -> str:
        return f"{self.what}: row {self.row}{f', class {self.named()}' if self.classes else ''}: {self.problem}"


class GroupError(RowError):
    """A row's group has no shares. `by` names the column of groups."""

    by = ""


def one_line(cause: object, longest: int = 200) -> str:
    return " ".join(str(cause).split())[:longest]


def warn(message: str) -> None:
    """A UserWarning that points at the caller's own line, however deep in the package it arises."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("reshift.", "contextlib")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


@contextmanager
def restating(*kinds: type[Exception], before: str = "", after: str = "") -> Iterator[None]:
    """Such an error becomes an InputError, with its words between these. Another library's are cut to one line."""
    try:
        yield
    except kinds as error:
        raise InputError(f"{before}{error if isinstance(error, InputError) else one_line(error)}{after}") from None


def require_extra(what: str, extra: str) -> None:
    module, package = EXTRAS[extra]
    if find_spec(module) is None:
        raise InputError(f"{what} needs the extra {extra!r}: pip install {package}")


def look_up(table: Mapping[str, Entry], name: object, kind: str) -> Entry:
    if not isinstance(name, str) or name not in table:
        raise InputError(f"unknown {kind} {name!r}; choose from {', '.join(table)}")
    return table[name]
