import pytest

from reshift.cli.main import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a line in an empty folder. It returns standard output, or the error; `said` keeps standard error."""
    monkeypatch.chdir(tmp_path)

    def call(line, *more, fails=False):
        status = main([*line.split(), *more])
        out, call.said = capsys.readouterr()
        assert status == fails, call.said
        return call.said if fails else out

    return call
