"""The installed libraries behind an import."""

import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution, packages_distributions

# The name in a requirement, unless only an extra asks for it.
REQUIRED = re.compile(r"(?!.*\bextra\s*==)[\w.-]+")
_providers = cache(packages_distributions)


def is_installed(module: str) -> bool:
    return module in _providers()


def versions_behind(modules: Iterable[str]) -> list[bytes]:
    """Of Python, of the packages that provide these top-level modules, and of all that those require."""
    found = {"python": ".".join(map(str, sys.version_info[:3]))}
    waiting = [package for module in modules for package in _providers().get(module, [module])]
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
