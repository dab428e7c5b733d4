"""A user's own function, named in the config as `my.py:shrink`."""

import hashlib
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from reshift.core.errors import InputError, one_line
from reshift.core.names import NameIndex


@dataclass(frozen=True)
class Plugin:
    file: Path
    name: str

    @staticmethod
    def named_by(entry: str) -> "Plugin | None":
        """None if the entry is the key of something built in."""
        file, colon, name = entry.rpartition(":")
        return Plugin(Path(file.strip()).expanduser(), name.strip()) if colon else None

    def load(self) -> Callable[..., Any]:
        with self.blamed():
            module = _run_file(self.file.resolve())
        function = getattr(module, self.name, None)
        if not callable(function):
            defined = [name for name, value in vars(module).items() if callable(value)]
            raise InputError(f"{self.file} has no function {self.name!r}; {NameIndex(defined).advice(self.name)}")
        return function

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Tell of a failure in the user's code in one line, which names the place."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(self.file.resolve())]
            place = f"{self.file}, line {lines[-1]}" if lines else f"{self.file}:{self.name}"
            raise InputError(f"{place}: {describe_failure(error)}") from None


def plugins_among(entries: Iterable[str]) -> list[Plugin]:
    return [plugin for plugin in map(Plugin.named_by, entries) if plugin is not None]


def key_of(entry: str) -> str:
    """The name under which an entry of the config appears in the results."""
    plugin = Plugin.named_by(entry)
    return entry if plugin is None else plugin.name


def describe_failure(error: BaseException) -> str:
    return f"{type(error).__name__}: {one_line(error)}"


@cache
def _run_file(file: Path) -> ModuleType:
    name = f"reshift_plugin_{hashlib.sha256(bytes(file)).hexdigest()[:8]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    # As under `python my.py`, the file may import its neighbours.
    sys.path.append(str(file.parent))
    # Compiled afresh: cached bytecode misses an edit that keeps the size within one second.
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module
