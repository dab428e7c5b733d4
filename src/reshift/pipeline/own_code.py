"""The code behind a user's own function: its file without the functions that it cannot reach, and what that imports."""

import ast
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from reshift.core.errors import InputError
from reshift.pipeline.fingerprint import PACKAGE, hashed, without_docstrings
from reshift.pipeline.libraries import modules_named, providers, versions_behind
from reshift.pipeline.methods.plugins import plugins_among

# With these, a user's code can call a function without naming it.
LOOK_UPS = {"globals", "vars", "eval", "exec", "modules"}


def own_code(entries: Iterable[str]) -> dict[str, str]:
    """As a parameter, it reruns a rule when the code behind one of these entries changes."""
    hashes = {}
    for plugin in plugins_among(entries):
        # A file may extend the path on which its imports are found. `try_loading` tells of its faults.
        with suppress(InputError):
            plugin.load()
        hashes[plugin.name] = hashed(_code_by_file(plugin.file.resolve(), plugin.name).values())
    return hashes


def own_modules(file: Path) -> list[Path]:
    """A user's file, and the modules beside it that it imports."""
    beside = [path for path in _code_by_file(file.resolve()) if path.is_relative_to(file.resolve().parent)]
    return sorted(path for path in beside if not path.is_relative_to(PACKAGE.resolve()))


def _code_by_file(file: Path, function: str | None = None) -> dict[Path, bytes]:
    found, waiting = {}, [file]
    while waiting:
        if (source := waiting.pop()) in found:
            continue
        # The bytes stand for a file that is not Python, and for reshift's, which would take seconds to parse.
        found[source] = source.read_bytes()
        if not source.is_relative_to(PACKAGE.resolve()):
            with suppress(SyntaxError, ValueError):
                body = without_docstrings(source)
                statements = _reached(body, function) if function and source == file else body
                modules = sorted(modules_named(statements))
                found[source] = repr([*map(ast.unparse, statements), *versions_behind(modules)]).encode()
                waiting += [path for module in modules for path in _sources(module, file.parent)]
    return found


def _reached(body: list[ast.stmt], function: str) -> list[ast.stmt]:
    """Only a plain function that nothing names is left out: any other statement may act when the file is run."""
    names, reached = {function}, list[ast.stmt]()
    while True:
        found = [
            each
            for each in body
            if not isinstance(each, ast.FunctionDef) or each.decorator_list or each.name in names or names & LOOK_UPS
        ]
        if found == reached:
            return reached
        reached = found
        nodes = [node for each in reached for node in ast.walk(each)]
        names |= {node.id for node in nodes if isinstance(node, ast.Name)}
        names |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def _sources(module: str, folder: Path) -> Iterator[Path]:
    """A module's files, beside the user's own or on Python's path, unless an installed version stands for them."""
    specs = [PathFinder.find_spec(module, [str(folder)])]
    # One that was made in memory has no place.
    with suppress(ValueError):
        specs.append(find_spec(module))
    for spec in filter(None, specs):
        for place in map(Path, spec.submodule_search_locations or [spec.origin or module]):
            is_library = place.parent.name in ("site-packages", "dist-packages") and module in providers()
            # reshift's version stays the same between releases.
            if place == PACKAGE or not is_library:
                files = [place, *sorted(place.rglob("*.py")), *sorted(place.rglob("*.so"))]
                yield from (file.resolve() for file in files if file.is_file())
