import re
from functools import cache
from types import SimpleNamespace

import pandas as pd
import pytest

from reshift.pipeline.bootstrap import Bootstrap
from reshift.pipeline.report import brief
from reshift.pipeline.report.findings import Results
from reshift.pipeline.stored.results import write_results
from reshift.pipeline.verdicts import withheld
from reshift.studies.label_shift import report as label_shift
from reshift.studies.thesis.breakdown import drivers, harm_by_miss
from reshift.studies.thesis.choices import MAIN_READING, nearest_verdicts
from reshift.studies.thesis.figures.choices import effects_by_choice
from reshift.studies.thesis.leaderboard import Standings
from reshift.studies.thesis.reductions import reductions
from reshift.studies.thesis.report import headlines, latex, leaderboard, sentences, tables
from reshift.studies.thesis.report.sentences import amount, effect
from reshift.studies.thesis.robustness import report as robustness
from reshift.studies.thesis.robustness.summary import SAFE_LEAD
from reshift.studies.thesis.study import ThesisStudy
from tests.support.data import config, settings
from tests.support.planted import judged_every_way, planted


@cache
def findings(right, right_at_the_rich_end):
    points = planted([right] * 3)
    claims = nearest_verdicts(judged_every_way(points, planted([right_at_the_rich_end] * 3)))
    counts = [("datasets", "kept", 3), ("datasets", "all", 4), ("sets", "kept", 27), ("sets", "all", 270)]
    stored = {
        "thesis/claims": claims,
        "thesis/counts": pd.DataFrame(counts, columns=["unit", "outcome", "count"]).assign(experiment="brier"),
        "thesis/drivers": drivers(reductions(points), settings().analysis, Bootstrap(points["dataset"], 100, 0)),
        "thesis/harm": harm_by_miss(points.assign(miss=0.05, error_distance=points["error"]), {}, 100, 0),
        "thesis/leaderboard": Standings(points, 100, 0).leaderboard(),
        "thesis/swept": pd.DataFrame(
            [(0.02, 0.5, 0.9), (0, 2, 0.8), (0, 0.5, 0.6), (0, 0.2, 0.3), (0.02, 0.2, 0.4)],
            columns=["floor", "cap", "estimate"],
        ).assign(claim="I-brier"),
    }
    return SimpleNamespace(
        config=config(),
        is_trial=False,
        table=stored.get,
        verdicts=claims[claims["reading"] == MAIN_READING],
        shows="thesis".__eq__,
        shown={"thesis": ThesisStudy.chapter()},
    )


def test_the_thesis_sentences_follow_the_data():
    right, wrong = findings(True, True), findings(False, True)
    main, filters, rule, rest = brief.what_held(right)
    assert (
        main.startswith("The main claim holds on 3 datasets (Rdatasets and UCI; too few") and "in 67% of cases" in main
    )
    assert re.search("keep 10% .* 3 of 4 datasets.* 200 rows .* 0.02 to 0.5, .* by 14 points", filters)
    assert re.search("improves 60% .* small moves .* 40% .* at most 0.2", filters) and "reverse" not in rest
    assert rule.endswith("it harms 33% of 54 such cases, and 25.0% of 108 cases with nearer shares.")
    main, *_, rest = brief.what_held(wrong)
    assert main.startswith("The main claim does not hold")
    assert "19 do not hold" in rest and rest.endswith("other choices than ours can reverse 19 of them.")
    assert "the true shares, BGA-Brier (mean 40%, median 50%, harms none) " in next(brief.advice(right))
    for tied, verb in ((True, "ties with"), (False, "leads")):
        ranked = right.table("thesis/leaderboard").assign(tied_with_next=tied)
        (said,) = leaderboard.advice(SimpleNamespace(table={"thesis/leaderboard": ranked}.get))
        assert said.count(f") {verb} PPA") == 2
    assert "the true shares, PPA (mean 30%, " in next(brief.advice(wrong))
    assert list(sentences.drivers(right)) == []
    assert [sentence.split(".")[0] for sentence, _ in sentences.drivers(wrong)] == [
        f"{part} does not hold" for part in ("F1", "F2", "G")
    ]
    assert latex.typeset("claims", wrong).count(r"does not hold & the end dropped \\") == 19
    assert latex.typeset("claims", wrong).startswith(r"\begin{longtable}")
    assert sentences.moved_by(right, "covariate_end") == "With rich end dropped, no verdict moves."
    assert sentences.moved_by(wrong, "covariate_end").endswith("I-log from “does not hold” to “holds”.")


def test_the_first_sentence_names_a_shift_under_which_the_main_claim_fails():
    right = findings(True, True)
    board = right.table("thesis/leaderboard")
    for harmed, ending in ((0.4, "points off."), (0.7, "; but where only the shares changed, it harms 70% of cases.")):
        tables = {name: right.table(name) for name in ("thesis/counts", "thesis/claims")}
        tables["thesis/leaderboard"] = board.assign(harmed=(board["shifts"] == "prior") * harmed)
        assert next(headlines.answer(SimpleNamespace(**vars(right) | {"table": tables.get}))).endswith(ending)


def test_each_source_has_its_own_effects_and_number_of_datasets():
    corpora = {"uci": ["d0", "d1"], "benchmark": ["d2", "d3", "d4"]}
    claims = nearest_verdicts(judged_every_way(planted([True] * 2 + [False] * 3), corpora=corpora))
    sources = headlines.sources(SimpleNamespace(table=lambda name: claims, shows="thesis".__eq__))
    assert {name: (parts["G"]["estimate"], parts["G"]["datasets"]) for name, parts in sources.items()} == {
        "This run": (0.26, 5),
        "UCI": (0.5, 2),
        "Benchmarks": (0.1, 3),
    }
    # A corpus alone is no reading: the range is that of the pooled effects.
    assert sources["This run"]["G"]["most"] < 0.5


@pytest.mark.parametrize(
    ("changes", "origin"),
    [
        ({"corpus": {"corpora": ["benchmark", "uci", "own"]}}, "UCI, Benchmarks and Your datasets"),
        ({"corpus": {"datasets": ["benchmark/adult"]}}, "Benchmarks"),
        ({"source": "openml"}, "OpenML"),
    ],
)
def test_the_scope_names_what_is_pooled(changes, origin):
    found = SimpleNamespace(**vars(findings(True, True)) | {"config": config(**changes)})
    assert headlines.scope(found).startswith(f"3 datasets ({origin};")


def test_the_scope_leaves_out_a_corpus_of_which_the_filters_keep_nothing():
    corpora = {"rdatasets": [f"d{number}" for number in range(10)], "uci": ["discarded"]}
    claims = nearest_verdicts(judged_every_way(planted([True] * 10), corpora=corpora))
    found = SimpleNamespace(table=lambda name: claims, shows="thesis".__eq__, config=config())
    assert headlines.scope(found) == "10 datasets (Rdatasets)"


def test_a_small_lead_keeps_its_sign():
    shown = [amount(lead, "C-brier") for lead in (-0.0004, 0.00002, 0, 0.0985001)]
    assert shown == ["−0.04", "+0.002", "0.0", "+9.9"]


def test_a_trial_tells_no_verdict_and_no_advice(tmp_path):
    said = brief.brief_text(
        Results(config(claims={"verdicts": False}, studies=["thesis"]), tmp_path, [], [ThesisStudy])
    )
    assert said.count("\n") == 1 and "too little data" in said


def test_a_trials_tables_and_figure_hold_no_verdict(tmp_path):
    judged = judged_every_way(planted([False] * 3), planted([True] * 3))
    (tmp_path / "thesis").mkdir()
    write_results(stored := tmp_path / "thesis/claims.parquet", nearest_verdicts(judged))
    for verdicts in (True, False):
        found = Results(config(claims={"verdicts": verdicts}, studies=["thesis"]), tmp_path, [stored], [ThesisStudy])
        for text in (found.verdicts.to_csv(), latex.typeset("claims", found)):
            assert bool(re.search("does not hold|covariate_end|end dropped", text)) == verdicts
    figure, numbers = effects_by_choice(withheld(judged))
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["threshold", "95% interval"]
    assert set(numbers["verdict"]) == {"withheld"} and len(figure.axes[0].lines[1].get_xdata())


def test_a_lead_that_never_was_is_not_shown_as_lost():
    claim = {"claim": "D-brier", "estimate": -0.01, "baseline": 0.13, "ppa": "ppa"}
    assert effect(claim | {"verdict": "does not hold"}).endswith("PPA 13.0%; but there was no lead to lose")
    assert effect(claim | {"verdict": "holds"}).endswith("PPA 13.0%")


def test_the_2020_study_is_tallied_without_the_rivals_that_we_added():
    said = ["all methods: does not hold, -1; the authors' methods: holds, 2; BBSE and RLLS: inconclusive, 0"] * 2
    found = SimpleNamespace(table=lambda name: pd.DataFrame({"by_rivals": said}))
    assert "of 2 parts, 2 hold, 0 do not" in label_shift.against_the_authors_methods(found)


def test_effects_are_in_plain_units():
    effects = findings(True, True).verdicts.set_index("claim", drop=False).apply(effect, axis=1)
    assert effects[["D-log", "E1-brier", "E2-log", "F1", "G", "H1"]].tolist() == [
        "BGA-log gains −5.0%, PPA 10.0%",
        "PPA gains 10.0%; with exact shares, 10.0%",
        "BGA-log harms 100% of cases",
        "BGA-Brier leads by at least 40.0 percentage points",
        "BGA-Brier gains 50.0%",
        "BGA-log beats PPA in 83% of cases",
    ]


def test_a_choice_is_named_only_where_it_reverses_a_verdict():
    firm, hanging = findings(True, True), findings(False, True)
    assert set(tables.claims(firm)["Can be reversed by"]) == {""}
    assert set(tables.claims(hanging)["Can be reversed by"]) == {"the end dropped"}
    ranges = [
        each.verdicts.set_index("claim").loc["G", ["distinct_readings", "least", "most"]] for each in (firm, hanging)
    ]
    assert [each.tolist() for each in ranges] == [[1, 0.5, 0.5], [2, 0.1, 0.5]]
    weakened = nearest_verdicts(judged_every_way(planted([True] * 2), planted([True, False])))
    assert set(weakened["reversed_by"]) == {""} and weakened["depends_on"].str.contains("covariate_end").all()


@pytest.mark.parametrize(
    ("low", "high", "ahead", "behind"),
    [(0.1, 0.2, "10", "none"), (-0.2, -0.1, "none", "10"), (-0.1, 0.1, "none", "none")],
)
def test_a_lead_is_called_sure_only_by_its_interval(low, high, ahead, behind):
    summary = pd.DataFrame([{"loss": "brier", "adjuster": SAFE_LEAD, "labelled": 10, "low": low, "high": high}])
    assert re.findall(r": (\w+)\.", next(robustness.labelled_rows(summary))) == [ahead, behind]


def test_rates_without_a_set_are_named():
    outcomes = pd.DataFrame(
        {"shifts": "prior", "rate": [0.1, 0.3, 0.5, 0.5], "outcome": [*["too little shift"] * 3, "kept"], "sets": 4}
    )
    assert list(sentences.never_kept(outcomes)) == ["No set of prior shift alone survives at the rates 0.1 and 0.3."]


def test_users_text_stays_text_in_latex():
    assert latex.escaped(r"my_f \input{x} 5% −1") == r"my\_f \textbackslash{}input\{x\} 5\% $-$1"
