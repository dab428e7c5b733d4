"""What only a process of its own can show: closed streams, signals, and what is imported."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from reshift import Adjuster

TABLE = "a,b\n0.25,0.75\n"


@pytest.fixture(autouse=True)
def files(command):
    Path("in.csv").write_text(TABLE)
    Adjuster([0.25, 0.75], classes=["a", "b"]).fit([[0.25, 0.75]]).save("m.json")


def test_with_standard_error_closed_the_table_comes_alone(command, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert command("apply m.json in.csv") == TABLE
    sys.stderr.close()


@pytest.mark.parametrize(("stream", "line"), [("stdout", "in.csv"), ("stdout", "in.csv --json"), ("stdin", "-")])
def test_a_closed_stream_matters_only_if_it_is_needed(command, monkeypatch, stream, line):
    monkeypatch.setattr(sys, stream, None)
    assert "is closed" in command(f"apply m.json {line}", fails=True)
    command("apply m.json in.csv -o out.csv")
    assert Path("out.csv").read_text() == TABLE


def test_the_input_is_closed_before_it_is_replaced(command, monkeypatch):
    opened, open_file, replace = [], Path.open, Path.replace

    def noting(path, *arguments, **more):
        opened.append(open_file(path, *arguments, **more))
        return opened[-1]

    def as_on_windows(draft, final):
        assert opened and all(file.closed for file in opened)
        return replace(draft, final)

    monkeypatch.setattr(Path, "open", noting)
    monkeypatch.setattr(Path, "replace", as_on_windows)
    command("apply m.json in.csv -o in.csv")


def test_a_stopped_command_leaves_no_draft():
    line = [sys.executable, "-m", "reshift", "apply", "m.json", "-", "-o", "out.csv"]
    with subprocess.Popen(line, stdin=subprocess.PIPE) as process:
        process.stdin.write(b"a,b\n" + b"0.25,0.75\n" * 800_000)
        process.stdin.flush()
        while not list(Path().glob(".*.part")) and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
        assert process.wait(30) == 128 + signal.SIGTERM
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "m.json"]


def test_a_single_file_needs_no_slow_import():
    program = """
import sys
from reshift.cli.main import main
for line in ("adjust in.csv --prior a=1,b=1 -o out.parquet", "apply m.json out.parquet --decision -o out.jsonl"):
    sys.argv[1:] = line.split()
    assert main() == 0
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "pyarrow.parquet" in loaded and not {"pandas", "scipy", "tqdm", "narwhals"} & set(loaded)


def test_names_that_the_terminal_cannot_show_are_escaped_in_a_summary_and_whole_in_sql():
    def printed(line):
        variables = os.environ | {"PYTHONIOENCODING": "ascii"}
        return subprocess.check_output([sys.executable, "-m", "reshift", *line.split()], env=variables).decode()

    Path("cities.csv").write_text("Köln,Graz,y\n" + "0.4,0.6,Köln\n0.3,0.7,Graz\n0.5,0.5,\n", encoding="utf-8")
    assert "K\\xf6ln" in printed("count cities.csv --label y")
    assert '"Zürich"' in printed("export m.json --sql sqlite --table Zürich")
