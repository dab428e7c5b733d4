from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from reshift.pipeline.methods.entrants import OwnFunction
from reshift.studies.natural import measuring, report
from reshift.studies.natural.data.stored import SPARE, VALIDATION, read_natural, write_natural
from reshift.studies.natural.data.tasks import natural_tasks
from reshift.studies.natural.data.training import fit_task
from reshift.studies.natural.figures import natural_figure
from reshift.studies.natural.methods import refitter
from reshift.studies.natural.names import SUPPLIES
from reshift.studies.natural.rivals import decisions_of, expected_metrics, powered_metrics, prediction_powered, wilson
from reshift.studies.natural.scores import score_built_in, score_entrants, score_tracking, timeline
from reshift.studies.natural.settings import Natural
from reshift.studies.natural.summary import select, summarise
from reshift.studies.natural.targets import IDENTITY, targets_of

SETTINGS = Natural(
    tasks=None,
    tables={},
    learners=["logistic"],
    min_environment_rows=200,
    max_home_rows=2000,
    min_class_rows=30,
    control_rates=[0.5],
    labelled_rows=[10, 300],
    min_scored_rows=100,
    label_draws=4,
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
    _, last_period, *_ = second.states(SETTINGS)
    counts = np.bincount(hotel.labels[first.scored]) + 0.5
    np.testing.assert_allclose(last_period.batch.priors[0], counts / counts.sum())
    _, _, _, *labelled = first.states(SETTINGS)
    assert [len(each.known) for each in labelled] == [10, 300]
    for each in labelled:
        assert sorted([*each.known, *each.scored]) == first.scored.tolist()
    spare = np.bincount(hotel.labels[hotel.places == SPARE])
    removed = spare - np.bincount(hotel.labels[control.scored])
    assert removed[spare.argmax()] == removed.sum() == spare.max() // 2


def test_a_stored_task_gives_the_same_scores(datasets, scores, tmp_path):
    write_natural(tmp_path / "hpc.npz", datasets["hpc"])
    pd.testing.assert_frame_equal(
        score_built_in(read_natural(tmp_path / "hpc.npz"), SETTINGS, 0), select(scores, task="hpc")
    )


def test_the_theorem_and_the_protocol_show_in_the_scores(scores):
    assert (
        not scores["failure"].any()
        and not scores.duplicated([*IDENTITY, "knowledge", "labelled", "method", "loss"]).any()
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
    ppa = select(scores, task="hpc", method="ppa", loss="brier")
    np.testing.assert_allclose(select(rows, method="mine", loss="brier")["after"], ppa["after"])
    assert select(rows, method="broken")["failure"].str.contains("ZeroDivisionError").all()
    sentences = " ".join(report.details(summarised(scores, rows)))
    assert "Given the true shares, mine " in sentences and " of broken." in sentences


def test_the_supplies_hide_what_is_not_known_yet(datasets, scores):
    hotel = datasets["hotel"]
    targets = [each for each in targets_of(hotel, SETTINGS, 0) if each.shift == "natural"]
    for name, counts in zip(SUPPLIES, ([0, 300, 0], [0, 30, 0], [10, 0, 0], [30, 0, 270]), strict=True):
        _, periods, delays = timeline([replace(targets[0], labelling_order=np.arange(300))], SUPPLIES[name])
        assert [(delays[periods == 1] == delay).sum() for delay in range(3)] == counts
    tracked = select(scores, task="hotel", method="tracked-bcts", loss="brier", target=targets[0].name)
    assert (len(targets[0].scored) - tracked["rows"]).tolist() == [0, 0, 10, 30]
    assert select(scores, task="hpc", method="tracked-bcts").empty


def test_no_rival_sees_the_labels_that_it_is_scored_on(datasets):
    """Every method does the same in all but the last period when that period's labels change."""
    hotel = datasets["hotel"]
    changed = replace(hotel, labels=np.where(hotel.places == 2, 0, hotel.labels))

    def scored(dataset):
        targets, refitted = list(targets_of(dataset, SETTINGS, 0))[:3], refitter(dataset, ["logistic"], 0)
        return pd.DataFrame(row for supply in SUPPLIES for row in score_tracking(targets, supply, refitted))

    before, after = (scored(each).query(f"target != '{hotel.targets[2]}'") for each in (hotel, changed))
    pd.testing.assert_frame_equal(before, after)


def test_the_rivals_of_count_are_the_published_ones():
    rng = np.random.default_rng(0)
    scores = rng.beta(0.2, 0.4, 1_000_000)
    probs, labels = np.column_stack([1 - scores, scores]), (rng.random(2000) < scores[:2000]).astype(int)
    exact = binomtest(int(labels[:30].sum()), 30).proportion_ci(method="wilson")
    assert wilson(probs, labels[:30])[1:, 1] == pytest.approx(list(exact), abs=1e-4)
    # With calibrated scores, what is left is the labels' variance given the scores.
    share, low, high = prediction_powered(probs, np.eye(2)[labels])[:, 1]
    assert high - share == pytest.approx(1.96 * np.sqrt(np.mean(scores * (1 - scores)) / 2000), rel=0.08)
    assert low < 1 / 3 < high
    assert prediction_powered(probs[:, ::-1], np.eye(2)[labels])[0, 1] == pytest.approx(labels.mean())


@pytest.mark.parametrize(("task", "average"), [("hotel", "macro"), ("hpc", "macro"), ("hpc", "binary")])
def test_the_truth_of_assessing_is_scikit_learns(datasets, task, average):
    probs, labels = datasets[task].probs["logistic"], datasets[task].labels
    if average == "binary":
        probs, labels = np.column_stack([probs[:, 1:].sum(1), probs[:, 0]]), (labels == 0).astype(int)
    outcomes, decisions = np.eye(probs.shape[1])[labels], decisions_of(probs)
    theirs = precision_recall_fscore_support(labels, probs.argmax(1), average=average, zero_division=np.nan)[:3]
    assert expected_metrics(outcomes, decisions) == pytest.approx([accuracy_score(labels, probs.argmax(1)), *theirs])
    # With all the labels but one, every way that uses them must be nearly right.
    assert powered_metrics(probs, outcomes[:-1], decisions) == pytest.approx(
        expected_metrics(outcomes, decisions), abs=0.01
    )
    errors = [row["error"] for row in measuring.assessed(probs, labels, len(labels) - 1, outcomes)]
    assert len(errors) == 16 and max(errors) < 0.01


def test_the_advice_says_where_refitting_wins():
    rows = [
        planted(method, gain, gain, knowledge="labels", labelled=30, learner=learner)
        for method, gains in {"shrunk-bcts": (0.3, 0.1), "refit-the-model": (-0.3, 0.2)}.items()
        for learner, gain in zip(("logistic", "forest"), gains, strict=True)
    ]
    (note,) = report.notes(summarised(*rows))
    assert "gains most for `forest` with “30 new labels”." in note
    assert "from 10.0% with forest to 30.0% with logistic" in next(report.sentences(summarised(*rows)))
    (row,) = report.which_method(summarised(*rows[1::2])).to_dict("records")
    assert row["What to call"] == "train the model again, on the new labels"


def planted(method, *tasks, **columns):
    """For each task, the gain on each of its targets."""
    rows = [(f"task {place}", gain) for place, gains in enumerate(tasks) for gain in np.atleast_1d(gains)]
    defaults = {"kind": "time", "shift": "natural", "knowledge": "true shares", "labelled": 0, "loss": "brier"}
    defaults |= {"method": method, "failure": "", "learner": "logistic", "verdict": "", "zeros": 0, "ruled_out": 0}
    return pd.DataFrame(rows, columns=["task", "reduction"]).assign(**defaults | columns)


def summarised(*rows):
    return summarise(pd.concat(rows), pd.DataFrame(columns=list(measuring.TYPES)), 500, 0)


def test_tasks_count_equally_and_are_resampled_whole():
    (row,) = summarised(planted("ppa", 0.3, [-0.1, -0.01, 0.11])).methods.to_dict("records")
    found = [row[key] for key in ("estimate", "low", "high", "harmed", "badly_harmed", "worst", "targets")]
    assert found == pytest.approx([0.15, 0, 0.3, 1 / 3, 1 / 6, -0.1, 4])


STEADY = planted("bga-log", 0.1, 0.1, 0.4)


@pytest.mark.parametrize(
    ("rows", "call", "rival"),
    [
        ([STEADY, planted("ppa", 0.05, 0.05, 0.3)], "`adjust`", "PPA: 13.3%, 6.7 points behind"),
        ([STEADY, planted("mine", 0.2, 0.2, 0.5)], "mine", "BGA-log: 20.0%, 10.0 points behind"),
        ([STEADY, planted("ppa", [0.9, -0.1], 0.2, 0.3)], "`adjust`", "PPA: 30.0%, a tie"),
        (
            [STEADY, planted("bga-brier", 0.2, 0.2, 0.5, zeros=1)],
            "`adjust`",
            "BGA-Brier: 30.0%, 10.0 points ahead, but it gives exact zeros",
        ),
        ([planted("ppa", -0.1, -0.2, -0.3)], "leave them as they are", "PPA: −20.0%, 20.0 points behind"),
        ([planted("ppa", -0.1, 0.1, 0.03)], "leave them as they are", "PPA: 1.0%, a tie"),
    ],
    ids=["a clear lead", "a user's method", "a tie goes to the careful", "no zeros", "all harm", "no clear gain"],
)
def test_the_advice_follows_the_results(rows, call, rival):
    (row,) = report.which_method(summarised(*rows)).to_dict("records")
    assert (row["What to call"], row["Strongest rival"]) == (call, rival)


def test_the_advice_shows_the_median_task_and_abstention():
    blind = planted("ppa", -0.2, -0.2, 0.1, knowledge="nothing")
    gated = planted("estimate-gated-by-features", [0, -0.2], 0, 0, knowledge="nothing")
    summaries = summarised(STEADY, blind, gated)
    assert report.which_method(summaries).loc[0, ["Mean gain", "Median task"]].tolist() == ["20.0%", "10.0%"]
    assert list(report.notes(summaries))[-1] == (
        "Estimating the shares from unlabelled rows loses 10.0% (20.0% in the median task) and badly harms 67% of the "
        "targets. `diagnose` stops it on 83%, and it badly harms 100% of the rest, which come from 1 task."
    )


def test_log_loss_pays_for_zeros(scores):
    rows = select(scores, loss="log").query("ruled_out > 0")
    assert "bga-brier" in set(rows["method"]) and (rows["after"] > 36 * rows["ruled_out"] / rows["rows"]).all()


@pytest.mark.parametrize("tasks", [[], ["hpc"], ["hpc", "hotel"]])
def test_figures_and_tables_of_any_number_of_tasks(datasets, scores, tasks):
    counted = measuring.measure(datasets["hpc"], SETTINGS.model_copy(update={"labelled_rows": [30]}), 0)
    summaries = summarise(scores[scores["task"].isin(tasks)], counted[counted["task"].isin(tasks)], 50, 0)
    for stem in ("by_knowledge_log", "by_labels_log", "by_task_log", "by_supply_log", "verdicts", "advice"):
        drawing = natural_figure(stem, summaries)
        drawing.figure.draw_without_rendering()
        assert drawing.numbers.empty == ("hotel" not in tasks if "supply" in stem else not tasks)
    makers = report.which_method, report.counting_table, report.assessing_table, report.learners_table
    tables = [*(make(summaries) for make in makers), report.results_table(summaries, "log")]
    texts = [*report.details(summaries), *report.notes(summaries), *report.sentences(summaries)]
    texts += [cell for each in tables for cell in each.to_numpy().flat]
    assert bool(texts) == bool(tasks) and not any("nan" in text.split() for text in texts)
