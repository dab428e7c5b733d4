import re
from types import SimpleNamespace

import pandas as pd
import pytest

from reshift.report import brief, headlines, latex, sentences
from reshift.studies.robustness.summary import SAFE_LEAD
from reshift.studies.thesis.breakdown import drivers
from reshift.studies.thesis.choices import MAIN_READING, nearest_verdicts
from reshift.studies.thesis.leaderboard import leaderboard
from tests.support.data import settings
from tests.support.planted import judged_every_way, planted


def findings(right, right_at_the_rich_end):
    points = planted([right] * 3)
    claims = nearest_verdicts(judged_every_way(points, planted([right_at_the_rich_end] * 3)))
    tables = {
        "thesis/drivers": drivers(points, settings().analysis, 100, 0),
        "thesis/leaderboard": leaderboard(points, 100, 0),
    }
    verdicts = claims[claims["reading"] == MAIN_READING]
    return SimpleNamespace(table=tables.get, thesis_verdicts=verdicts, verdicts=verdicts, shows="thesis".__eq__)


def test_the_thesis_sentences_follow_the_data():
    right, wrong = findings(True, True), findings(False, True)
    assert list(brief.what_held(right)) == [
        "The thesis (Heiser 2018) is tested in parts. Of 17 parts, 17 hold, 0 do not hold and 0 are inconclusive. "
        "No verdict changes with the choices that were tried."
    ]
    said = next(brief.what_held(wrong))
    assert "17 do not hold" in said and "17 of these verdicts change with our choices, above all which rows" in said
    assert "the true shares, BGA-Brier gains most (40%, against PPA's 10%)" in next(brief.advice(right))
    assert "the true shares, PPA gains most (30%)" in next(brief.advice(wrong))
    assert list(sentences.drivers(right)) == []
    assert [sentence.split(".")[0] for sentence, _ in sentences.drivers(wrong)] == [
        f"{part} does not hold as configured, and changes with the end dropped" for part in ("F1", "F2", "G")
    ]
    assert latex.typeset("claims", wrong).count(r"does not hold & the end dropped \\") == 17
    assert latex.typeset("claims", wrong).startswith(r"\begin{longtable}")


def test_the_main_findings_follow_the_data():
    firm, hanging = (headlines.main_findings(findings(right, True)).iloc[:, 1:] for right in (True, False))
    assert firm.to_numpy().tolist() == [["holds", "always holds", "none"]] * 8
    assert hanging.to_numpy().tolist() == [["does not hold", "holds in 50%, fails in 50%", "the end dropped"]] * 8


@pytest.mark.parametrize(
    ("low", "high", "ahead", "behind"),
    [(0.1, 0.2, "10", "none"), (-0.2, -0.1, "none", "10"), (-0.1, 0.1, "none", "none")],
)
def test_a_lead_is_called_sure_only_by_its_interval(low, high, ahead, behind):
    summary = pd.DataFrame([{"loss": "brier", "adjuster": SAFE_LEAD, "labelled": 10, "low": low, "high": high}])
    assert re.findall(r": (\w+)\.", next(sentences.labelled_rows(summary))) == [ahead, behind]


def test_rates_without_a_set_are_named():
    outcomes = pd.DataFrame(
        {"shifts": "prior", "rate": [0.1, 0.3, 0.5, 0.5], "outcome": [*["too little shift"] * 3, "kept"], "sets": 4}
    )
    assert list(sentences.never_kept(outcomes)) == ["No set of prior shift alone survives at the rates 0.1 and 0.3."]


def test_users_text_stays_text_in_latex():
    assert latex.escaped(r"my_f \input{x} 5% −1") == r"my\_f \textbackslash{}input\{x\} 5\% $-$1"
