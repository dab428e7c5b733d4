"""The names, arguments, flags and summary keys of release 0.3 that no other file here holds. Add; never change."""

import inspect
import json
import re
from operator import attrgetter

import numpy as np
import pytest

import reshift
from reshift.cli.main import main

READING = (
    "--column --columns --encoding --header-row --json --label --log-probs --logits --negative --no-logits "
    "--positive --quotes --same-class --separator --weight --weights"
)
CORRECTING = f"{READING} -o --output --costs --decision --plot"
JUDGED = "rows rows_labelled rows_with_new_class rows_with_new_zeros rows_wrongly_ruled_out shares_before shares_after"
JUDGED += " accuracy accuracy_before brier brier_before log_loss log_loss_before"


def test_names():
    assert {"Count", "History", "count", "load", "track"} <= set(reshift.__all__)


@pytest.mark.parametrize(
    ("name", "positional", "keywords"),
    [
        ("load", "path", ""),
        ("count", "probs labels", ""),
        ("track", "probs labels", ""),
        ("History.report", "self path", ""),
        ("Recalibrator.fit", "self probs labels", "sample_weight by"),
        ("Recalibrator.fit_transform", "self probs labels", "sample_weight by"),
        ("Recalibrator.transform", "self probs", "by unknown"),
        *(
            (f"{kind}.{method}", positional, keywords)
            for kind in ("Adjuster", "Recalibrator")
            for method, positional, keywords in (
                ("to_sql", "self dialect table", "schema columns by unknown"),
                ("get_params", "self deep", ""),
                ("get_feature_names_out", "self input_features", ""),
                ("set_output", "self", "transform"),
            )
        ),
    ],
)
def test_arguments(name, positional, keywords):
    parameters = inspect.signature(attrgetter(name)(reshift)).parameters
    by_place = [key for key, each in parameters.items() if each.kind == each.POSITIONAL_OR_KEYWORD]
    assert by_place[: len(positional.split())] == positional.split() and set(keywords.split()) <= set(parameters)


@pytest.mark.parametrize(
    ("name", "defaults"),
    {
        "count": {"level": 0.95},
        "track": {"delay": 1, "loss": "brier"},
        "Adjuster": {"unknown": "error"},
        "Recalibrator": {"unknown": "error"},
    }.items(),
)
def test_defaults(name, defaults):
    parameters = inspect.signature(getattr(reshift, name)).parameters
    assert {key: parameters[key].default for key in defaults} == defaults


@pytest.mark.parametrize(
    ("command", "flags"),
    {
        "adjust": f"{CORRECTING} --prior-columns --prior-header-row --prior-key --prior-total --prior-unit",
        "apply": CORRECTING,
        "estimate": CORRECTING,
        "diagnose": "--log-probs",
        "recalibrate": f"{CORRECTING} --by --unknown --save",
        "count": f"{READING} --by --level",
        "track": f"{CORRECTING} --compare --delay --loss --period --report --save",
        "export": "--by --column --columns --schema --sql --table --unknown",
    }.items(),
)
def test_flags(command, flags, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    assert set(flags.split()) <= set(re.findall(r"-[\w-]+", capsys.readouterr().out))


@pytest.mark.parametrize(
    ("line", "place", "keys"),
    [
        ("adjust --prior 0.4", [], "calibrated guarantee_scope reading rows_wrongly_ruled_out"),
        (
            "apply model.json",
            [],
            "calibrated disagreement reading rows_in_unknown_groups rows_wrongly_ruled_out unknown",
        ),
        ("estimate --validation in.csv --no-interval", [], "calibrated disagreement ranges reading"),
        ("estimate --validation in.csv --no-interval", ["diagnosis"], "untested"),
        ("diagnose --validation in.csv", [], "untested"),
        ("diagnose --validation in.csv --by g", ["groups", "0"], "untested"),
        ("recalibrate", [], f"{JUDGED} method scale bias label_counts notes reading rows_missing auc auc_before"),
        ("recalibrate --by g", ["groups", "0"], f"{JUDGED} scale bias"),
        ("count", [], "reading rows_missing"),
        ("count --by g", ["groups", "0"], "shares low high"),
        ("track --period g", [], "notes reading rows_missing shares_before shares_after"),
        ("track --period g", ["gain"], "estimate low high"),
        ("track --period g", ["periods", 1], "period rows labels_known scored loss_before loss_after gain scale"),
    ],
)
def test_the_keys_of_a_summary(line, place, keys, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    scores = np.linspace(0.1, 0.9, 40)
    labels = np.random.default_rng(0).random(40) < scores
    rows = [f"{scores[row]},{int(labels[row])},{row % 2}\n" for row in range(40)]
    (tmp_path / "in.csv").write_text("".join(["s,y,g\n", *rows]))
    reshift.Adjuster(0.5).fit(scores).save("model.json")
    assert main(f"{line} in.csv --column s --label y --json".split()) == 0
    summary = json.loads(capsys.readouterr().out)
    for key in place:
        summary = summary[key]
    assert set(keys.split()) <= set(summary)
