"""Files and names that have been released. Add to these; never change them."""

import inspect
import json
import pickle
import re
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
import yaml

import reshift
from reshift.cli.main import main
from reshift.pipeline.folds.openml.manifest import read_manifest
from reshift.pipeline.folds.stored import read_dataset
from reshift.pipeline.stored.results import read_results
from reshift.storage.versions import read_json
from reshift.studies.label_shift.data.stored import read_pools
from tests.support.data import ROOT, settings

V1, V2 = Path(__file__).parent / "v1", Path(__file__).parent / "v2"


def test_version_1_adjusters(tmp_path, capsys):
    adjuster = reshift.Adjuster.load(V1 / "adjuster.json")
    assert adjuster.prior == {"cat": 0.25, "dog": 0.75, "eel": 0}
    np.testing.assert_allclose(adjuster.transform([[0.4, 0.4, 0.2]]), [[0.25, 0.75, 0]], atol=1e-8)
    (tmp_path / "new.csv").write_text("region,score\ns,0.25\nn,0.25\n")
    assert main(["apply", str(V1 / "grouped.json"), str(tmp_path / "new.csv")]) == 0
    assert capsys.readouterr().out == "region,score\ns,0.5\nn,0\n"


def test_a_version_1_file_of_groups_in_python():
    adjuster = reshift.Adjuster.load(V1 / "grouped.json")
    assert (adjuster.groups_, adjuster.guaranteed_gain_) == ({"region": ["n", "s"]}, 0.125)
    assert adjuster.transform([0.25, 0.25], by=["s", "n"]) == [0.5, 0]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_what_the_first_release_pickled(tmp_path):
    named, closed, unfitted = pickle.loads((V1 / "adjuster.pickle").read_bytes())
    assert (named.classes_, named.guaranteed_gain_) == (["cat", "dog"], pytest.approx(0.115))
    named.save(tmp_path / "model.json")
    for adjuster in (named, reshift.Adjuster.load(tmp_path / "model.json")):
        np.testing.assert_allclose(adjuster.transform([[0.5, 0.5]]), [[0.25, 0.75]])
    assert closed.transform([[0.1, 0.9]] * 2) == [[1, 0]] * 2
    np.testing.assert_allclose(unfitted.fit_transform([[0.2, 0.8]]), [[0.5, 0.5]])
    wrapped = pickle.loads((V1 / "classifier.pickle").read_bytes())
    np.testing.assert_allclose(wrapped.predict_proba([[0]]), [[0.4, 0.6]])


def test_an_estimate_that_the_first_release_pickled():
    estimate = pickle.loads((V1 / "estimate.pickle").read_bytes())
    assert estimate.prior == pytest.approx([0.19500299, 0.80499701])
    assert estimate.calibrator.transform([0.4]) == pytest.approx([0.33045415])
    assert estimate.interval(0.5, resamples=9)[0] == pytest.approx([0.16499456, 0.55974957])


def test_version_2_adjusters(tmp_path, capsys):
    adjuster = reshift.Adjuster.load(V2 / "overlapping.json")
    assert adjuster.prior[0]["n"] == {"no": (0, 1), "yes": (0.625, 0.7)}
    assert adjuster.transform([0.0, 0.0], by=[["n", "s"], [1, 2]]) == pytest.approx([0.6875, 0.4375])
    (tmp_path / "new.csv").write_text("score\n0.5\n")
    assert main(["apply", str(V2 / "estimated.json"), str(tmp_path / "new.csv"), "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["shares_after"]["score"] == pytest.approx(0.662079) and summary["guaranteed_gain"] is None


def test_version_1_results():
    dataset = read_dataset(V1 / "folds.npz")
    assert (dataset.name, dataset.classes, dataset.labels.tolist()) == ("pets", ["cat", "dog"], [0, 1])
    assert (dataset.folds[0].rows.tolist(), dataset.folds[0].probs[0, 1], dataset.features[0, 0]) == ([1, 0], 0.75, 1.5)
    assert read_pools(V1 / "logits.npz").valid_logits.tolist() == [[[1, 2]]]
    assert read_manifest(V1 / "manifest.json")[0].runs[0].folds == ["0.1"]
    assert read_results(V1 / "table.parquet").to_dict("list") == {"dataset": ["pets"], "brier": [0.25]}
    assert read_json(V1 / "answer.json", "answer")["answer"] == [1, 2]


@pytest.mark.parametrize("release", [V1, V2], ids=["0.1", "0.2"])
def test_a_released_config_is_still_an_overlay(release):
    assert settings(**yaml.safe_load((release / "config.yaml").read_text())).seed == 2018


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


@pytest.mark.parametrize(
    ("name", "arguments"),
    {
        "adjust": "by classes logits as_frame",
        "Adjuster": "classes logits calibrator",
        "Adjuster.fit": "probs y sample_weight by",
        "Adjuster.transform": "probs by as_frame",
        "Adjuster.save": "path column",
        "AdjustedClassifier.fit": "X y sample_weight",
        "decide": "probs costs classes logits",
        "decompose": "logits sample_weight",
        "estimate_prior": "valid_weight target_weight valid_features target_features diagnose",
        "PriorEstimate.interval": "level resamples seed progress method",
    }.items(),
)
def test_keywords(name, arguments):
    assert set(arguments.split()) <= set(inspect.signature(attrgetter(name)(reshift)).parameters)


def test_attributes():
    fitted = "classes_ multipliers_ guaranteed_gain_ breakdown_tolerance_ groups_ group_guarantees_ loss_ tolerance_"
    assert {*fitted.split(), "disagreement_", "column_"} <= set(vars(reshift.Adjuster(0.5).fit([0.4])))
    parts = reshift.decompose([0.2, 0.6, 0.4, 0.8], [0, 0, 1, 1], folds=2)
    assert list(vars(parts))[:5] == ["total", "adjustment", "calibration", "remainder", "bga"]


SHARED_FLAGS = (
    "--output --label --column --positive --encoding --json --plot --negative --same-class --columns --logits "
    "--no-logits --weight --separator --header-row --quotes --decision --costs --by"
)


@pytest.mark.parametrize(
    ("command", "flags"),
    {
        "adjust": "--prior --method --loss --source-prior --tolerance --save",
        "apply": "",
        "estimate": "--validation --method --calibration --level --features --interval --no-interval --save",
    }.items(),
)
def test_flags(command, flags, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert set(f"{SHARED_FLAGS} {flags}".split()) <= set(re.findall(r"--[\w-]+", capsys.readouterr().out))


def test_the_keys_of_a_summary(tmp_path, capsys):
    path = tmp_path / "in.csv"
    path.write_text("s,y\n0.1,0\n0.3,0\n0.4,1\n0.6,0\n0.7,1\n0.9,1\n")
    shared = "rows rows_with_new_zeros shares_before shares_after method loss tolerance guaranteed_gain "
    shared += "breakdown_tolerance brier_before brier log_loss_before log_loss rows_missing rows_labelled "
    shared += "rows_with_new_class accuracy_before accuracy auc_before auc auc_rows notes "
    for line, keys in {
        "adjust --prior 0.4": "ranges disagreement",
        f"estimate --validation {path} --interval analytic": "guarantee_scope estimator calibration assumption prior "
        "level interval interval_method diagnosis",
    }.items():
        assert main([*line.split(), str(path), "--column", "s", "--label", "y", "--json"]) == 0
        assert set((shared + keys).split()) <= set(json.loads(capsys.readouterr().out))


@pytest.mark.parametrize("release", [V1, V2], ids=["0.1", "0.2"])
def test_rule_names(release):
    text = "".join(path.read_text() for path in [ROOT / "Snakefile", *ROOT.glob("workflow/rules/*.smk")])
    defined = re.findall(r"^(?:rule|checkpoint|use rule \w+ as) (\w+)(?: with)?:", text, re.MULTILINE)
    assert set((release / "rules.txt").read_text().split()) <= set(defined)
