"""Config keys and formats of the pipeline that release 0.3 added."""

from pathlib import Path

import yaml

from reshift.pipeline.origins import commit_of, record
from reshift.storage.versions import read_json, stamp
from tests.support.data import settings

V3 = Path(__file__).with_name("v3")


def test_the_keys_for_networks_and_for_own_periods_and_sites():
    chosen = settings(**yaml.safe_load((V3 / "pipeline.yaml").read_text()))
    assert chosen.label_shift.networks_folder == "networks"
    assert (chosen.natural.tables["shop"].period, chosen.natural.tables["wards"].site) == ("month", "hospital")


def test_provenance_is_read_and_keeps_its_fields():
    stored = read_json(V3 / "provenance.json", "provenance")
    assert stored["seed"] == 2018 and list(stored["sha256"]) == ["my.py"] and len(stored["commit"]) == 40
    assert set(stored) <= {*stamp("provenance"), *record(commit_of(V3), {"seed": 1}, [])}
