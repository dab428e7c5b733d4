import shutil
import subprocess
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from reshift.studies.thesis.figures.leaderboard import gain_by_error, ranking
from reshift.studies.thesis.leaderboard import Contest, Standings, times_for_a_set
from reshift.studies.thesis.report.latex import typeset
from reshift.studies.thesis.report.leaderboard import ties
from tests.support.planted import planted


def test_statistics_and_ranks():
    board = (
        Standings(planted([True] * 3), 100, 0)
        .leaderboard()
        .set_index(["loss", "shifts", "error", "adjuster"])
        .sort_index()
    )
    assert len(board) == 2 * 4 * 7 * 3
    # Under prior shift BGA-Brier gains 0.2 at one error and −0.05 at five, and PPA 0.1 at all.
    row = board.loc["brier", "prior", "all", "bga-brier"]
    mean = (0.2 - 5 * 0.05) / 6
    assert row[["rank", "mean", "median", "harmed", "lead_over_ppa", "low", "points"]].tolist() == pytest.approx(
        [2, mean, -0.05, 5 / 6, mean - 0.1, mean - 0.1, 3 * 3 * 6]
    )
    assert board.loc["brier", "prior", "0"]["rank"].to_dict() == {"bga-brier": 1, "ppa": 2, "bga-log": 3}


def with_gains(**gains):
    """One point a dataset. BGA-Brier, BGA-log and PPA gain nothing unless told."""
    datasets = [f"d{number:02}" for number in range(len(next(iter(gains.values()))))]
    base = planted([True]).iloc[[0] * len(datasets)].assign(dataset=datasets, kept_log_loss=False)
    gains = dict.fromkeys(("bga-brier", "bga-log", "ppa"), 0) | gains
    return pd.concat([base.assign(adjuster=key, brier=0.4 * (1 - np.array(own))) for key, own in gains.items()])


def test_two_datasets_can_carry_the_mean_but_not_the_mean_rank_or_a_verdict():
    standings = Standings(with_gains(lucky=[0.9] * 2 + [0.1] * 18, steady=[0.15] * 20), 2000, 0)
    board = standings.leaderboard().query("shifts == 'all' and error == 'all'").set_index("adjuster")
    assert board["rank"].tolist() == [1, 2, 3, 3, 3] and board["mean_rank"].tolist() == [1.9, 1.1, 4, 4, 4]
    assert board["tied_with_next"].tolist() == [True, False, True, True, False]
    pairs = standings.comparisons().set_index(["adjuster", "rival"])
    pair = pairs.loc["lucky", "steady"]
    assert len(pairs) == 10 and pair["low"] < 0 < pair["lead"] == pytest.approx(0.03) and not pair["told_apart"]
    assert pair[["datasets_won", "datasets_lost", "datasets_tied", "share_of_points_won"]].tolist() == [2, 18, 0, 0.1]
    assert pairs.loc["bga-log", "ppa"][["datasets_tied", "p_value"]].tolist() == [20, 1]
    own = standings.by_dataset().query("dataset == 'd00'").set_index("adjuster")
    assert own.loc[["lucky", "steady", "ppa"], ["rank", "mean"]].to_numpy() == pytest.approx(
        np.array([[1, 0.9], [2, 0.15], [4, 0]])
    )


def test_among_equals_some_pair_is_told_apart_one_time_in_twenty():
    rng = np.random.default_rng(0)
    contests = [Contest(rng.normal(size=(8, 30)), np.arange(30)) for _ in range(300)]
    # Without allowing for the 28 pairs, it would be one time in two.
    assert 0.02 < np.mean([min(each.p_values(400, 0).values()) <= 0.05 for each in contests]) < 0.09


def tables_of(gains):
    standings = Standings(with_gains(**gains), 400, 0)
    return {
        "thesis/leaderboard": standings.leaderboard(),
        "thesis/comparisons": standings.comparisons(),
        "thesis/by_dataset": standings.by_dataset(),
        "times": times_for_a_set(pd.DataFrame({"adjuster": "my_f(a=1%)", "points": [10, 30], "seconds": [0.05, 0.01]})),
    }


def test_the_tables_and_figures_hold_every_entrant():
    stored = tables_of({"my_f(a=1%)": [0.2] * 9, "never": [np.nan] * 9})
    findings = SimpleNamespace(table=stored.get)
    assert r"my\_f(a=1\%) & 1 & 20.0\% & 20.0\% & 0.0\% & 1.0 &  & 20.0\% & 20.0\% to 20.0\% & 0 & 1.50 \\" in typeset(
        "leaderboard", findings
    )
    assert r"my\_f(a=1\%) & PPA & 20.0\% & 20.0\% to 20.0\% & 9 & 0 & yes" in typeset("comparisons", findings)
    assert r"d08 & 0.0\% & 0.0\% & 0.0\% & 20.0\% & --" in typeset("by_dataset", findings)
    assert next(ties(findings)).endswith("told apart: BGA-Brier and BGA-log; BGA-log and PPA; PPA and never.")
    figure = ranking(stored["thesis/leaderboard"]).figure
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()][::4] == [
        "my_f(a=1%)",
        "never\n[100% failed]",
    ]
    figure = gain_by_error(stored["thesis/leaderboard"]).figure
    assert len(figure.legends[0].get_texts()) == 5 and figure.get_figwidth() == 3.6


SWEEP = {f"temper_scores(λ={step}, mode=*a&b)": [-step / 100] * 3 for step in range(16)}


def test_each_line_of_a_sweep_has_its_own_look():
    lines = gain_by_error(tables_of(SWEEP)["thesis/leaderboard"]).figure.legends[0].get_lines()
    assert len({(line.get_color(), line.get_linestyle()) for line in lines}) == len(lines) == 19


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_tables_of_a_sweep_compile_and_fit_the_page(tmp_path):
    findings = SimpleNamespace(table=tables_of(SWEEP).get)
    tables = "\n".join(typeset(name, findings) for name in ("leaderboard", "comparisons", "by_dataset"))
    start = r"\documentclass{article}\usepackage{booktabs,longtable}\textwidth=6.5in\parindent=0pt\begin{document}"
    (tmp_path / "paper.tex").write_text(start + tables + r"\end{document}", encoding="utf-8")
    done = subprocess.run(["pdflatex", "-draftmode", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"Overfull" not in done.stdout


def test_failing_where_it_is_hard_does_not_raise_a_rank():
    points = planted([True] * 3)
    picky = points[points["adjuster"] == "bga-brier"].assign(adjuster="picky")
    picky["brier"] = picky["brier"].where(picky["error"] == 0, np.nan)
    board = Standings(pd.concat([points, picky], ignore_index=True), 100, 0).leaderboard()
    rows = board.query("loss == 'brier' and shifts == 'prior' and error == 'all'").set_index("adjuster")
    assert rows.loc["picky", "mean"] > rows.loc["ppa", "mean"] and rows.loc["picky", "rank"] > rows.loc["ppa", "rank"]
    assert rows.loc["picky", ["points", "failed"]].tolist() == [9, 45]


def test_a_datasets_lead_counts_by_its_points_as_in_the_ranking():
    # Ten small datasets all favour the first, and one of 90 points the second by a little less in sum.
    places = np.r_[np.arange(10), np.full(90, 10)]
    leads = np.r_[np.ones(10), np.full(90, -0.1)]
    contest = Contest(np.array([leads, 0 * leads]), places)
    sums = np.bincount(places, leads)
    exact = np.mean([abs(sums @ signs) >= sums.sum() - 1e-9 for signs in product([-1, 1], repeat=11)])
    assert 0.05 < contest.p_values(4000, 0)[0, 1] == pytest.approx(exact, abs=0.02)
    # With one point in the last dataset, the same means tell them apart.
    assert Contest(contest.gains[:, :11], places[:11]).p_values(4000, 0)[0, 1] <= 0.05


def test_a_lead_within_rounding_is_none():
    assert Contest(np.array([[1e-8] * 20, [0] * 20]), np.arange(20)).p_values(400, 0)[0, 1] == 1
