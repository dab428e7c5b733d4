import io
import logging
from contextlib import redirect_stderr
from pathlib import Path
from types import SimpleNamespace

from reshift.pipeline.terminal import Transcript
from snakemake_logger_plugin_reshift import LogHandler


def output(*items, dry=False):
    """Text goes out as it is, and a dictionary as an event through the plug-in."""
    handler = LogHandler(SimpleNamespace(dryrun=dry), None)
    with redirect_stderr(io.StringIO()) as stream:
        for item in items:
            stream.write(item) if isinstance(item, str) else handler.emit(logging.makeLogRecord(item))
    return stream.getvalue().splitlines()


RUN = [
    {"event": "results_folder", "folder": "results/my run"},
    {"event": "workflow_started"},
    {"event": "run_info", "stats": {"total": 4}},
    "Any words of Snakemake's own\n",
    {"event": "job_started"},
    "reshift: prior shift yields no sets",
    {"event": "progress", "done": 3, "total": 4},
    "\n",
]


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_only_what_is_meant_for_the_user_is_shown(capsys):
    transcript = Transcript()
    transcript.follow(output(*RUN))
    assert capsys.readouterr().err == "reshift: prior shift yields no sets\nreshift: 3 of 4 jobs are done\n"
    assert transcript.started and transcript.is_run and transcript.folder == Path("results/my run")


def test_a_terminal_gets_a_bar(monkeypatch):
    lines = output(*RUN, "reshift: again\n")
    monkeypatch.setattr("sys.stderr", terminal := Terminal())
    Transcript().follow(lines)
    assert "3 of 4 jobs" in terminal.getvalue()


def test_a_dry_run_tells_only_of_its_errors():
    transcript = Transcript()
    transcript.follow(output(*RUN, {"event": "error", "message": "bad\nkey"}, dry=True))
    assert not transcript.is_run and transcript.failure() == ["bad", "key"]
