import numpy as np
import pandas as pd
import pytest

from reshift.studies.thesis.leaderboard import leaderboard
from tests.support.planted import planted


def test_statistics_and_ranks():
    board = leaderboard(planted([True] * 3), 100, 0).set_index(["loss", "shifts", "error", "adjuster"]).sort_index()
    assert len(board) == 2 * 4 * 7 * 3
    # Under prior shift BGA-Brier gains 0.2 at one error and −0.05 at five, and PPA 0.1 at all.
    row = board.loc["brier", "prior", "all", "bga-brier"]
    mean = (0.2 - 5 * 0.05) / 6
    assert row[["rank", "mean", "median", "harmed", "lead_over_ppa", "low", "points"]].tolist() == pytest.approx(
        [2, mean, -0.05, 5 / 6, mean - 0.1, mean - 0.1, 3 * 3 * 6]
    )
    assert board.loc["brier", "prior", "0"]["rank"].to_dict() == {"bga-brier": 1, "ppa": 2, "bga-log": 3}


def test_failing_where_it_is_hard_does_not_raise_a_rank():
    points = planted([True] * 3)
    picky = points[points["adjuster"] == "bga-brier"].assign(adjuster="picky")
    picky["brier"] = picky["brier"].where(picky["error"] == 0, np.nan)
    board = leaderboard(pd.concat([points, picky], ignore_index=True), 100, 0)
    rows = board.query("loss == 'brier' and shifts == 'prior' and error == 'all'").set_index("adjuster")
    assert rows.loc["picky", "mean"] > rows.loc["ppa", "mean"] and rows.loc["picky", "rank"] > rows.loc["ppa", "rank"]
    assert rows.loc["picky", ["points", "failed"]].tolist() == [9, 45]
