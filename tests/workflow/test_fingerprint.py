"""Which changes of the code change a script's hash."""

import shutil

import pytest

from reshift.pipeline import fingerprint
from tests.support.data import ROOT


@pytest.fixture
def changes(tmp_path, monkeypatch):
    """Whether an edit, made in a copy of the package, changes a script's hash."""
    package = shutil.copytree(fingerprint.PACKAGE, tmp_path / "reshift", ignore=shutil.ignore_patterns("*.pyc"))
    monkeypatch.setattr(fingerprint, "PACKAGE", package)

    def hashed(script):
        for cached in (fingerprint._module, fingerprint._read_part, fingerprint.fingerprint):
            cached.cache_clear()
        return fingerprint.fingerprint(ROOT / "scripts" / f"{script}.py")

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
        ("fold_corpus", "sources/corpus.csv", "", "ISLR,OJ,Purchase,\n"),
        ("fold_corpus", "sources/learners.py", "From a key of LEARNERS", "Another docstring"),
        ("shift_dataset", "core/adjust/adjusters.py", "", "STEPS = 1\n"),
        ("score_dataset", "figures/theme.py", "#0072B2", "#000000"),
    ],
)
def test_what_cannot_change_a_result_keeps_the_hash(changes, script, file, old, new):
    assert not changes(script, file, old, new)


@pytest.mark.parametrize(
    ("script", "file", "old", "new"),
    [
        ("fold_corpus", "sources/learners.py", "n_neighbors=15", "n_neighbors=5"),
        ("fold_corpus", "core/seeds.py", "[:16]", "[:8]"),
        ("fold_corpus", "sources/cross_validation.py", "import StratifiedKFold", "import KFold as StratifiedKFold"),
        ("score_dataset", "core/adjust/adjusters.py", "", "METHODS.clear()\n"),
        ("score_dataset", "core/adjust/cvxpy_solver.py", "0.99", "0.9"),
        ("shift_dataset", "studies/thesis/shifts.py", "round(rate * len(remaining))", "int(rate * len(remaining))"),
        ("draw_thesis", "figures/theme.py", "#0072B2", "#000000"),
        ("write_report", "report/templates/thesis.html", "", "<p>More.</p>"),
    ],
)
def test_what_can_change_a_result_changes_the_hash(changes, script, file, old, new):
    assert changes(script, file, old, new)
