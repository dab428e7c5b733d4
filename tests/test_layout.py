"""The rules of the code's structure."""

import ast
import re
import shutil
import subprocess
import sys

import pytest

from reshift.pipeline.fingerprint import PACKAGE
from reshift.studies.listing import STUDIES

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
    "studies": 8,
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
            assert top != "snakemake" or path.name in ("run.py", "mends.py")
            assert own != "core" or top not in ("pandas", "pyarrow", "pathlib", "matplotlib")
            if top == "reshift" and path != PACKAGE / "cli/run.py":
                assert layer == own or LAYERS[layer] < LAYERS[own], f"{path} imports {name}"


def test_no_study_imports_another_and_the_pipeline_names_none():
    for path in PACKAGE.glob("studies/*/**/*.py"):
        own = path.relative_to(PACKAGE).parts[1]
        studies = {name.split(".")[2] for name in imported(path) if name.startswith("reshift.studies.")}
        assert studies <= {own}, f"{path} imports {studies}"
    named = re.compile(r"[\"'](" + "|".join(study.name for study in STUDIES) + r")[\"'/.]")
    for path in [*PACKAGE.glob("pipeline/**/*.py"), *PACKAGE.glob("pipeline/**/*.html")]:
        assert not named.search(path.read_text(encoding="utf-8")), f"{path} names a study"


def test_the_library_stands_alone(tmp_path):
    """Every module of it loads in a copy that has neither the pipeline nor the studies."""
    shutil.copytree(PACKAGE, tmp_path / "reshift", ignore=shutil.ignore_patterns("pipeline", "studies", "run.py"))
    modules = [".".join(path.relative_to(tmp_path).with_suffix("").parts) for path in tmp_path.glob("*/*/**/*.py")]
    code = f"import {', '.join(modules)}, sys; print(reshift.__file__, *sys.modules)"
    home, *loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert home.startswith(str(tmp_path)) and not {"snakemake", "pydantic", "seaborn"} & set(loaded)


@pytest.mark.parametrize(
    "module", ["reshift", "reshift.pipeline.configuration", "reshift.studies.listing", "reshift.cli.main"]
)
def test_light_imports(module):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True
    ).split()
    assert module in loaded
    assert not {"cvxpy", "snakemake", "openml", "matplotlib", "seaborn", "pandas", "sklearn", "scipy"} & set(loaded)
