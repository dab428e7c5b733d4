import io
from pathlib import Path

from reshift.pipeline.terminal import Transcript

OUTPUT = """Results folder: results/my run
Job stats:
total              4
3 jobs have missing provenance/metadata so that it in part cannot be used to trigger re-runs.
Execute 2 jobs...
reshift: prior shift yields no sets
Finished jobid: 2 (Rule: make_folds)
3 of 4 steps (75%) done
"""


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_only_what_is_meant_for_the_user_is_shown(capsys):
    transcript = Transcript()
    transcript.follow(io.StringIO(OUTPUT))
    stale, notice = capsys.readouterr().err.splitlines()
    assert "may be stale" in stale and notice == "reshift: prior shift yields no sets"
    assert transcript.started and transcript.folder == Path("results/my run")


def test_a_terminal_gets_a_bar(monkeypatch):
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    Transcript().follow(io.StringIO(OUTPUT + "reshift: again\n"))
    assert "3 of 4 jobs" in terminal.getvalue()
