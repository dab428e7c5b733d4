"""The package loads its public names on first use, and type checkers must see the same ones."""

import ast
from pathlib import Path

import reshift


def test_programs_and_type_checkers_find_the_same_names():
    tree = ast.parse(Path(reshift.__file__).read_text(encoding="utf-8"))
    imports = next(node for node in tree.body if isinstance(node, ast.If)).body
    declared = {alias.name: node.module.removeprefix("reshift.") for node in imports for alias in node.names}
    assert declared == reshift._HOMES
    assert set(declared) == {*reshift.__all__, "AdjustedClassifier"} <= set(dir(reshift))
    assert all(getattr(reshift, name).__name__ == name for name in reshift.__all__)
    assert not hasattr(reshift, "adjsut")
