"""A hash of the code that a script can reach. Snakemake does not notice when an imported module changes.

Comments, docstrings, layout, and the functions and classes that the script never names are left out. A library counts
by its version.
"""

import ast
import hashlib
import json
import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from reshift.core.errors import InputError
from reshift.pipeline.libraries import modules_named, versions_behind
from reshift.storage.atomic import write_bytes

PACKAGE = Path(__file__).parents[1]
# These only hand a script its parameters, which Snakemake compares itself.
UNHASHED_FILES, UNHASHED_LIBRARY = {"schema.py", "scripting.py"}, "pydantic"
# Stands for the statements that run when a module is imported.
ON_IMPORT = ""
# A module, and a name in it.
Part = tuple[Path, str]


def hashed(contents: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]


def without_docstrings(path: Path) -> list[ast.stmt]:
    tree = ast.parse(path.read_bytes(), path)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node, clean=False):
            del node.body[0]
    return tree.body


@cache
def _module(path: Path) -> tuple[dict[str, list[ast.stmt]], set[str]]:
    """Its statements, by the name that they define or import, and its libraries."""
    parts, statements = defaultdict[str, list[ast.stmt]](list), without_docstrings(path)
    for node in ast.walk(ast.Module(statements, [])):
        if isinstance(node, ast.Import | ast.ImportFrom) and not _can_follow(node):
            advice = "write `from reshift.a.b import c`, where b or c is a file, so that its changes rerun the job"
            raise InputError(f"{path}, line {node.lineno}: this import leads to no file of reshift; {advice}")
    for statement in statements:
        match statement:
            case ast.ImportFrom(origin, aliases):
                for alias in aliases:
                    parts[alias.asname or alias.name].append(ast.ImportFrom(origin, [alias], 0))
            case ast.FunctionDef(name) | ast.ClassDef(name):
                parts[name].append(statement)
            case _:
                parts[ON_IMPORT].append(statement)
    return dict(parts), modules_named(statements) - {PACKAGE.name, UNHASHED_LIBRARY}


def _can_follow(node: ast.Import | ast.ImportFrom) -> bool:
    is_ours = PACKAGE.name in modules_named([node])
    if isinstance(node, ast.Import):
        return not is_ours
    if node.level or not is_ours:
        return not node.level
    place = PACKAGE.parent.joinpath(*str(node.module).split("."))
    files = [place / f"{alias.name}.py" for alias in node.names] if place.is_dir() else [place.with_suffix(".py")]
    return node.names[0].name != "*" and all(file.is_file() for file in files)


def _imported(origin: str, name: str) -> set[Part]:
    """What an import from this package brings in: one part, or all the parts of a module."""
    place = PACKAGE.parent.joinpath(*origin.split("."))
    if place.is_dir():
        return {(place / f"{name}.py", part) for part in _module(place / f"{name}.py")[0]}
    return {(place.with_suffix(".py"), name)}


@cache
def _read_part(path: Path, name: str) -> tuple[bytes, set[Part]]:
    """The code of one part with the data files beside it that it reads, and the parts that it names."""
    parts, _ = _module(path)
    content, named = [], {(path, ON_IMPORT)}
    for statement in parts.get(name, []):
        content.append(ast.unparse(statement).encode())
        for node in ast.walk(statement):
            match node:
                case ast.Name(used) if used in parts:
                    named.add((path, used))
                case ast.ImportFrom(str(origin), aliases) if origin.partition(".")[0] == PACKAGE.name:
                    named.update(part for alias in aliases for part in _imported(origin, alias.name))
                case ast.Call(ast.Attribute(attr="with_name"), [ast.Constant(str(file))]):
                    beside = path.with_name(file)
                    content += [each.read_bytes() for each in [beside, *sorted(beside.glob("*"))] if each.is_file()]
    return b"\0".join(content), named


def fingerprint(script: Path, job: str) -> str:
    found: dict[Part, bytes] = {}
    waiting = [(script, job)]
    while waiting:
        part = waiting.pop()
        if part not in found and part[0].name not in UNHASHED_FILES:
            found[part], named = _read_part(*part)
            waiting += named
    libraries = {library for path, _ in found for library in _module(path)[1]}
    return hashed([*sorted(found.values()), *versions_behind(libraries)])


def fingerprints(scripts: list[Path], kept: Path) -> dict[str, str]:
    """Of each function of these scripts, by name. That takes seconds, so they are kept until a change."""
    installed = [(path, path.lstat().st_mtime_ns) for top in sys.path for path in sorted(Path(top).glob("*.*-info"))]
    files = sorted(path for path in {*PACKAGE.rglob("*.*"), *scripts} if path.suffix != ".pyc" and path.is_file())
    contents = [bytes(path) + path.read_bytes() for path in files]
    everything = hashed([repr([sys.version, installed]).encode(), *contents])
    with suppress(OSError, ValueError, KeyError):
        return json.loads(kept.read_bytes())[everything]
    found = defaultdict[str, str](str)
    for script in sorted(scripts):
        for job in without_docstrings(script):
            if isinstance(job, ast.FunctionDef):
                # Two scripts may use one name, and a change of either must show.
                found[job.name] += fingerprint(script, job.name)
    _module.cache_clear()
    _read_part.cache_clear()
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(kept, json.dumps({everything: found}).encode())
    return dict(found)
