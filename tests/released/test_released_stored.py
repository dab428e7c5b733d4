"""The saved corrections, config and rules of release 0.3. Add to these; never change them."""

import json
import re
from pathlib import Path

import pytest
import yaml

import reshift
from tests.released.pickled import assert_same
from tests.released.pickled_v3 import SAVED
from tests.support.data import ROOT, settings

V3 = Path(__file__).with_name("v3")
ANSWERS = json.loads((V3 / "corrections/answers.json").read_text())


@pytest.mark.parametrize("name", ANSWERS)
def test_a_saved_correction_gives_the_same_answers(name, tmp_path):
    old = reshift.load(V3 / "corrections" / f"{name}.json")
    old.save(tmp_path / "again.json", column=old.column_)
    for each in (old, reshift.load(tmp_path / "again.json")):
        assert_same(SAVED[name](each), ANSWERS[name])


def test_the_config_is_still_an_overlay():
    chosen = settings(**yaml.safe_load((V3 / "config.yaml").read_text()))
    assert chosen.seed == 2018 and "cifar10-ferrer" in chosen.label_shift.designs


def test_rule_names():
    text = "".join(path.read_text() for path in [ROOT / "Snakefile", *ROOT.glob("workflow/rules/*.smk")])
    defined = re.findall(r"^\s*(?:rule|checkpoint|use rule \w+ as) (\w+)(?: with)?:", text, re.MULTILINE)
    assert set((V3 / "rules.txt").read_text().split()) <= set(defined)
