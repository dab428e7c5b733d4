"""A hash of the code that a script can reach. Snakemake does not notice when an imported module changes.

Comments, docstrings, layout, and the functions and classes that the script never names are left out. A library counts
by its version.
"""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path

from reshift.pipeline.libraries import is_installed, versions_behind
from reshift.storage.atomic import write_bytes

PACKAGE = Path(__file__).parents[1]
# These only hand a script its parameters, which Snakemake compares itself.
UNHASHED = {"settings.py", "schema.py", "scripting.py"}
# Stands for the statements that run when a module is imported.
ON_IMPORT = ""
# With these, a user's code can call a function without naming it.
LOOK_UPS = {"globals", "vars", "eval", "exec", "modules"}
# These name a library in text.
LOADERS = {"import_module", "__import__", "distribution"}
Definition = ast.FunctionDef | ast.ClassDef


class Module:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.parts: dict[str, list[ast.stmt]] = {ON_IMPORT: []}
        # For each imported name: the module that it comes from, and its name there.
        self.imports: dict[str, tuple[str, str]] = {}
        body = _without_docstring(ast.parse(path.read_bytes()).body)
        self.libraries = _modules_named(body)
        for statement in body:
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


def _modules_named(statements: list[ast.stmt]) -> set[str]:
    """The top-level modules that they import, without Python's own."""
    names = []
    for node in (node for statement in statements for node in ast.walk(statement)):
        match node:
            case ast.Import(aliases) | ast.ImportFrom(None, aliases):
                names += [alias.name for alias in aliases]
            case ast.ImportFrom(str(origin)):
                names.append(origin)
            case ast.Call(ast.Name(loader) | ast.Attribute(attr=loader), [ast.Constant(str(name)), *_]):
                names += [name] if loader in LOADERS else []
    return {name.partition(".")[0] for name in names} - {"", *sys.stdlib_module_names}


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


def parts_behind(script: Path, job: str) -> set[tuple[Path, str]]:
    found: set[tuple[Path, str]] = set()
    waiting = [(script, job)]
    while waiting:
        part = waiting.pop()
        if part not in found and part[0].name not in UNHASHED:
            found.add(part)
            waiting += _read_part(*part)[1]
    return found


@cache
def fingerprint(script: Path, job: str) -> str:
    parts = parts_behind(script, job)
    libraries = {library for path, _ in parts for library in _module(path).libraries} - {PACKAGE.name}
    contents = [*sorted(_read_part(*part)[0] for part in parts), *versions_behind(libraries)]
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]


def fingerprints(scripts: Path, kept: Path) -> dict[str, str]:
    """Of each function of a folder's scripts, by name. That takes seconds, so they are kept until a change."""
    installed = [path for folder in sys.path for path in sorted(Path(folder).glob("*.*-info"))]
    everything = hashlib.sha256(repr([sys.version, *((path, path.lstat().st_mtime_ns) for path in installed)]).encode())
    for folder in (PACKAGE, scripts):
        for path in sorted(folder.rglob("*.*")):
            if path.suffix != ".pyc" and path.is_file():
                everything.update(bytes(path.relative_to(folder)) + b"\0" + path.read_bytes())
    with suppress(OSError, ValueError, KeyError):
        return json.loads(kept.read_bytes())[everything.hexdigest()]
    found = {job: fingerprint(script, job) for script in scripts.glob("*.py") for job in _module(script).parts if job}
    for cached in (_module, _read_part, fingerprint):
        cached.cache_clear()
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(kept, json.dumps({everything.hexdigest(): found}).encode())
    return found


def function_fingerprint(file: Path, function: str) -> str:
    """Of a function in a user's file: the file without the functions that this one cannot reach, and its imports."""
    return hashlib.sha256(b"\0".join(_own_code(file.resolve(), function, set()))).hexdigest()[:16]


def own_modules(file: Path) -> list[Path]:
    """A user's file, and the modules beside it that it imports."""
    seen: set[Path] = set()
    list(_own_code(file.resolve(), None, seen))
    return sorted(path for path in seen if path.is_relative_to(file.resolve().parent))


def _own_code(file: Path, function: str | None, seen: set[Path], top: Path | None = None) -> Iterator[bytes]:
    seen.add(file)
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        # Loading the file will say what is wrong with it.
        yield file.read_bytes()
        return
    for node in ast.walk(tree):
        if isinstance(node, Definition | ast.Module):
            node.body = _without_docstring(node.body)
    statements = tree.body if function is None else _reached(tree.body, function)
    yield from (ast.unparse(statement).encode() for statement in statements)
    modules = _modules_named(statements)
    yield from versions_behind(modules)
    for module in sorted(modules):
        for source in _sources(module, top or file.parent):
            if source.is_relative_to(PACKAGE.resolve()):
                # Its version stays the same between releases. Parsing it all would take seconds.
                yield source.read_bytes()
            elif source not in seen:
                yield from _own_code(source, None, seen, top or file.parent)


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
            is_library = place.parent.name in ("site-packages", "dist-packages") and is_installed(module)
            if place == PACKAGE or not is_library:
                files = [place, *sorted(place.rglob("*.py")), *sorted(place.rglob("*.so"))]
                yield from (file.resolve() for file in files if file.is_file())
