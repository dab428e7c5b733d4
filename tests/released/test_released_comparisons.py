"""The rules, keys and columns of the author's rows and of comparing entrants. Add to these; never change them."""

import re

import yaml

from reshift.pipeline.methods.entries import entries_of
from reshift.studies.thesis.leaderboard import Standings
from tests.support.data import ROOT, settings
from tests.support.planted import planted

RULES = "heiser2019 read_heiser2019 judge_heiser2019 draw_heiser2019 draw_leaderboard draw_answer make_own_folds"


def test_rule_names():
    text = "".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk"))
    assert set(RULES.split()) <= set(re.findall(r"^rule (\w+):", text, re.MULTILINE))


def test_config_keys_and_overlays():
    chosen = settings(
        studies=["heiser2019"],
        heiser2019={"folder": "here", "address": "https://example.org/code.zip", "sha256": "0" * 64},
        corpus={"corpora": ["own"]},
        scores={"adjusters": ["ppa-mean", {"use": "my.py:shrink", "with": {"a": [0.1, 2], "b": "x"}}]},
    )
    keys = [entry.key for entry in entries_of(chosen.scores.adjusters)]
    assert keys[3:] == ["ppa-mean", "shrink(a=0.1, b=x)", "shrink(a=2, b=x)"]
    published, heiser2019, former = (
        settings(**yaml.safe_load((ROOT / f"workflow/{name}.yaml").read_text()))
        for name in ("published", "heiser2019", "former")
    )
    assert published.runs("heiser2019") and not settings().runs("heiser2019")
    assert len(heiser2019.openml.runs) == 59 and former.filters.shift_measure == "sum"


def test_columns():
    standings = Standings(planted([True] * 2), 100, 0)
    pairs = "loss adjuster rival lead low high datasets_won datasets_lost datasets_tied share_of_points_won p_value"
    for table, columns in (
        (standings.leaderboard(), "mean_low mean_high mean_rank tied_with_next"),
        (standings.comparisons(), f"{pairs} told_apart"),
        (standings.by_dataset(), "loss dataset adjuster rank mean median harmed points failed"),
    ):
        assert set(columns.split()) <= set(table)
