"""The names by which a correction is exported. Add; never change."""

import pyarrow as pa
import pytest

import reshift
from reshift.cli.main import main
from tests.support.sql import in_duckdb


def test_to_sql_and_export(tmp_path, capsys):
    fitted = reshift.Adjuster({"n": 0.3}, loss="brier", classes=["no", "yes"]).fit([0.1, 0.3], by=["n", "n"])
    fitted.save(tmp_path / "model.json")
    query = fitted.to_sql(dialect="duckdb", table="t", schema="main", columns="p", by="g", unknown="keep")
    names, rows = in_duckdb(query, "t", pa.table({"p": [0.5, 0.5], "g": ["n", "s"]}))
    assert names == ["p", "g", "adjusted_p"]
    assert {row[1]: row[2] for row in rows} == pytest.approx({"n": 0.6, "s": 0.5})
    line = [
        "export",
        str(tmp_path / "model.json"),
        "--table",
        "t",
        "--schema",
        "main",
        "--by",
        "g",
        "--unknown",
        "keep",
    ]
    for columns in (["--column", "p"], ["--columns", "yes=p"]):
        assert main([*line, *columns, "--sql", "duckdb"]) == 0
        assert capsys.readouterr().out == f"{query}\n"
    for dialect in ("bigquery", "databricks", "postgres", "snowflake", "spark", "sqlite"):
        assert "adjusted_p" in fitted.to_sql(dialect, "t", columns="p")
