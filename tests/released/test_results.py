"""What a release's pipeline downloaded, computed or was configured with still opens. Never change these files."""

from pathlib import Path

import yaml

from reshift.pipeline.folds.openml.manifest import read_manifest
from reshift.pipeline.folds.stored import read_dataset
from reshift.pipeline.stored.results import read_results
from reshift.storage.versions import read_json
from reshift.studies.label_shift.data.stored import read_pools
from reshift.studies.natural.data.stored import read_natural
from tests.support.data import settings

V1, V2, V3 = (Path(__file__).with_name(release) for release in ("v1", "v2", "v3"))


def test_folds():
    dataset = read_dataset(V1 / "folds.npz")
    assert (dataset.name, dataset.classes, dataset.labels.tolist()) == ("pets", ["cat", "dog"], [0, 1])
    assert (dataset.folds[0].rows.tolist(), dataset.folds[0].probs[0, 1], dataset.features[0, 0]) == ([1, 0], 0.75, 1.5)


def test_logits():
    assert read_pools(V1 / "logits.npz").valid_logits.tolist() == [[[1, 2]]]


def test_downloads():
    assert read_manifest(V1 / "manifest.json")[0].runs[0].folds == ["0.1"]
    assert read_json(V1 / "answer.json", "answer")["answer"] == [1, 2]


def test_a_table_of_results():
    assert read_results(V1 / "table.parquet").to_dict("list") == {"dataset": ["pets"], "brier": [0.25]}


def test_a_natural_task():
    task = read_natural(V2 / "task.npz")
    assert (task.name, task.kind, task.targets, task.categories["shop"]) == ("pets", "time", ["2020"], ["north"])
    assert (task.places.tolist(), task.features["age"][0], task.probs["logistic"][2, 1]) == ([-2, -1, 0], 1.5, 0.75)


def test_provenance():
    stored = read_json(V3 / "provenance.json", "provenance")
    assert stored["seed"] == 2018 and list(stored["sha256"]) == ["my.py"] and len(stored["commit"]) == 40


def test_configs():
    copied, own = (settings(**yaml.safe_load((V3 / name).read_text())) for name in ("config.yaml", "pipeline.yaml"))
    assert copied.seed == 2018 and "cifar10-ferrer" in copied.label_shift.designs
    assert (own.natural.tables["shop"].period, own.natural.tables["wards"].site) == ("month", "hospital")
