"""Which changes of the code change a script's hash."""

import shutil
import sys
from pathlib import Path

import pytest

from reshift.core.errors import InputError
from reshift.pipeline import fingerprint, libraries
from reshift.pipeline.own_code import own_code, own_modules
from tests.support.data import ROOT


@pytest.fixture
def changes(tmp_path, monkeypatch):
    """Whether an edit, made in a copy of the package, changes a script's hash."""
    package = shutil.copytree(fingerprint.PACKAGE, tmp_path / "reshift", ignore=shutil.ignore_patterns("*.pyc"))
    monkeypatch.setattr(fingerprint, "PACKAGE", package)

    def hashed(script):
        for cached in (fingerprint._module, fingerprint._read_part):
            cached.cache_clear()
        (home,) = (path for path in ROOT.glob("scripts/*.py") if f"def {script}(" in path.read_text(encoding="utf-8"))
        return fingerprint.fingerprint(home, script)

    def compare(script, file, old, new):
        before, text = hashed(script), (package / file).read_text(encoding="utf-8")
        assert old in text
        (package / file).write_text(text.replace(old, new, 1) if old else text + new, encoding="utf-8")
        return hashed(script) != before

    return compare


@pytest.mark.parametrize(
    ("script", "file", "old", "new"),
    [
        ("fold_corpus", "core/errors.py", "", "# A comment.\n"),
        ("fold_corpus", "core/errors.py", "", "class NewError(Exception):\n    pass\n"),
        ("fold_corpus", "pipeline/folds/corpus.csv", "", "ISLR,OJ,Purchase,\n"),
        ("fold_corpus", "pipeline/folds/learners.py", "from a key of LEARNERS", "Another docstring"),
        ("shift_dataset", "core/adjust/adjusters.py", "", "STEPS = 1\n"),
        ("score_dataset", "plots/theme.py", "#0072B2", "#000000"),
    ],
)
def test_what_cannot_change_a_result_keeps_the_hash(changes, script, file, old, new):
    assert not changes(script, file, old, new)


@pytest.mark.parametrize(
    ("script", "file", "old", "new"),
    [
        ("fold_corpus", "pipeline/folds/learners.py", "n_neighbors=15", "n_neighbors=5"),
        ("fold_corpus", "core/seeds.py", "[:16]", "[:8]"),
        (
            "fold_corpus",
            "pipeline/folds/cross_validation.py",
            "import StratifiedKFold",
            "import KFold as StratifiedKFold",
        ),
        ("score_dataset", "core/adjust/adjusters.py", "", "METHODS.clear()\n"),
        ("score_dataset", "core/adjust/cvxpy_solver.py", "0.99", "0.9"),
        ("shift_dataset", "studies/thesis/shifts.py", "round(rate * len(remaining))", "int(rate * len(remaining))"),
        ("score_each_reading", "studies/thesis/settings.py", "update=values", "update={}"),
        ("draw_thesis", "plots/theme.py", "#0072B2", "#000000"),
        ("write_report", "studies/thesis/report/thesis.html", "", "<p>More.</p>"),
    ],
)
def test_what_can_change_a_result_changes_the_hash(changes, script, file, old, new):
    assert changes(script, file, old, new)


def test_kept_hashes_are_used_until_a_file_changes(tmp_path, monkeypatch):
    for folder in ("reshift", "scripts"):
        (tmp_path / folder).mkdir()
    monkeypatch.setattr(fingerprint, "PACKAGE", tmp_path / "reshift")
    (tmp_path / "scripts/job.py").write_text("from reshift.part import SIZE\ndef job(): print(SIZE)")

    def hashed(code):
        (tmp_path / "reshift/part.py").write_text(code)
        return fingerprint.fingerprints([tmp_path / "scripts/job.py"], tmp_path / "kept/hashes.json")["job"]

    first, second = hashed("SIZE = 1"), hashed("SIZE = 2")
    (tmp_path / "kept/hashes.json").write_text("damaged")
    assert first != second == hashed("SIZE = 2")
    monkeypatch.delattr(fingerprint, "fingerprint")
    assert hashed("SIZE = 2") == second


def test_two_scripts_may_each_have_a_function_of_one_name(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "PACKAGE", tmp_path / "reshift")
    scripts = [tmp_path / "dice.py", tmp_path / "cards.py"]

    def hashed(*results):
        for script, result in zip(scripts, results, strict=True):
            script.write_text(f"def summarise(): return {result}")
        return fingerprint.fingerprints(scripts, tmp_path / "kept.json")["summarise"]

    assert len({hashed(1, 2), hashed(3, 2), hashed(1, 3)}) == 3


@pytest.mark.parametrize(
    "line",
    [
        *("import reshift", "import reshift.core.arrays", "from reshift import adjust", "from .inner import f"),
        *("from reshift.core.arrays import *", "from reshift.core.arays import softmax", "def broken(:"),
    ],
)
@pytest.mark.parametrize("form", ["\n{}\ndef job(): pass", "def job():\n    {}"])
def test_code_that_the_hash_cannot_follow_is_refused(tmp_path, line, form):
    (script := tmp_path / "dice.py").write_text(form.format(line))
    with pytest.raises((InputError, SyntaxError), match=r"dice\.py, line 2"):
        fingerprint.fingerprints([script], tmp_path / "kept.json")


def function_fingerprint(file, name):
    return own_code([f"{file}:{name}"])[name]


MINE = '''import helper
SCALE = 2
def half(x):
    return x / SCALE
def shrink(x):
    """Words."""
    return helper.clip(half(x))  # a comment
def other(x):
    return x + 1
@register
def registered(x):
    return x + 3
'''


@pytest.mark.parametrize(
    ("file", "old", "new", "counts"),
    [
        ("my.py", "a comment", "another", False),
        ("my.py", "Words", "Others", False),
        ("my.py", "x + 1", "x + 2", False),
        ("helper.py", "# why", "# because", False),
        ("my.py", "SCALE = 2", "SCALE = 3", True),
        ("my.py", "x / SCALE", "x * SCALE", True),
        ("my.py", "x + 3", "x + 4", True),
        ("my.py", "def other(x):", "def other(x)", True),
        ("helper.py", "abs", "round", True),
    ],
)
def test_a_users_function_changes_with_what_it_can_reach(tmp_path, file, old, new, counts):
    (tmp_path / "my.py").write_text(MINE)
    (tmp_path / "helper.py").write_text("import my\nclip = abs  # why")
    before = function_fingerprint(tmp_path / "my.py", "shrink")
    assert [path.name for path in own_modules(tmp_path / "my.py")] == ["helper.py", "my.py"]
    (tmp_path / file).write_text((tmp_path / file).read_text().replace(old, new))
    assert (function_fingerprint(tmp_path / "my.py", "shrink") != before) == counts


def release(folder, name, version, requires=""):
    for old in folder.glob(f"{name}-*"):
        shutil.rmtree(old)
    record = folder / f"{name}-{version}.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n{requires}")
    (record / "top_level.txt").write_text(name)
    (folder / f"{name}.py").touch()
    for cached in (libraries.providers, libraries._release):
        cached.cache_clear()


def test_a_library_counts_by_its_version_and_those_that_it_requires(tmp_path, monkeypatch):
    site = tmp_path / "site-packages"
    release(site, "fitting", 1, "Requires-Dist: solving>=1\nRequires-Dist: drawing; extra == 'plots'\n")
    monkeypatch.syspath_prepend(site)
    monkeypatch.setattr(fingerprint, "PACKAGE", tmp_path / "reshift")
    (tmp_path / "scripts").mkdir()
    (script := tmp_path / "scripts/job.py").write_text("def job():\n    import fitting")

    def after(name, version):
        release(site, name, version)
        kept = fingerprint.fingerprints([script], tmp_path / "kept.json")
        return kept["job"], function_fingerprint(script, "job")

    first = after("solving", 1)
    assert after("drawing", 2) == first
    assert not set(after("solving", 2)) & set(first)


def test_a_users_function_changes_with_a_module_that_lies_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", list(sys.path))
    for folder in ("mine", "lib/far_away"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "mine/my.py").write_text(
        f"import sys\nsys.path.append({str(tmp_path / 'lib')!r})\ndef mine():\n    import far_away.part"
    )
    hashes = []
    for text in ("SIZE = 1", "SIZE = 1  # a comment", "SIZE = 2"):
        (tmp_path / "lib/far_away/part.py").write_text(text)
        hashes.append(own_code([f"{tmp_path}/mine/my.py:mine"]))
    assert hashes[0] == hashes[1] != hashes[2]


def test_a_users_function_that_calls_reshift_changes_with_it(tmp_path, monkeypatch):
    (tmp_path / "my.py").write_text("import reshift\ndef mine(): ...")
    before, read = function_fingerprint(tmp_path / "my.py", "mine"), Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"X = 1" * (path.name == "solver.py"))
    assert function_fingerprint(tmp_path / "my.py", "mine") != before
