"""The files and names of tracking, counting and recalibrating by group. Add to these; never change them."""

import inspect
import json
from pathlib import Path

import pytest

import reshift
from reshift.cli.main import main

FILES = Path(__file__).parent / "v3"
SCORES, LABELS, WEEKS = [0.2, 0.7, 0.4, 0.9], [0, 1, 1, 1], [1, 1, 2, 2]
COLUMNS = "period rows labels_known scored loss_before loss_after loss_compared gain scale"
COLUMNS += " predicted_1 corrected_1 true_1 bias_1"


def test_a_saved_recalibration_by_group():
    loaded = reshift.load(FILES / "recalibrator-by-group.json")
    corrected = loaded.transform([0.5] * 3, by=["n", "s", "w"], unknown="overall")
    assert corrected == pytest.approx([0.53269257, 0.46730743, 0.5])
    assert (loaded.groups_, loaded.group_biases_.shape) == ({"shop": ["n", "s"]}, (2, 2))
    assert loaded.group_scales_ == pytest.approx([1.10505262] * 2)


@pytest.mark.parametrize(
    ("name", "arguments"),
    {
        "recalibrate": "sample_weight by",
        "Recalibrator": "unknown",
        "count": "probs labels by level sample_weight classes logits",
        "track": "probs labels period delay sample_weight compare loss classes logits as_frame",
    }.items(),
)
def test_arguments(name, arguments):
    assert name in reshift.__all__
    assert set(arguments.split()) <= set(inspect.signature(getattr(reshift, name)).parameters)


def test_the_fields_of_a_history_and_a_count():
    history, found = reshift.track(SCORES, LABELS, period=WEEKS, compare=SCORES), reshift.count(SCORES, LABELS)
    assert isinstance(history, reshift.History) and isinstance(found, reshift.Count)
    assert {"probs", "correction", "table", "gain", "compared_gain", "harmed"} <= set(dir(history))
    assert set(COLUMNS.split()) <= set(history.table) and history.gain._fields == ("estimate", "low", "high")
    assert {"shares", "low", "high", "level", "classes", "groups"} <= set(dir(found))


@pytest.mark.parametrize(
    ("line", "keys"),
    {
        "track --period week --delay 1 --compare w --loss log": "rows loss gain compared_gain harmed periods",
        "count --level 0.9": "rows rows_labelled level shares low high",
        "count --by week": "groups",
        "recalibrate --by week --unknown overall": "groups scale bias",
    }.items(),
)
def test_flags_and_keys(line, keys, tmp_path, capsys):
    (tmp_path / "in.csv").write_text("score,y,week,w\n0.2,0,1,1\n0.7,1,1,1\n0.4,1,2,0.5\n0.9,1,2,1\n")
    assert main([*f"{line} --column score --label y --weight w --json".split(), str(tmp_path / "in.csv")]) == 0
    assert set(keys.split()) <= set(json.loads(capsys.readouterr().out))
