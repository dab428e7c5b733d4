"""The libraries that code imports, and their installed versions."""

import ast
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution, packages_distributions

# The name in a requirement, unless only an extra asks for it.
REQUIRED = re.compile(r"(?!.*\bextra\s*==)[\w.-]+")
# These name a library in text.
LOADERS = {"import_module", "__import__", "distribution"}
providers = cache(packages_distributions)


def modules_named(statements: list[ast.stmt]) -> set[str]:
    """The top-level modules that they import, without Python's own."""
    names = []
    for node in ast.walk(ast.Module(statements, [])):
        match node:
            case ast.Import(aliases) | ast.ImportFrom(None, aliases):
                names += [alias.name for alias in aliases]
            case ast.ImportFrom(str(origin)):
                names.append(origin)
            case ast.Call(ast.Name(loader) | ast.Attribute(attr=loader), [ast.Constant(str(name)), *_]):
                names += [name] if loader in LOADERS else []
    return {name.partition(".")[0] for name in names} - {"", *sys.stdlib_module_names}


def versions_behind(modules: Iterable[str]) -> list[bytes]:
    """Of Python, of the packages that provide these top-level modules, and of all that those require."""
    found = {"python": ".".join(map(str, sys.version_info[:3]))}
    waiting = [package for module in modules for package in providers().get(module, [module])]
    while waiting:
        package = re.sub(r"[_.]", "-", waiting.pop().lower())
        if package not in found:
            found[package], required = _release(package)
            waiting += required
    return [f"{package} {version}".encode() for package, version in sorted(found.items()) if version]


@cache
def _release(package: str) -> tuple[str, list[str]]:
    """Its version, with its commit if it came from git, and the packages that it requires."""
    try:
        installed = distribution(package)
    except PackageNotFoundError:
        return "", []
    commits = re.findall(r'"commit_id": "(\w+)"', installed.read_text("direct_url.json") or "")
    required = [name[0] for line in installed.requires or [] if (name := REQUIRED.match(line))]
    return " ".join([installed.version, *commits]), required
