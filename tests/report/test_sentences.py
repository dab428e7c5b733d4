import re

import pandas as pd
import pytest

from reshift.figures.violins import violin_grid
from reshift.report import sentences
from reshift.report.findings import TABLES, Findings
from reshift.studies.thesis.breakdown import drivers
from reshift.studies.thesis.claims import MAIN_READING, judge_claims
from reshift.studies.thesis.reductions import COMPARISONS, reductions, select
from tests.support.data import settings
from tests.support.planted import planted

ANALYSIS = settings().analysis


def findings(main, other):
    readings = {MAIN_READING: planted([main] * 3), "other": planted([other] * 3)}
    claims = pd.concat(
        [judge_claims(points, ANALYSIS, 100, 0).assign(reading=name) for name, points in readings.items()]
    )
    tables = dict.fromkeys(TABLES) | {
        "thesis_claims": claims,
        "drivers": drivers(readings[MAIN_READING], ANALYSIS, 100, 0),
    }
    return Findings({}, {}, None, None, **tables)


def test_the_thesis_sentences_follow_the_data():
    right, wrong = findings(True, True), findings(False, True)
    assert sentences.tally(right.thesis_verdicts) == "Of 17 parts, 17 hold, 0 do not hold and 0 are inconclusive."
    assert sentences.tally(wrong.thesis_verdicts) == "Of 17 parts, 0 hold, 17 do not hold and 0 are inconclusive."
    assert list(sentences.sensitivity(right)) == ["With other, no verdict changes."]
    assert "A (does not hold → holds)" in next(sentences.sensitivity(wrong))
    assert list(sentences.drivers(right)) == []
    assert [sentence.split(".")[0] for sentence, _ in sentences.drivers(wrong)] == [
        f"{part} does not hold" for part in ("F1", "F2", "G")
    ]


@pytest.mark.parametrize(
    ("low", "high", "ahead", "behind"),
    [(0.1, 0.2, "10", "none"), (-0.2, -0.1, "none", "10"), (-0.1, 0.1, "none", "none")],
)
def test_a_lead_is_called_sure_only_by_its_interval(low, high, ahead, behind):
    summary = pd.DataFrame(
        [{"loss": "brier", "adjuster": "safe BGA less recalibration", "labelled": 10, "low": low, "high": high}]
    )
    assert re.findall(r": (\w+)\.", next(sentences.labelled_rows(summary))) == [ahead, behind]


def test_violins_say_what_is_empty_and_what_is_cut_off():
    points = select(reductions(planted([True] * 60), "brier"), "prior", ANALYSIS)
    points.loc[points["dataset"] == "d0", "ppa"] = -3
    top = violin_grid(points, COMPARISONS[19], [0, 0.5]).axes[0]
    assert [text.get_text() for text in top.texts] == ["60 sets", "20.0%", "4.8%", "↓2%", "no sets"]
