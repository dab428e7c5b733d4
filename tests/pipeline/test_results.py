import pandas as pd
import pytest

from reshift.core.errors import InputError
from reshift.pipeline.stored.results import read_results, write_results


def test_result_tables_carry_a_version_and_no_formulas(tmp_path):
    frame = pd.DataFrame({"name": ["=1+1"], "value": [-1.5]})
    write_results(tmp_path / "ours.parquet", frame)
    pd.testing.assert_frame_equal(read_results(tmp_path / "ours.parquet"), frame)
    frame.to_parquet(tmp_path / "other.parquet")
    with pytest.raises(InputError, match="not a reshift table"):
        read_results(tmp_path / "other.parquet")
    write_results(tmp_path / "ours.csv", frame)
    assert (tmp_path / "ours.csv").read_text() == "name,value\n'=1+1,-1.5\n"
