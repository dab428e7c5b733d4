"""Selecting and reading runs, from a server on the loopback interface."""

import re
import shutil
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from reshift.core.bregman.generators import BRIER
from reshift.core.errors import InputError
from reshift.pipeline.fetching.download import ServiceError
from reshift.pipeline.folds.openml import selection
from reshift.pipeline.folds.openml.cost import describe_cost
from reshift.pipeline.folds.openml.datasets import parse_dataset
from reshift.pipeline.folds.openml.folds import parse_run
from reshift.pipeline.folds.openml.replies import ListedTask
from reshift.pipeline.folds.openml.service import Service
from reshift.pipeline.folds.openml.steps import select_runs
from reshift.pipeline.stored.results import read_results, write_results
from reshift.storage.versions import read_json, write_json
from tests.support.openml_study import fetched, openml_settings, selecting, stock


@pytest.fixture
def select(server, tmp_path):
    return selecting(server, tmp_path)


def brier(dataset, run):
    folds = [fold for fold in dataset.folds if fold.model.endswith(f"(run {run})")]
    return np.concatenate([BRIER.loss(fold.probs.T, dataset.labels[fold.rows]) for fold in folds]).mean()


def test_the_recorded_files(server, select, shared):
    samples = shared / "openml" / "samples"

    def text(name):
        return (samples / name).read_text(encoding="utf-8")

    ids = {}
    for name in ("balance-scale", "iris", "diabetes", "anneal"):
        did = ids[name] = int(re.search(r"<oml:id>(\d+)", text(f"{name}/description.xml"))[1])
        server.add_recorded(f"data/{did}", text(f"{name}/description.xml"), file=f"files/{name}")
        server.pages[f"files/{name}"] = (samples / name / "dataset.arff").read_bytes()
    for name in ("balance-scale/task_19", "balance-scale/task_20", "iris/task_59", "anneal/task_6"):
        server.add_recorded(f"task/{name.rpartition('_')[2]}", text(f"{name}.xml"))
    for name in (
        "balance-scale/run_219",
        "balance-scale/run_220",
        "balance-scale/run_221",
        "iris/run_26936",
        "iris/run_539275",
        "other/learning_curve_run_1",
    ):
        run = name.rpartition("_")[2]
        server.add_recorded(f"run/{run}", text(f"{name}.xml"), file=f"files/predictions-{run}")
        server.pages[f"files/predictions-{run}"] = text(f"{name}_predictions.arff")
    server.add_task(115, ids["diabetes"], 768)
    server.add_run(115, 115, text("diabetes/task_115_predictions.arff"))
    server.add_run(2013, 59, text("iris/rowid_2013_predictions.arff"), ids["iris"])
    server.add_run(6, 6, text("anneal/task_6_predictions.arff"), ids["anneal"])

    datasets, skipped = select(runs=[219, 220, 221, 26936, 539275, 1, 115, 2013, 6])
    by_name = {dataset.name.split(" (")[0]: dataset for dataset in datasets}
    assert {name: len(dataset.folds) for name, dataset in by_name.items()} == {
        "balance-scale": 10,
        "diabetes": 10,
        "iris": 20,
    }
    scores = [brier(by_name[name], run) for name, run in (("balance-scale", 221), ("diabetes", 115), ("iris", 2013))]
    assert scores == pytest.approx([0.357814, 0.349165, 0.104386], abs=1e-6)
    reasons = dict(zip(skipped["run_id"], skipped["reason"], strict=True))
    expected = dict.fromkeys([219, 220, 539275], "only 0 and 1") | {
        26936: "names dataset 10",
        1: "several input datasets",
        6: "shifted",
    }
    assert reasons.keys() == expected.keys() and all(expected[run] in reasons[run] for run in expected)

    iris = parse_dataset((samples / "iris/dataset.arff").read_bytes(), "iris", "class")
    with pytest.raises(InputError, match="learning curve"):
        parse_run((samples / "other/learning_curve_run_1_predictions.arff").read_bytes(), iris, "", 0.9)
    assert parse_dataset((samples / "kr-vs-kp/dataset.arff").read_bytes(), "", "class").features.shape == (3196, 0)


@pytest.mark.parametrize(
    ("classes", "sparse"),
    [(("L", "B", "R"), False), (("TRUE", "FALSE"), False), (("é b", "confidence.x"), False), (("1", "0"), True)],
)
def test_every_layout_gives_the_same_folds(server, select, classes, sparse):
    server.add_dataset(1, classes, sparse=sparse)
    layouts = [("weka", None), ("python", None), ("python", "swapped"), ("r", None), ("2013", None)]
    for run, layout in enumerate(layouts, 1):
        server.add_run(run, 1, server.predictions(1, *layout))
    (dataset,), skipped = select()
    _, labels, probs = server.labels[1]
    assert skipped.empty and len(dataset.folds) == 15 and dataset.classes == list(classes)
    assert (dataset.labels == labels).all() and dataset.features.shape == (2100, 1)
    for fold in dataset.folds:
        np.testing.assert_allclose(fold.probs, probs[fold.rows], atol=1e-6)


def test_unusable_runs_are_skipped_each_for_its_reason(server, select):
    server.add_dataset(1, ("L", "B", "R"))
    good = server.predictions(1)
    lines = good.splitlines(keepends=True)
    bad = {
        "only 0 and 1": server.predictions(1, defect="hard").replace("0.0,0.0,0.0", "1.0,0.0,0.0"),
        "mislabelled": server.predictions(1, defect="mislabelled"),
        "shifted": server.predictions(1, defect="shifted"),
        "sum to 0": server.predictions(1, defect="all zero"),
        "names no predictions file": "",
        "HTTP 404": None,
        "not valid ARFF": good + "0 0 0\n",
        "no data rows": good[: good.index("@data") + 6],
        "the cell is blank": "".join(lines[:-1]) + "0,?" + lines[-1][3:],
        "incomplete": "".join(lines[:-50]),
        "twice": good + lines[-1],
        "are not the dataset's": good.replace("confidence.L", "confidence.X"),
    }
    for run, predictions in enumerate([*bad.values(), good], 1):
        server.add_run(run, 1, predictions)
    server.add_dataset(2)
    server.add_dataset(3, tuple("abcdefghi"))
    server.add_run(30, 3, server.predictions(3))
    (dataset,), skipped = select()
    assert len(dataset.folds) == 3
    for expected, reason in zip([*bad, "no evaluated run of task 2", "has 9 classes"], skipped["reason"], strict=True):
        assert expected in reason


def test_folds_are_spread_and_nothing_more_is_downloaded(server, select):
    stock(server)
    datasets, _ = select(folds=3)
    assert [len(dataset.folds) for dataset in datasets] == [1, 1, 1]
    assert len(fetched(server, "dataset")) == len(fetched(server, "predictions")) == 3
    datasets, _ = select(folds=13)
    assert sorted(len(dataset.folds) for dataset in datasets) == [3, 3, 3, 4]
    assert len(fetched(server, "predictions")) == 5 and server.most_active <= 2


def test_the_choice_follows_the_seed_alone(server, select):
    stock(server)

    def chosen(**keys):
        return [(fold.model, fold.name) for dataset in select(folds=6, **keys)[0] for fold in dataset.folds]

    first = chosen()
    for runs in server.runs_of.values():
        runs.reverse()
    assert first == chosen(parallel_requests=1) != chosen(seed=2)


def test_lexicographic_order(server, select):
    for did, runs in ((9, [1]), (10, [9, 10])):
        server.add_dataset(did)
        for run in runs:
            server.add_run(run, did, server.predictions(did))
    (dataset,), _ = select(folds=4, order="lexicographic")
    assert {(fold.model.split()[-1], fold.name) for fold in dataset.folds} == {
        ("10)", "0.0"),
        ("10)", "0.1"),
        ("10)", "0.2"),
        ("9)", "0.0"),
    }


def test_small_datasets_come_first_and_the_cost_before_them(server, select, caplog):
    for did, rows in enumerate((4000, 2000, 3000, 5000), 1):
        server.add_dataset(did, rows=rows)
        if did < 4:
            server.add_run(did, did, server.predictions(did))
    server.faults["files/"] = "gateway"
    with pytest.raises(ServiceError):
        select(folds=3)
    assert "3 folds mean about 3 datasets, 9,000 rows and roughly 1.2 MB" in caplog.text
    server.faults.clear()
    server.requests.clear()
    select(folds=3, parallel_requests=1)
    assert fetched(server, "dataset") == ["files/dataset-2", "files/dataset-3", "files/dataset-1"]
    assert "took 3 folds of 3 datasets" in caplog.text


def test_a_large_selection_is_priced_in_gigabytes_with_a_cheaper_way():
    tasks = [ListedTask(n, n, "class", 1_000_000 if n < 50 else 5000, 40, 2, sparse=False) for n in range(250)]
    text = describe_cost(tasks, 1500)
    assert "250 datasets, 51,000,000 rows and roughly 22.0 GB" in text and "a lower openml.max_rows" in text


def test_spread_lists_one_page_and_halves_it_if_told_to(server, select):
    stock(server, 2, 1)
    server.runs_of[1] = [100] * 500_000
    server.page_limit = 300
    assert len(select(folds=2, parallel_requests=1)[0]) == 2
    limits = [path.split("/")[5] for path in server.requests if path.startswith("evaluation")]
    assert limits == ["1000", "500", "250", "250"]
    assert all(agent.startswith("reshift/") for agent in server.agents)


@pytest.mark.parametrize("count", [1000, 1999, 2000, 2003])
def test_lists_are_read_to_their_end(server, tmp_path, count):
    server.tasks = dict.fromkeys(range(1, count + 1), (1, 2000)) | {20_000: (2, 1999)}
    server.runs_of[1] = range(count, 0, -1)
    with closing(Service(openml_settings(server), tmp_path)) as service:
        tasks, runs = service.tasks(), service.evaluated_runs(1, first_page_only=False)
    assert [task.task_id for task in tasks] == runs == list(range(1, count + 1))


def test_one_dataset_gives_no_more_folds_than_a_job_can_hold(server, select, monkeypatch):
    monkeypatch.setattr(selection, "MAX_PROBABILITIES_PER_DATASET", 4 * 700 * 2)
    stock(server, 1)
    (dataset,), skipped = select(order="lexicographic")
    assert len(dataset.folds) == 4 and "further folds" in skipped["reason"].item()


def test_a_rerun_reads_no_dataset_again(server, select, monkeypatch):
    stock(server, 1, 1)
    select()
    monkeypatch.delattr("reshift.pipeline.folds.openml.runs.parse_dataset")
    assert len(select()[0][0].folds) == 3


def test_the_answers_and_task_list_of_the_first_release_are_used(server, select, tmp_path):
    stock(server, 2, 1)
    select()
    before = (tmp_path / "manifest").read_bytes()
    (answers,) = (tmp_path / "store/answers").iterdir()
    for did in (1, 2):
        (answers / f"page-{did}-0.json").unlink()
        write_json(answers / f"runs-{did}.json", "answer", {"answer": [100 * did]})
        facts = read_json(answers / f"dataset-{did}.json", "answer")["answer"]
        released = {key: facts[key] for key in ("name", "ignore", "sha256")} | {"verified": True}
        write_json(answers / f"dataset-{did}.json", "answer", {"answer": released})
    write_results(tmp_path / "tasks", read_results(tmp_path / "tasks")[["task_id", "dataset_id", "target", "rows"]])
    server.requests.clear()
    files = [tmp_path / "store", [tmp_path / "tasks"], tmp_path / "manifest", tmp_path / "skipped.csv"]
    select_runs({"openml": dict(openml_settings(server))}, 1, *files)
    # That list did not say how each task splits its rows.
    assert sorted(server.requests) == ["task/1", "task/2"] and (tmp_path / "manifest").read_bytes() == before


def test_a_manifest_gives_the_same_predictions_and_needs_no_network(server, select, tmp_path):
    stock(server, 2)
    (first, _), _ = select(folds=3)
    manifest = shutil.copy(tmp_path / "manifest", tmp_path / "kept.json")
    server.requests.clear()
    select(manifest, seed=99)
    assert server.requests == [] and (tmp_path / "manifest").read_bytes() == manifest.read_bytes()

    for file in (tmp_path / "store").glob("*.arff"):
        file.write_bytes(file.read_bytes()[:999])
    (again, _), _ = select(manifest)
    assert all((one.probs == other.probs).all() for one, other in zip(first.folds, again.folds, strict=True))

    shutil.rmtree(tmp_path / "store")
    server.pages |= {path: page + "\n" for path, page in server.pages.items() if "predictions" in path}
    with pytest.raises(InputError, match="checksum"):
        select(manifest, tries=2)


@pytest.mark.parametrize("keys", [{}, {"order": "lexicographic"}, {"runs": [100, 200, 300, 400]}], ids=str)
def test_tasks_without_real_folds_are_skipped(server, select, keys):
    stock(server, 4, 1)
    server.add_task(1, 1, 2100, 4, "leaveoneout")
    server.add_task(2, 2, 2100, 26, "testontrainingdata")
    # An id that OpenML may yet add.
    server.add_task(3, 3, 2100, 99, "leaveoneout")
    datasets, skipped = select(**keys)
    assert [dataset.name for dataset in datasets] == ["data4 (data 4, class)"]
    assert skipped["dataset_id"].tolist() == [1, 2, 3] and fetched(server, "predictions") == ["files/predictions-400"]
    assert skipped["reason"].str.contains("leave-one-out").tolist() == [True, False, True]
    assert "tested on its training data" in skipped["reason"][1]


def test_the_ids_of_procedures_are_the_servers(shared):
    listed = pd.read_xml(shared / "openml/samples/other/estimation_procedure_list.xml", parser="etree")
    types = listed[listed["ttid"] == 1].set_index("id")["type"]
    assert types.where(types.isin(selection.UNUSABLE_PROCEDURES), "").to_dict() == selection.PROCEDURE_TYPES
