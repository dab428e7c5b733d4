"""The rules of the code's structure."""

import ast
import subprocess
import sys

import pytest

from reshift.pipeline.fingerprint import PACKAGE

LAYERS = {
    "core": 0,
    "storage": 1,
    "corrections": 2,
    "tables": 2,
    "inputs": 3,
    "plots": 4,
    "api": 5,
    "cli": 6,
    "pipeline": 7,
    "studies": 7,
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import, which the code hashes would miss"
            yield node.module
        elif isinstance(node, ast.Import):
            assert not any(name.name.startswith("reshift") for name in node.names), (
                f"the code hashes would miss an import of {path}"
            )
            yield from (name.name for name in node.names)


def test_imports_run_one_way():
    modules = list(PACKAGE.glob("*/**/*.py"))
    assert len(modules) > 50
    for path in modules:
        own = path.relative_to(PACKAGE).parts[0]
        for name in imported(path):
            top, layer, *_ = f"{name}.".split(".")
            assert top != "snakemake" or own == "cli"
            assert own != "core" or top not in ("pandas", "pyarrow", "pathlib", "matplotlib")
            if top == "reshift" and path != PACKAGE / "cli/run.py":
                is_beside = layer == own or {layer, own} == {"pipeline", "studies"}
                assert is_beside or LAYERS[layer] < LAYERS[own], f"{path} imports {name}"


@pytest.mark.parametrize("module", ["reshift", "reshift.pipeline.configuration", "reshift.cli.main"])
def test_light_imports(module):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True
    ).split()
    assert module in loaded
    assert not {"cvxpy", "snakemake", "openml", "matplotlib", "seaborn", "pandas", "sklearn", "scipy"} & set(loaded)
