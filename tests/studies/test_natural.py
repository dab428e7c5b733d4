import numpy as np
import pandas as pd
import pytest

from reshift.figures import natural as figures
from reshift.report import natural as report
from reshift.settings import Natural
from reshift.sources.natural import fit_task
from reshift.sources.natural_tasks import natural_tasks
from reshift.storage.natural import SPARE, VALIDATION, read_natural, write_natural
from reshift.studies.entrants import OwnFunction
from reshift.studies.natural.scores import TARGET, score_built_in, score_entrants
from reshift.studies.natural.summary import select, summarise
from reshift.studies.natural.targets import targets_of

SETTINGS = Natural(
    tasks=None,
    learners=["logistic"],
    min_environment_rows=200,
    max_home_rows=2000,
    min_class_rows=30,
    control_rates=[0.5],
    labelled_rows=[10, 300],
    min_scored_rows=100,
)


@pytest.fixture(scope="module")
def datasets():
    return {name: fit_task(natural_tasks()[name], SETTINGS, 0) for name in ("hotel", "hpc")}


@pytest.fixture(scope="module")
def scores(datasets):
    return pd.concat([score_built_in(dataset, SETTINGS, 0) for dataset in datasets.values()])


def test_home_is_the_earliest_periods_or_the_largest_sites(datasets):
    hotel, hpc = datasets.values()
    assert (hotel.targets[0], hotel.targets[-1], len(hotel.targets)) == ("2016-11", "2017-08", 10)
    assert not {"arrival_date", "arrival_month", "market_segment", "agent", "rownames"} & set(hotel.features)
    assert [(hotel.places == place).sum() for place in (VALIDATION, SPARE)] == pytest.approx([500, 500], abs=2)
    sizes = np.bincount(hpc.places[hpc.places >= 0]).tolist()
    assert sizes == sorted(sizes, reverse=True) and sizes[-1] >= 200


def test_what_is_known_of_a_target(datasets):
    hotel = datasets["hotel"]
    first, second, *_, control = targets_of(hotel, SETTINGS, 0)
    np.testing.assert_array_equal(second.previous_counts, np.bincount(hotel.labels[first.rows]))
    for labelled in first.labelled:
        assert sorted([*labelled.known, *labelled.scored]) == first.rows.tolist()
    spare = np.bincount(hotel.labels[hotel.places == SPARE])
    removed = spare - np.bincount(hotel.labels[control.rows])
    assert removed[spare.argmax()] == removed.sum() == spare.max() // 2


def test_a_stored_task_gives_the_same_scores(datasets, scores, tmp_path):
    write_natural(tmp_path / "hpc.npz", datasets["hpc"])
    pd.testing.assert_frame_equal(
        score_built_in(read_natural(tmp_path / "hpc.npz"), SETTINGS, 0), select(scores, task="hpc")
    )


def test_the_theorem_and_the_protocol_show_in_the_scores(scores):
    assert (
        not scores["failure"].any()
        and not scores.duplicated([*TARGET, "knowledge", "labelled", "method", "loss"]).any()
    )
    for loss in ("brier", "log"):
        assert select(scores, knowledge="true shares", method=f"bga-{loss}", loss=loss)["reduction"].min() > 0
    assert set(select(scores, knowledge="last period")["task"]) == {"hotel"}
    assert select(scores, knowledge="labels")["rows"].min() >= 100
    plain, safe = (select(scores, labelled=10, method=each)["after"].to_numpy() for each in ("bga-log", "safe-bga-log"))
    assert not np.allclose(plain, safe)
    gated = select(scores, method="estimate-gated-by-features")
    assert (gated["reduction"] != 0).tolist() == (gated["verdict"] == "prior shift").tolist()


def test_a_plug_in_meets_what_a_built_in_method_meets(datasets, scores):
    def mine(probs, prior, source_prior, valid_probs, valid_labels):
        assert valid_probs.shape == (len(valid_labels), 4)
        weighted = probs * prior / source_prior
        return weighted / weighted.sum(1, keepdims=True)

    entrants = [OwnFunction("mine", mine, True), OwnFunction("broken", lambda *_: 1 / 0, False)]
    rows = score_entrants(datasets["hpc"], entrants, SETTINGS, 0)
    np.testing.assert_allclose(select(rows, method="mine")["after"], select(scores, task="hpc", method="ppa")["after"])
    assert select(rows, method="broken")["failure"].str.contains("ZeroDivisionError").all()
    sentences = " ".join(report.details(summarise(pd.concat([scores, rows]), 50, 0)))
    assert "Given the true shares, mine " in sentences and " of broken." in sentences


def planted(reductions, **columns):
    """One task has a single target, and the other has the rest."""
    rows = pd.DataFrame({"reduction": reductions, "task": ["small"] + ["large"] * (len(reductions) - 1)})
    defaults = {"kind": "time", "shift": "natural", "knowledge": "nothing", "labelled": 0, "loss": "brier"}
    return rows.assign(**defaults | {"failure": "", "verdict": ""} | columns)


def test_tasks_count_equally_and_are_resampled_whole():
    (row,) = summarise(planted([0.3, -0.1, -0.01, 0.11], method="ppa"), 500, 0).methods.to_dict("records")
    found = [row[key] for key in ("estimate", "low", "high", "harmed", "badly_harmed", "worst", "targets")]
    assert found == pytest.approx([0.15, 0, 0.3, 1 / 3, 1 / 6, -0.1, 4])


def test_the_aims_are_judged_from_the_rows():
    gated = {"method": "estimate-gated-by-features"}
    rows = [
        planted([0, -0.2, -0.01], **gated, verdict=["other shift", "prior shift", "prior shift"]),
        planted([0.1, 0.2, 0], **gated, shift="control", verdict=["prior shift", "prior shift", "no shift"]),
        planted([0.1, 0.2, 0.1], method="ppa", shift="control"),
        planted([0.05, 0.05], method="plain-bcts", knowledge="labels", labelled=10),
        *(
            planted([0, 0], method=each, knowledge="labels", labelled=10)
            for each in ("ppa", "safe-bga-log", "safe-bga-brier")
        ),
        planted([0.04, 0.04], method="shrunk-bcts", knowledge="labels", labelled=10),
    ]
    summaries = summarise(pd.concat(rows), 200, 0)
    assert summaries.aims["estimate"].tolist() == pytest.approx([0.25, 0, 0.8, -0.01, 0])
    assert summaries.aims["met"].tolist() == [False, True, False, False, True]
    assert "Of 5 aims, 2 are met." in report.details(summaries)
    assert report.which_method(summaries)["Use"].tolist() == ["Plain BCTS, fitted on them"]


def test_the_advice_prefers_a_careful_method_to_a_greedy_one():
    known = {"knowledge": "true shares"}
    rows = [planted([0.9, 0.9, -0.1], method="ppa", **known), planted([0.1, 0.1, 0.1], method="additive", **known)]
    (advice,) = report.which_method(summarise(pd.concat(rows), 50, 0)).to_dict("records")
    assert advice["Use"] == '`adjust` with `method="additive"`'
    assert advice["What to expect"] == (
        "It lowers the Brier score by 10.0%, and harms no target. "
        "PPA lowers it by 65.0%, and harms 25% of targets (25% badly)."
    )


@pytest.mark.parametrize("tasks", [[], ["hpc"], ["hpc", "hotel"]])
def test_figures_and_tables_of_any_number_of_tasks(scores, tasks):
    summaries = summarise(scores[scores["task"].isin(tasks)], 50, 0)
    drawings = [
        figures.by_knowledge(summaries.methods, "log"),
        figures.by_labels(summaries.methods, "log"),
        figures.by_task(summaries.tasks, "log"),
        figures.verdict_shares(summaries.verdicts),
    ]
    for drawing in drawings:
        drawing.figure.draw_without_rendering()
        assert drawing.numbers.empty == (not tasks)
    tables = [report.which_method(summaries), report.aims_table(summaries), report.results_table(summaries, "log")]
    texts = [
        *report.details(summaries),
        *(cell for each in tables for cell in each.stack()),
    ]
    assert bool(texts) == bool(tasks) and not any("nan" in text.split() for text in texts)
