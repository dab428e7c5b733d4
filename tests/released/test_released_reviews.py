"""The names of a diagnosis's sizes and of a history's review. Add to these; never change them."""

import numpy as np
import pytest

import reshift
from reshift.cli.main import main


def test_the_size_of_evidence_and_the_untested_features():
    scores = np.linspace(0.05, 0.95, 200)
    features = [{"moved": scores + move, "constant": np.ones(200)} for move in (0, 1)]
    found = reshift.diagnose(
        scores, np.arange(200) % 2, scores, valid_features=features[0], target_features=features[1]
    )
    assert found.untested == found.as_dict()["untested"] == ("constant",)
    assert found.evidence[0].size == found.as_dict()["evidence"][0]["size"] > 0.8


def test_the_review_of_a_history(capsys):
    history = reshift.track([0.2] * 40, [1, 0] * 20, period=[1] * 20 + [2] * 20)
    assert callable(history.plot) and callable(history.report)
    with pytest.raises(SystemExit):
        main(["track", "--help"])
    assert {"--report", "--plot"} <= set(capsys.readouterr().out.split())
