import subprocess

from reshift.pipeline.provenance import commit_of
from tests.support import pipeline


def test_another_version_of_a_library_is_recorded(tmp_path):
    target = "results/quick/provenance.json"
    pipeline.run(tmp_path, target)
    (tmp_path / "mlxtend-99.dist-info").mkdir()
    (tmp_path / "mlxtend-99.dist-info/METADATA").write_text("Name: mlxtend\nVersion: 99\n")
    pipeline.run(tmp_path, target)
    assert '"mlxtend": "99"' in (tmp_path / target).read_text()


def test_the_commit_is_that_of_the_clone_and_says_whether_it_was_edited(tmp_path):
    def git(*words):
        identity = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
        return subprocess.check_output(["git", "-C", tmp_path, *identity, *words], text=True).strip()

    (tmp_path / "Snakefile").touch()
    (tmp_path / "notes.txt").touch()
    for words in (["init", "-q"], ["add", "Snakefile"], ["commit", "-qm", "Begin"]):
        git(*words)
    assert commit_of(tmp_path) == {"commit": git("rev-parse", "HEAD"), "edited": False}
    (tmp_path / "Snakefile").write_text("changed")
    assert commit_of(tmp_path)["edited"]
    # An installation inside the user's own repository.
    (tmp_path / "venv").mkdir()
    assert commit_of(tmp_path / "venv")["commit"] != git("rev-parse", "HEAD")
