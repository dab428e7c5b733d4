import re
import shutil

import pytest
from reshift.pipeline.plan import Plan

from reshift.core.errors import InputError
from tests.support.data import ROOT, config, settings


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sede": 1}, "key sede is unknown; did you mean 'seed'?"),
        ({"filters": {"min_row": 1}}, "key filters.min_row is unknown; did you mean 'min_rows'?"),
        ({"shifts": {"rates": [0.1, 1.5]}}, "key shifts.rates: Input should be less than 1 (got 1.5)"),
        ({"shifts": {"rates": [0.1, 0.1]}}, "key shifts.rates: a value appears twice"),
        ({"shifts": {"combinations": ["prior+concpt"]}}, "key shifts.combinations: 'concpt' is unknown"),
        ({"shifts": {"combinations": ["prior+concept", "concept+prior"]}}, "appears twice"),
        ({"filters": {"brier": [0.5, 0.02]}}, "key filters.brier: give the lower limit first"),
        ({"corpus": {"datasets": ["AER/HDMA"]}}, "did you mean 'AER/HMDA'?"),
        ({"source": "opeml"}, "key source: 'opeml' is unknown"),
        ({"source": "files"}, "key files.folder"),
        ({"source": "openml", "openml": {"manifest": "none.json"}}, "key openml.manifest: there is no file"),
        ({"output": "a{b}"}, "key output"),
        (
            {"label_shift": {"designs": {"digits": {"size": [5]}}}},
            "key label_shift.designs.digits.size is unknown; did you mean 'sizes'?",
        ),
    ],
)
def test_a_bad_key_is_named(changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Plan(config(**changes), ROOT / "scripts/run_stage.py")


def test_nested_values_from_the_command_line_arrive_as_text():
    chosen = settings(filters={"min_rows": "50"}, shifts={"rates": ["0.5"]}, files={"fold": "null"})
    assert (chosen.filters.min_rows, chosen.shifts.rates, chosen.files.fold) == (50, [0.5], None)


def test_a_folder_keeps_to_its_source_its_config_and_its_records(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RESHIFT_CONFIG", "")
    script = ROOT / "scripts/run_stage.py"
    assert Plan(config(source="openml"), script).output.as_posix() == "results/openml"
    Plan(config(), script).start()
    with pytest.raises(InputError, match="holds results of the source 'corpus'"):
        Plan(config(source="openml", output="results"), script)
    assert Plan(config(seed=5), script, remote=True).settings.seed == 2018
    shutil.rmtree(".snakemake")
    with pytest.raises(InputError, match="may be stale"):
        Plan(config(), script)
