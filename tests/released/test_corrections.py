"""The one correction: its names, and files of its format. Add to these; never change them."""

import inspect
import re
from pathlib import Path

import pytest

import reshift
from reshift.cli.main import main

HERE = Path(__file__).parent


def test_version_1_of_a_correction():
    loaded = reshift.load(HERE / "v3" / "correction.json")
    assert (loaded.groups_, loaded.classes_, loaded.unknown) == ({"region": ["n", "s"]}, ["no", "yes"], "overall")
    assert loaded.transform([0.5] * 3, by=["n", "s", "new"]) == pytest.approx([0.24352947, 0.55025017, 0.40031029])
    assert loaded.guaranteed_gain_ == pytest.approx(0.04191798) and loaded.calibrator.label_counts_.tolist() == [1, 3]


def test_load_opens_the_earlier_formats():
    assert reshift.load(HERE / "v2" / "recalibrator.json").transform([0.5]) == pytest.approx([0.75])
    grouped = reshift.load(HERE / "v1" / "grouped.json")
    assert grouped.transform([0.25], by=["new"], unknown="keep") == [0.25]
    with pytest.raises(reshift.InputError, match="older file"):
        grouped.transform([0.25], by=["new"], unknown="overall")


def test_names():
    assert "unknown" in inspect.signature(reshift.Adjuster).parameters
    assert "unknown" in inspect.signature(reshift.Adjuster.transform).parameters
    assert "calibrator" in inspect.signature(reshift.AdjustedClassifier).parameters
    for kind in (reshift.Adjuster, reshift.Recalibrator):
        assert {"get_params", "set_params", "set_output", "get_feature_names_out"} <= set(dir(kind))


@pytest.mark.parametrize(("command", "flags"), [("adjust", {"--calibrator", "--unknown"}), ("apply", {"--unknown"})])
def test_flags(command, flags, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert flags <= set(re.findall(r"--[\w-]+", capsys.readouterr().out))
