"""Groups and labels that only Python can give."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import reshift
from reshift.cli.main import main

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
ROWS = pd.DataFrame({"s": np.linspace(0.1, 0.8, 8), "state": list("xxxxyyyy"), "month": [1, 2] * 4})
CROSSED = pd.Series({("x", 1): 0.1, ("x", 2): 0.2, ("y", 1): 0.3, ("y", 2): 0.4}).rename_axis(["state", "month"])


@pytest.mark.parametrize("shares", [CROSSED, CROSSED.swaplevel(), CROSSED.to_dict(), CROSSED.reset_index(name="rate")])
def test_crossed_groups_are_saved_and_served(shares, tmp_path, capsys):
    adjuster = reshift.Adjuster(shares, loss="log")
    adjusted = adjuster.fit_transform(ROWS["s"], by=[ROWS["state"], ROWS["month"]])
    assert adjusted.groupby([ROWS["state"], ROWS["month"]]).mean().tolist() == pytest.approx(CROSSED.tolist())
    adjuster.save(tmp_path / "m.json", column="s")
    loaded = reshift.Adjuster.load(tmp_path / "m.json")
    pd.testing.assert_series_equal(
        loaded.transform(ROWS["s"], by=ROWS[["month", "state"]].astype({"month": float})), adjusted
    )
    ROWS.to_csv(tmp_path / "in.csv")
    assert main(["apply", str(tmp_path / "m.json"), str(tmp_path / "in.csv"), "-o", str(tmp_path / "out.csv")]) == 0
    pd.testing.assert_series_equal(pd.read_csv(tmp_path / "out.csv")["s"], adjusted)


def test_two_groupings_of_one_name():
    priors, by = [{"x": 0.2, "y": 0.4}, {1: 0.25, 2: 0.35}], [ROWS["state"].rename("g"), ROWS["month"].rename("g")]
    adjusted = reshift.Adjuster(priors, loss="log").fit_transform(ROWS["s"], by=by)
    pd.testing.assert_series_equal(adjusted, reshift.adjust(ROWS["s"], priors, by=by, loss="log"))


def test_an_unseen_group_beside_shares_for_all_the_rows(tmp_path, capsys):
    adjuster = reshift.Adjuster([0.3, {"x": 0.2, "y": 0.4}], loss="log").fit(ROWS["s"], by=[None, ROWS["state"]])
    adjuster.save(tmp_path / "m.json", column="s")
    (tmp_path / "in.csv").write_text("s,state\n0.5,z\n")
    assert main(["apply", str(tmp_path / "m.json"), str(tmp_path / "in.csv")]) == 1
    assert "row 2, column 'state'" in capsys.readouterr().err


def test_a_group_whose_shares_are_unknown_stays_as_it_is():
    adjusted = reshift.adjust(ROWS["s"], {"x": 0.3, "y": None}, by=ROWS["state"], loss="log")
    assert adjusted[:4].mean() == pytest.approx(0.3) and adjusted[4:].tolist() == pytest.approx(ROWS["s"][4:].tolist())


def test_labels_for_a_part_of_the_index():
    labels = pd.Series({6: True, 1: False, 3: False})
    expected = reshift.recalibrate(ROWS["s"], labels.reindex(ROWS.index))
    pd.testing.assert_series_equal(reshift.recalibrate(ROWS["s"], labels), expected)
    with pytest.raises(reshift.InputError, match="only counts the rows"):
        reshift.recalibrate(ROWS["s"], labels.sort_index().reset_index(drop=True))


def test_a_column_that_pandas_has_called_0():
    assert reshift.adjust(pd.DataFrame(ROWS["s"].to_numpy()), {0: 0.7, 1: 0.3}, loss="log")[0].mean() == pytest.approx(
        0.3
    )
    with pytest.raises(reshift.InputError, match=r"classes=\[other, own\]"):
        reshift.adjust(ROWS["s"].rename(0), {0: 0.7, 1: 0.3})


def test_a_series_holds_the_positive_share_unless_it_is_named_after_a_class():
    shares = pd.Series({"x": 0.2, "y": 0.2}, name="negative")
    with pytest.raises(reshift.InputError, match="or of the other"):
        reshift.adjust(ROWS["s"], shares, by=ROWS["state"])
    assert reshift.adjust(ROWS["s"], shares.rename("rate"), by=ROWS["state"]).mean() == pytest.approx(0.2)
    adjusted = reshift.adjust(ROWS["s"], shares, by=ROWS["state"], classes=["negative", "neutral"], loss="log")
    assert adjusted.mean() == pytest.approx(0.8)
    with pytest.raises(reshift.InputError, match="class 0, or have no name"):
        reshift.adjust(ROWS["s"], shares.to_frame(0), by=ROWS["state"])


@pytest.mark.parametrize("levels", [["Month", "State"], ["month", "fips"], [None, "state"]])
def test_crossed_columns_go_by_any_name_that_they_share(levels, tmp_path):
    rows = ROWS.assign(state=ROWS["state"].map({"x": 1, "y": 2}))
    shares = CROSSED.rename({"x": 1, "y": 2}).swaplevel().rename_axis(levels)
    adjuster = reshift.Adjuster(shares, loss="log")
    adjusted = adjuster.fit_transform(rows["s"], by=rows[["state", "month"]])
    assert adjusted.groupby([rows["state"], rows["month"]]).mean().tolist() == pytest.approx(CROSSED.tolist())
    pd.testing.assert_series_equal(adjuster.transform(rows["s"], by=[rows["month"], rows["state"].values]), adjusted)
    model, table = str(tmp_path / "m.json"), str(tmp_path / "in.csv")
    adjuster.save(model, column="s")
    rows.to_csv(table)
    assert main(["apply", model, table, "--by", "month,state", "-o", table]) == 0
    pd.testing.assert_series_equal(pd.read_csv(table)["s"], adjusted)


def test_days_and_decimals_as_a_database_gives_them():
    days = pd.to_datetime(ROWS["month"].map({1: "2024-01-01", 2: "2024-02-01"}))
    shares = {date(2024, 1, 1): Decimal("0.2"), "2024-02-01": Decimal("0.4")}
    assert reshift.adjust(ROWS["s"], shares, by=days, loss="log").groupby(days).mean().tolist() == pytest.approx(
        [0.2, 0.4]
    )


@pytest.mark.parametrize("index", ["truth", "note", ["decision", "truth"]])
def test_costs_under_any_index(index):
    long = pd.DataFrame({"truth": ["no", "yes"], "decision": ["yes", "no"], "cost": [1, 2], "note": ["alarm", "miss"]})
    assert reshift.decide([0.3, 0.4], long.set_index(index)) == ["no", "yes"]


@pytest.mark.parametrize(
    ("option", "text", "said"),
    [
        ("--prior", "Prevalence (%)\nstate,rate\nx,0.8\ny,0.4", "percentages or fractions"),
        ("--prior-columns per_gop --prior", "state,per_gop\nx,0.8\ny,0.4", "--prior-columns gop=per_gop"),
        ("--prior p.csv --costs", ",Actual,Actual\n,gop,dem\ngop,0,2\ndem,1,0", "true classes in the columns"),
        ("--prior p.csv --costs", "Truth by column\n,gop,dem\ngop,0,2\ndem,1,0", "both its rows and its columns"),
    ],
)
def test_what_only_a_file_or_an_option_can_say(option, text, said, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    ROWS.to_csv("in.csv")
    (tmp_path / "p.csv").write_text("Read on 3/10/2024\nstate,rate\nx,0.8\ny,0.4")
    (tmp_path / "t.csv").write_text(text)
    main(f"adjust in.csv --column s --positive dem --negative gop --by state {option} t.csv".split())
    assert said in capsys.readouterr().err


def test_a_decision_may_be_called_action():
    assert reshift.decide([0.2, 0.6], pd.DataFrame({"action": [1, 0], "wait": [0, 2]})) == ["wait", "action"]


def test_a_total_whose_point_may_mark_thousands():
    shares = pd.DataFrame({"s": ["5", "6"], "total": ["12.000", "900"]}, index=["x", "y"])
    with pytest.raises(reshift.InputError, match="decimals or thousands"):
        reshift.adjust(ROWS["s"], shares, by=ROWS["state"])


def test_log_probabilities_are_not_saved_as_log_odds(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    np.log(ROWS[["s"]]).to_csv("in.csv", index=False)
    assert (
        main(
            [
                "adjust",
                "in.csv",
                "--column",
                "s",
                "--logits",
                "--log-probs",
                "--prior",
                "0.3",
                "--loss",
                "log",
                "--save",
                "m.json",
            ]
        )
        == 0
    )
    assert main(["apply", "m.json", "in.csv"]) == 1
    assert "pass --log-probs" in capsys.readouterr().err


@pytest.mark.parametrize("by", [["state"], ["state", "month"]])
@pytest.mark.parametrize("shape", [pd.Series.copy, pd.Series.to_frame, pd.Series.reset_index])
def test_shares_as_groupby_gives_them(by, shape):
    people = pd.concat([ROWS.assign(y=1), ROWS.assign(y=0), ROWS[:4].assign(y=0)])
    adjusted = reshift.adjust(ROWS["s"], shape(people.groupby([*by, "y"]).size()), by=ROWS[by])
    assert adjusted.groupby(ROWS["state"]).mean().tolist() == pytest.approx([1 / 3, 1 / 2])
    assert reshift.adjust(ROWS["s"], shape(people.groupby("y").size())).mean() == pytest.approx(0.4)


def test_ids_that_differ_only_in_case_are_two_groups():
    with pytest.warns(UserWarning, match="are two groups"):
        found = reshift.count([0.4] * 8, [0, 0, 0, 1, 1, 1, 1, 0], by=["aB3"] * 4 + ["Ab3"] * 3 + ["Ab3 "])
    assert dict(zip(found.groups, found.shares[:, 1], strict=True)) == pytest.approx({"aB3": 0.25, "Ab3": 0.75})


def test_a_pair_that_may_be_a_range():
    with pytest.raises(reshift.InputError, match="a range or two shares"):
        reshift.adjust(ROWS["s"], (0.3, 0.7))
    assert reshift.adjust(ROWS["s"], [0.3, 0.7]).mean() == pytest.approx(0.7)


def test_a_blank_part_leaves_a_crossed_group_missing():
    with pytest.raises(reshift.InputError, match="row 2: the group is missing"):
        reshift.count([0.4] * 4, [0, 1, 0, 1], by=[["a", "a", " ", "a"], [1, 1, 2, 2]])


def test_groups_in_a_frame_whose_columns_are_numbered():
    by = ROWS[["state", "month"]].set_axis([0, 1], axis=1)
    adjusted = reshift.adjust(ROWS["s"], CROSSED, by=by)
    assert adjusted.groupby([by[0], by[1]]).mean().tolist() == pytest.approx(CROSSED.tolist())


def test_long_ids_keep_every_digit():
    ids = [2**60, 2**60 + 1]
    adjusted = reshift.adjust(ROWS["s"], pd.DataFrame({"id": ids, "rate": [0.2, 0.4]}), by={"id": ids * 4})
    assert adjusted.groupby(ids * 4).mean().tolist() == pytest.approx([0.2, 0.4])


def test_saved_names_of_rows_come_before_an_index_that_only_counts():
    costs = pd.DataFrame({"Unnamed: 0": [1, 0], "wait": [4, 0], "treat": [0, 1]})
    assert reshift.decide([0.1, 0.3], costs) == ["wait", "treat"]


def test_long_form_with_the_groups_as_its_index():
    shares = pd.DataFrame({"y": [0, 1, 0, 1], "n": [8, 2, 6, 4]}, index=list("xxyy"))
    adjusted = reshift.adjust(ROWS["s"], shares, by=ROWS["state"])
    assert adjusted.groupby(ROWS["state"]).mean().tolist() == pytest.approx([0.2, 0.4])
