"""The files and names of diagnosing and recalibrating. Add to these; never change them."""

import inspect
from pathlib import Path

import numpy as np
import pytest

import reshift
from reshift.cli.main import main
from reshift.studies.natural.data.stored import read_natural

FILES = Path(__file__).parent / "v2"


def test_a_version_1_recalibrator(tmp_path, capsys):
    loaded = reshift.Recalibrator.load(FILES / "recalibrator.json")
    assert (loaded.classes_, loaded.scale_, loaded.label_counts_.tolist()) == (["cat", "dog"], 2, [1, 4])
    assert (loaded.bias_[0], loaded.column_) == (0, None)
    np.testing.assert_allclose(loaded.transform([[0.75, 0.25], [0.5, 0.5]]), [[0.75, 0.25], [0.25, 0.75]])
    (tmp_path / "new.csv").write_text("dog,cat\n0.5,0.5\n")
    assert main(["apply", str(FILES / "recalibrator.json"), str(tmp_path / "new.csv")]) == 0
    assert list(map(float, capsys.readouterr().out.split()[1].split(","))) == pytest.approx([0.75, 0.25])


def test_a_version_1_natural_task():
    task = read_natural(FILES / "task.npz")
    assert (task.name, task.kind, task.targets, task.categories["shop"]) == ("pets", "time", ["2020"], ["north"])
    assert (task.places.tolist(), task.features["age"][0], task.probs["logistic"][2, 1]) == ([-2, -1, 0], 1.5, 0.75)


@pytest.mark.parametrize(
    ("name", "arguments"),
    {
        "diagnose": "valid_probs valid_labels target_probs valid_features target_features logits classes",
        "recalibrate": "probs labels classes logits as_frame",
        "Recalibrator": "classes logits",
    }.items(),
)
def test_arguments(name, arguments):
    assert name in reshift.__all__
    assert list(inspect.signature(getattr(reshift, name)).parameters)[: len(arguments.split())] == arguments.split()


def test_the_fields_of_a_diagnosis():
    scores, labels = np.linspace(0.1, 0.9, 100), np.arange(100) % 2
    found = reshift.diagnose(scores, labels, scores, valid_features=scores, target_features=scores + 1)
    fields = "verdict reason advice caveat evidence p_no_shift p_prior_shift features_tested enough_rows"
    assert isinstance(found, reshift.Diagnosis) and set(fields.split()) <= set(found.as_dict()) & set(dir(found))
    assert {"feature", "aspect", "category", "expected", "observed", "z"} <= set(vars(found.evidence[0]))


@pytest.mark.parametrize(
    ("command", "flags"),
    {
        "diagnose": "--validation --label --features --by --json --plot --column --positive",
        "recalibrate": "--label --save --output --json --plot --column --positive",
    }.items(),
)
def test_flags(command, flags, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert set(flags.split()) <= set(capsys.readouterr().out.split())
