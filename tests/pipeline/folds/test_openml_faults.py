"""What is bad for good is skipped, what passes is waited out, and an outage never looks like missing data."""

import gzip
import shutil
import time
from contextlib import closing

import pytest

from reshift.core.errors import InputError
from reshift.pipeline.fetching import download
from reshift.pipeline.fetching.download import ServiceError
from reshift.pipeline.folds.openml import check
from reshift.pipeline.folds.openml.check import check_service
from reshift.pipeline.folds.openml.service import Service
from reshift.studies.label_shift.data.published import read_published
from tests.support.openml_server import FAULTS
from tests.support.openml_study import add_oddities, openml_settings, selecting, stock

ROUTES = ["task/list", "evaluation/list.*/2$", "run/200", "data/2", "files/dataset-2", "files/predictions-200"]


@pytest.fixture
def select(server, tmp_path):
    return selecting(server, tmp_path)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(download, "FIRST_WAIT", 0.0001)


def is_whole(selection):
    datasets, skipped = selection
    return [len(dataset.folds) for dataset in datasets] == [3, 3] and skipped.empty


def test_oddities_are_skipped_or_read_and_random_faults_change_nothing(server, tmp_path):
    stock(server, 2, 2)
    expected = add_oddities(server, 11)
    datasets, skipped = selecting(server, tmp_path / "calm")(parallel_requests=1)
    reasons = dict(zip(skipped["dataset_id"], skipped["reason"], strict=True))
    assert reasons.keys() == {did for did, reason in expected.items() if reason}
    assert all(expected[did] in reason for did, reason in reasons.items())
    assert len(datasets) == 6 and all(dataset.features[:, 0].max() > 100 for dataset in datasets)

    server.fault_rate, server.stall = 0.15, 0
    selecting(server, tmp_path / "stormy")(parallel_requests=1, tries=20)
    assert len(set(server.struck)) > 10
    for name in ("manifest", "skipped.csv"):
        assert (tmp_path / "stormy" / name).read_bytes() == (tmp_path / "calm" / name).read_bytes()


@pytest.mark.parametrize("fault", sorted(set(FAULTS) - {"stall"}))
def test_a_fault_on_every_route_is_waited_out(server, select, fault):
    stock(server, 2, 1)
    server.faults = {route: [fault] * 2 for route in ROUTES}
    assert is_whole(select(order="lexicographic", tries=3))
    assert len(server.struck) == 2 * len(ROUTES)


def test_a_timeout_is_retried(server, select):
    stock(server, 2, 1)
    server.faults["files/dataset-2"], server.stall = ["stall"], 5
    assert is_whole(select(tries=3, timeout=1)) and server.requests.count("files/dataset-2") > 1


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("fault", ["unavailable", "database text", "silent cut"])
def test_a_fault_that_outlasts_the_tries_fails_and_a_rerun_resumes(server, select, tmp_path, route, fault):
    stock(server, 2, 1)
    server.faults[route] = fault
    with pytest.raises(ServiceError, match="run the same command again"):
        select(order="lexicographic", tries=3)
    assert len(server.struck) in (3, 4) and not (tmp_path / "manifest").exists()
    server.faults.clear()
    assert is_whole(select(order="lexicographic"))
    assert server.requests.count("files/predictions-100") == 1


@pytest.mark.parametrize("served", [0, 1], ids=["from the start", "midway"])
@pytest.mark.parametrize(
    ("route", "fault"),
    [
        ("files/dataset", "not found"),
        ("files/dataset", "short"),
        ("files/predictions", "forbidden"),
        ("files/predictions", "short"),
        ("files/predictions", "odd error"),
        ("evaluation", "no results"),
        ("run/|estimation", "unknown"),
    ],
)
def test_refusing_everything_of_a_kind_is_an_outage(server, select, tmp_path, route, fault, served):
    stock(server, 2, 1)
    server.faults[route] = [None] * served + [fault] * 1000
    # The second job starts within the outage, and has only the store to go by.
    for _ in range(2):
        with pytest.raises(ServiceError, match="outage"):
            select(order="lexicographic", tries=2)
    assert not (tmp_path / "manifest").exists()
    server.faults[route] = [fault] * 7
    assert is_whole(select(order="lexicographic", tries=10))


def test_a_run_that_does_not_exist_is_no_outage(select):
    with pytest.raises(InputError, match=r"no usable OpenML run.*Unknown run"):
        select(runs=[5])


def test_an_empty_task_list_is_no_result(select):
    with pytest.raises(ServiceError, match="the list is empty"):
        select()


def test_a_list_cut_by_a_false_no_results_is_resumed_from_its_pages(server, tmp_path):
    server.runs_of[1] = range(2500)
    server.faults[".*offset/1998"] = "no results"
    with closing(Service(openml_settings(server), tmp_path)) as service:
        with pytest.raises(ServiceError, match="does not end there"):
            service.evaluated_runs(1, first_page_only=False)
        server.faults.clear()
        server.requests.clear()
        assert len(service.evaluated_runs(1, first_page_only=False)) == 2500 and len(server.requests) == 1


def test_a_manifest_waits_out_refusals_and_cuts(server, select, tmp_path):
    stock(server, 2, 1)
    select()
    manifest = shutil.copy(tmp_path / "manifest", tmp_path / "kept.json")
    shutil.rmtree(tmp_path / "store")
    server.faults = {"files/dataset": ["not found"] * 4, "files/predictions": ["short"]}
    assert is_whole(select(manifest, tries=3))


@pytest.fixture
def zenodo(server, tmp_path, monkeypatch):
    monkeypatch.setattr("reshift.studies.label_shift.data.published.require_published", lambda *_: None)
    server.pages["kaggle_dr.txt.gz"] = gzip.compress(b"a\t0\t2,1\nb\t1\t1,2\n")
    return lambda tries: read_published("retinopathy", tmp_path, 1, server.root + "/{name}", tries=tries)


def test_zenodo_gets_the_same_patience(server, zenodo, tmp_path):
    server.faults["kaggle"] = ["forbidden", "redirect to a limit", "cut", "short", "web page", "database text"]
    assert zenodo(7).valid_labels.tolist() == [0, 1]
    assert [path.name for path in tmp_path.iterdir()] == ["kaggle_dr.txt.gz"]
    assert all(agent.startswith("reshift/") for agent in server.agents)


def test_retry_after_is_obeyed_after_a_redirect(server, zenodo, monkeypatch, caplog):
    monkeypatch.setattr(download, "BETWEEN_REPORTS", 0)
    server.faults["kaggle"], server.retry_after = ["redirect to a limit"] * 2, 86_400
    with pytest.raises(InputError, match="asks for a pause of"):
        zenodo(2)
    server.retry_after, start = 1, time.monotonic()
    zenodo(2)
    assert time.monotonic() - start >= 1 and "try 2 of 2 follows in 1 s" in caplog.text


def test_the_default_patience_is_minutes(server, zenodo, monkeypatch):
    monkeypatch.setattr(download, "FIRST_WAIT", 1)
    waits = []
    monkeypatch.setattr(download.Downloader, "_pause", lambda self, seconds: waits.append(max(seconds, 0)))
    server.faults["kaggle"] = "gateway"
    with pytest.raises(InputError, match=r"config key label_shift\.folder"):
        zenodo(10)
    assert sum(waits) == 243


@pytest.fixture
def checked(server, caplog, monkeypatch):
    """What a check that fails says of each route."""

    def run():
        # The check changes these for the rest of its job.
        for name in ("OPENML_CACHE_DIR", "XDG_CONFIG_HOME"):
            monkeypatch.setenv(name, "")
        with pytest.raises(InputError, match="did not work"):
            check_service(openml_settings(server))
        return dict(record.message.split(": ", 1) for record in caplog.records if record.name == check.__name__)

    return run


def test_the_check_tells_which_routes_work(server, checked):
    stock(server, 2, 1)
    del server.pages["files/dataset-1"]
    server.faults["files/predictions"] = "database text"
    said = checked()
    assert len(said) == 8 and [route for route in said if not route.startswith("ok")] == ["FAILED predictions file"]
    assert "Database connection error" in said["FAILED predictions file"]
    assert "the 2 that both have seen" in said["ok     openml package"] and len(server.requests) < 25


def test_a_server_that_answers_only_in_json_is_named(server, select):
    server.pages["run/5"] = '{"run": {"run_id": "5"}}'
    with pytest.raises(ServiceError, match="answers in JSON"):
        select(runs=[5])


def test_the_check_gives_up_on_a_silent_server(server, checked, monkeypatch):
    monkeypatch.setattr(check, "TIME_IN_ALL", 1.5)
    server.faults[""], server.stall = "stall", 3
    said = checked()
    first, *others = said.values()
    assert all(route.startswith("FAILED") for route in said) and "no whole answer" in first
    assert len(others) == 7 and all("not tried" in each for each in others)
