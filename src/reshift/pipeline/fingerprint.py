"""A hash of the code behind a stage. Snakemake does not notice when an imported module changes."""

import hashlib
import re
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# Formatted code imports with `from reshift.a.b import c`, at any indentation. A test holds it to that.
IMPORT = re.compile(r"^ *from reshift\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
DATA_FILE = re.compile(r'with_name\("([\w.]+)"\)')


@cache
def _uses(module: Path) -> set[Path]:
    if module.suffix != ".py":
        return set()
    code = module.read_text(encoding="utf-8")
    used = {module.with_name(name) for name in DATA_FILE.findall(code)}
    for origin, names in IMPORT.findall(code):
        place = PACKAGE.joinpath(*origin.split("."))
        stems = [place / name for name in re.findall(r"\w+", names)] if place.is_dir() else [place]
        used |= {stem.with_suffix(".py") for stem in stems}
    # The schema and the job only hand a stage its parameters, which are compared themselves.
    return {path for path in used if path.is_file()} - {PACKAGE / "settings.py", PACKAGE / "pipeline" / "job.py"}


def files_behind(stage: str) -> set[Path]:
    found: set[Path] = set()
    waiting = [PACKAGE / "pipeline" / "stages" / f"{stage}.py"]
    while waiting:
        module = waiting.pop()
        if module not in found:
            found.add(module)
            waiting += _uses(module)
    return found


@cache
def fingerprint(stage: str, script: Path) -> str:
    contents = [path.read_bytes() for path in [script, *sorted(files_behind(stage))]]
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]
