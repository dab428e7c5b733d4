"""The CIFAR networks, from a local copy and from a server on the loopback interface."""

import hashlib
import io

import numpy as np
import pandas as pd
import pytest

from reshift.core.errors import InputError
from reshift.pipeline.fetching import download
from reshift.studies.label_shift.claims import judge_claims
from reshift.studies.label_shift.data.origins import design_of, models_of, origin_of
from reshift.studies.label_shift.data.published import read_networks
from reshift.studies.label_shift.data.published_files import NETWORKS
from reshift.studies.label_shift.trials import run_trials
from tests.support.data import load_settings, settings

KEY = r"config key label_shift\.networks_folder"


@pytest.fixture
def fetch(server, tmp_path, monkeypatch):
    """Of two networks that have three rows in different orders."""
    monkeypatch.setattr(download, "FIRST_WAIT", 0.0001)
    monkeypatch.setitem(NETWORKS, "tiny", {"a": {}, "b": {}})
    for network, labels in (("a", [2, 0, 1]), ("b", [1, 2, 0])):
        for file, array in (("scores.npy", np.eye(3)[labels]), ("targets.npy", labels)):
            np.save(stream := io.BytesIO(), array)
            server.pages[f"{network}/{file}"] = stream.getvalue()
            NETWORKS["tiny"][network][file] = hashlib.sha256(stream.getvalue()).hexdigest()
    return lambda address=server.root + "/{name}": read_networks("tiny", tmp_path, 10, address)


def test_downloads_are_checked_kept_and_lined_up(fetch, server, tmp_path):
    server.faults["a/scores"] = ["short", "web page", "gateway"]
    pools = fetch()
    assert pools.valid_logits.argmax(2).tolist() == [pools.valid_labels.tolist()] * 2 == [[0, 1, 2]] * 2
    server.requests.clear()
    (tmp_path / "b/targets.npy").write_bytes(b"damaged")
    with pytest.raises(InputError, match=KEY + ".*b/targets.npy is damaged"):
        fetch(None)
    fetch()
    assert server.requests == ["b/targets.npy"]
    np.testing.assert_array_equal(fetch(None).valid_logits, pools.valid_logits)


@pytest.mark.parametrize(("fault", "cause"), [("short", "damaged"), ("not found", "404"), ("hang up", "connection")])
def test_a_failed_download_names_the_key_for_a_local_copy(fetch, server, tmp_path, fault, cause):
    server.faults["b/scores"] = fault
    with pytest.raises(InputError, match=f"b/scores.npy could not be downloaded: .*{cause}.*{KEY}"):
        fetch()
    assert not list((tmp_path / "b").iterdir())
    assert server.requests.count("b/scores.npy") == (1 if fault == "not found" else 4)


def test_a_missing_copy_is_told_before_any_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RESHIFT_CONFIG", "")
    config = settings(label_shift={"datasets": ["cifar10-ferrer"], "networks_folder": "none"}).model_dump()
    with pytest.raises(InputError, match=KEY + ": there is no file none/cifar10_resnet-20/scores.npy"):
        load_settings(config)


@pytest.mark.parametrize(("name", "least", "most"), [("cifar10-ferrer", 0.92, 0.96), ("cifar100-ferrer", 0.68, 0.78)])
def test_every_real_network_keeps_its_labels(shared, name, least, most):
    chosen = settings(label_shift={"networks_folder": str(shared / "networks")})
    origin = origin_of(chosen, name)
    pools = read_networks(name, shared / origin["folder"], 10, origin["address"])
    accuracy = (pools.valid_logits.argmax(2) == pools.valid_labels).mean(1)
    assert len(accuracy) == models_of(chosen.label_shift, name) == 3
    assert least < accuracy.min() < accuracy.max() < most
    assert max(design_of(chosen.label_shift, name).sizes) < len(pools.valid_labels)


def test_the_claims_are_judged_on_the_real_networks(shared):
    study = settings(label_shift={"repeats": 4, "calibrations": ["none", "ts", "bcts", "vs"]}).label_shift
    pools = read_networks("cifar10-ferrer", shared / "networks", 3, None)
    trials = pd.concat(run_trials(pools, study, "c", model, [2000], {"dirichlet": [0.1]}) for model in range(3))
    claims = judge_claims(trials, ("c", "dirichlet", 0.1, 2000), 100, 0)
    assert claims["claim"].tolist() == [f"L{number}-c-dirichlet" for number in range(1, 7)]
    # An independent implementation found 0.0004.
    assert 1e-4 < trials.query("estimator == 'em' and calibration == 'bcts'")["mse"].median() < 1.5e-3
