"""Tables of costs are read rightly or refused, from a file and from a frame."""

import io
from pathlib import Path

import pandas as pd
import pytest

import reshift
from reshift.cli.main import main

PROBS = pd.DataFrame({"ok": [0.9, 0.6, 0.2], "ill": [0.1, 0.4, 0.8]})


@pytest.fixture
def decided(tmp_path, monkeypatch, capsys):
    """The command's decisions, or its refusal."""
    monkeypatch.chdir(tmp_path)
    PROBS.to_csv("in.csv", index=False)

    def run(costs):
        Path("costs.csv").write_text(costs)
        status = main(["adjust", "in.csv", "--prior", "ok=17,ill=13", "--costs", "costs.csv"])
        out, said = capsys.readouterr()
        assert "warning" not in said
        return said if status else pd.read_csv(io.StringIO(out))["decision"].tolist()

    return run


@pytest.mark.parametrize(
    ("costs", "refusal"),
    [
        ("verdict,ok,ill\nok,0,4\nill,1,0", "head their names 'truth' or 'decision'"),
        ("truth,wait,treat,Anteil\nok,0,10,0.8\nill,40,0,0.2", "'Anteil' looks like no decision"),
        ("truth,wait,treat,n\nok,0,10,8\nill,40,0,2", "'n' looks like no decision"),
    ],
)
def test_a_doubtful_table_is_refused_at_both_doors(decided, costs, refusal):
    assert refusal in decided(costs)
    with pytest.raises(reshift.InputError, match=refusal):
        reshift.decide(PROBS, pd.read_csv(io.StringIO(costs)))


def test_the_long_form_takes_any_decision(decided):
    costs = "truth,what we do,cost\nok,n,0\nill,n,4\nok,treat,1\nill,treat,0"
    assert decided(costs) == reshift.decide(PROBS, pd.read_csv(io.StringIO(costs))).tolist() == ["n", "treat", "treat"]


def test_a_comma_may_mark_thousands_whatever_the_other_cells_show(decided):
    assert "'4,000' may have decimals or thousands" in decided('truth,wait,treat\nok,0,1.5\nill,"4,000",0')


def test_a_point_is_decimal_only_if_another_cell_shows_it(decided):
    assert "row 3, column 'wait': '4.000' may have decimals or thousands" in decided(
        "truth,wait,treat\nok,0,1\nill,4.000,0"
    )
    for costs in ("truth,wait,treat\nok,0,1\nill,4.0000,0", "truth,wait,treat\nok,0.000,1.000\nill,4.000,0.000"):
        assert decided(costs) == ["wait", "treat", "treat"]
