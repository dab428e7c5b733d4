import pytest

from tests.support.pipeline import run


@pytest.mark.parametrize("source", ["corpus", "datasets", "files", "openml"])
def test_the_workflow_passes_snakemakes_lint(tmp_path, source):
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw/table.csv").touch()
    run(tmp_path, "--lint", source=source, datasets={"folder": "raw"}, files={"folder": "raw"})
