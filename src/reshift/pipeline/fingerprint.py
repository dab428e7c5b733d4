"""A hash of the code that a script can reach. Snakemake does not notice when an imported module changes.

Comments, docstrings, layout, and the functions and classes that the script never names are left out.
"""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# These only hand a script its parameters, which Snakemake compares itself.
UNHASHED = {PACKAGE / "settings.py", PACKAGE / "pipeline" / "scripting.py"}
# Stands for the statements that run when a module is imported.
ON_IMPORT = ""
Definition = ast.FunctionDef | ast.ClassDef


class Module:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.parts: dict[str, list[ast.stmt]] = {ON_IMPORT: []}
        # For each imported name: the module that it comes from, and its name there.
        self.imports: dict[str, tuple[str, str]] = {}
        for statement in _without_docstring(ast.parse(path.read_bytes()).body):
            if isinstance(statement, ast.Import | ast.ImportFrom):
                self.imports |= _imported(statement)
            else:
                name = statement.name if isinstance(statement, Definition) else ON_IMPORT
                self.parts.setdefault(name, []).append(statement)


def _without_docstring(body: list[ast.stmt]) -> list[ast.stmt]:
    return [each for each in body if not (isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant))]


def _imported(statement: ast.Import | ast.ImportFrom) -> dict[str, tuple[str, str]]:
    origin = statement.module or "" if isinstance(statement, ast.ImportFrom) else ""
    return {alias.asname or alias.name.partition(".")[0]: (origin, alias.name) for alias in statement.names}


@cache
def _module(path: Path) -> Module:
    return Module(path)


def _own_parts(origin: str, name: str) -> Iterator[tuple[Path, str]]:
    """What an import brings in from this package."""
    package, *rest = origin.split(".")
    place = PACKAGE.joinpath(*rest)
    if package != PACKAGE.name:
        return
    if not place.is_dir():
        yield place.with_suffix(".py"), name
    elif (whole := place / f"{name}.py").is_file():
        yield from ((whole, part) for part in _module(whole).parts)


@cache
def _read_part(path: Path, name: str) -> tuple[bytes, frozenset[tuple[Path, str]]]:
    """The code of one part with the data files beside it that it reads, and the parts that it names."""
    module = _module(path)
    content, named = [repr(module.imports.get(name)).encode()], {(path, ON_IMPORT)}
    if name in module.imports:
        named.update(_own_parts(*module.imports[name]))
    for statement in module.parts.get(name, []):
        for node in ast.walk(statement):
            if isinstance(node, Definition):
                node.body = _without_docstring(node.body)
            elif isinstance(node, ast.Name) and (node.id in module.parts or node.id in module.imports):
                named.add((path, node.id))
            elif isinstance(node, ast.ImportFrom):
                named.update(part for source in _imported(node).values() for part in _own_parts(*source))
            elif isinstance(node, ast.Call):
                content += _data_files(node, path)
        content.append(ast.unparse(statement).encode())
    return b"\0".join(content), frozenset(named)


def _data_files(call: ast.Call, module: Path) -> list[bytes]:
    match call:
        case ast.Call(ast.Attribute(attr="with_name"), [ast.Constant(str(name))]):
            beside = module.with_name(name)
            return [path.read_bytes() for path in [beside, *sorted(beside.glob("*"))] if path.is_file()]
    return []


def parts_behind(script: Path) -> set[tuple[Path, str]]:
    found: set[tuple[Path, str]] = set()
    waiting = [(script, ON_IMPORT)]
    while waiting:
        part = waiting.pop()
        if part not in found and part[0] not in UNHASHED:
            found.add(part)
            waiting += _read_part(*part)[1]
    return found


@cache
def fingerprint(script: Path) -> str:
    contents = sorted(_read_part(*part)[0] for part in parts_behind(script))
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]
