"""A table that a study cannot read is refused with advice that `reshift run` can follow."""

import pytest

from tests.support.pipeline import run

ROWS = "a,0.6,0.4\nb,0.3,0.7\n" * 60


@pytest.mark.parametrize(
    ("source", "text", "cause"),
    [
        ("files", "label,left,right\n" + ROWS, "no probability column for the class 'a'"),
        ("datasets", "label,a,b\n" + ROWS + "a,1\n", "row 122 has 2 cells"),
    ],
    ids=["predictions", "raw table"],
)
def test_no_flag_of_another_command_is_advised(tmp_path, source, text, cause):
    (table := tmp_path / "tables/in.csv").parent.mkdir()
    table.write_text(text)
    keys = {"source": source, source: {"folder": "tables", "label": "label"}}
    said = run(tmp_path, "folds", fails=True, **keys)
    assert cause in said and "one header row" in said and " --" not in said
    table.write_text("label,a,b\n" + ROWS)
    run(tmp_path, "folds", **keys)
