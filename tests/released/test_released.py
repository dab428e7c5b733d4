"""Files and names that have been released. Add to these; never change them."""

import inspect
import re
from pathlib import Path

import numpy as np
import pytest
import yaml

import reshift
from reshift.cli.main import main
from reshift.storage.folds import read_dataset
from reshift.storage.logits import read_pools
from reshift.storage.manifest import read_manifest
from reshift.storage.results import read_results
from reshift.storage.versions import read_json
from tests.support.data import ROOT, settings

V1 = Path(__file__).parent / "v1"


def test_version_1_adjusters(tmp_path, capsys):
    adjuster = reshift.Adjuster.load(V1 / "adjuster.json")
    assert adjuster.prior == {"cat": 0.25, "dog": 0.75, "eel": 0}
    np.testing.assert_allclose(adjuster.transform([[0.4, 0.4, 0.2]]), [[0.25, 0.75, 0]], atol=1e-8)
    (tmp_path / "new.csv").write_text("region,score\ns,0.25\nn,0.25\n")
    assert main(["apply", str(V1 / "grouped.json"), str(tmp_path / "new.csv")]) == 0
    assert capsys.readouterr().out == "region,score\ns,0.5\nn,0\n"


def test_version_1_results():
    dataset = read_dataset(V1 / "folds.npz")
    assert (dataset.name, dataset.classes, dataset.labels.tolist()) == ("pets", ["cat", "dog"], [0, 1])
    assert (dataset.folds[0].rows.tolist(), dataset.folds[0].probs[0, 1], dataset.features[0, 0]) == ([1, 0], 0.75, 1.5)
    assert read_pools(V1 / "logits.npz").valid_logits.tolist() == [[[1, 2]]]
    assert read_manifest(V1 / "manifest.json")[0].runs[0].folds == ["0.1"]
    assert read_results(V1 / "table.parquet").to_dict("list") == {"dataset": ["pets"], "brier": [0.25]}
    assert read_json(V1 / "answer.json", "answer")["answer"] == [1, 2]


def test_a_version_1_config_is_still_an_overlay():
    assert settings(**yaml.safe_load((V1 / "config.yaml").read_text())).seed == 2018


@pytest.mark.parametrize(
    ("name", "arguments"),
    {
        "adjust": "probs prior method loss source_prior sample_weight tolerance",
        "Adjuster": "prior method loss source_prior tolerance",
        "AdjustedClassifier": "estimator prior method loss source_prior tolerance",
        "estimate_prior": "valid_probs valid_labels target_probs method calibration logits classes",
        "decompose": "probs labels loss calibration folds classes",
        "Mahalanobis": "matrix",
        "SeparableDivergence": "generator derivative second_derivative inverse_derivative negative name",
        "ConvexDivergence": "generator gradient name",
    }.items(),
)
def test_arguments(name, arguments):
    assert list(inspect.signature(getattr(reshift, name)).parameters)[: len(arguments.split())] == arguments.split()


def test_rule_names():
    text = "".join(path.read_text() for path in [ROOT / "Snakefile", *ROOT.glob("workflow/rules/*.smk")])
    assert set((V1 / "rules.txt").read_text().split()) <= set(re.findall(r"(?:rule|checkpoint) (\w+):", text))
