import subprocess

from reshift.pipeline.origins import commit_of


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
