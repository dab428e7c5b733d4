from datetime import date

import numpy as np
import pandas as pd
import pytest

import reshift
from reshift.core.errors import InputError
from reshift.inputs.period_names import in_time_order
from reshift.inputs.periods import order_periods


@pytest.mark.parametrize(
    "names",
    [
        [-1, 2, 10.5],
        ["9", "10", "202401"],
        [date(2023, 12, 31), date(2024, 1, 7), date(2024, 10, 1)],
        list(pd.period_range("2023-12-18", periods=3, freq="W")),
        list(pd.period_range("2023-11", periods=3, freq="M")),
        ["2024-01-01T10:00+05:00", "2024-01-01T09:00Z", "2024-01-02T00:00Z"],
        ["2023-W52", "2024-W2", "2024-W10"],
        ["2023Q4", "2024Q1", "2024Q2"],
        ["Q4 2023", "Q1 2024", "Q2 2024"],
        ["2023/12/1", "2024/2/1", "2024/10/1"],
        ["Jan", "APRIL", "Sept"],
        ["Dec 2023", "Jan 2024", "February 2024"],
        ["Dec-23", "Jan-24", "Feb-24"],
        ["31.12.2023", "07.01.2024", "04.02.2024"],
        ["12/31/2023", "1/7/2024", "2/4/2024"],
        ["31 Dec 2023", "7 Jan 2024", "4 Feb 2024"],
        ["week 2", "Week 9", "week 10"],
        ["week -3", "week -1", "week 0"],
        ["1/15/2024 11:00 AM", "1/15/2024 12:00 PM", "1/15/2024 1:00 PM"],
        ["FY23 Q4", "FY24 Q1", "FY24 Q2"],
        ["4Q99", "1Q00", "2Q00"],
        ["Q4 2022/23", "Q1 2023/24", "Q2 2023/24"],
        ["2009 4th Quarter", "2010 1st Quarter", "2010 2nd Quarter"],
    ],
    ids=str,
)
def test_periods_are_put_in_order_of_time(names):
    given = [names[1], names[0], names[2]]
    ordered, codes = order_periods(given, np.array([0, 1, 2, 0]), "period")
    assert ordered == in_time_order(given) == names and codes.tolist() == [1, 0, 2, 1]


def test_two_spellings_are_one_period():
    ordered, codes = order_periods(["feb", "Jan", "January"], np.arange(3), "period")
    assert (ordered, codes.tolist()) == (["Jan", "feb"], [1, 0, 0])


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["01/02/2024", "02/01/2024"], "two orders"),
        (["Jan 15", "Feb 12"], "two orders"),
        (["spring", "autumn"], "cannot tell the order"),
        (["validation", "2024-01"], "cannot tell the order"),
        (["2024.1", "2024.10"], "two orders"),
    ],
)
def test_an_unsure_order_is_refused(names, message):
    with pytest.raises(InputError, match=message):
        order_periods(names, np.arange(2), "period")
    assert in_time_order(names) == names


@pytest.mark.parametrize(
    "names", [["2023.9", "2023.10", "2023.11"], [2023.9, 2023.11, 2024.1], ["2023.9", "2023.52", "2024.1"]], ids=str
)
def test_a_month_or_week_after_a_point_is_not_taken_for_a_fraction(names):
    with pytest.raises(InputError, match="two orders"):
        order_periods(names, np.arange(3), "period")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "names",
    [
        [2023.09, 2023.1, 2023.11],
        [2023.25, 2023.5, 2023.75],
        [2023.3, 2023.4, 2024.1],
        [1, 2, 5, 6, 9, 12],
        [0, 1, 52],
        list(range(1, 53)),
        ["Jan", "Apr", "Jul", "Oct", "Dec"],
    ],
    ids=str,
)
def test_a_plain_order_raises_no_doubt(names):
    assert order_periods(names[::-1], np.arange(len(names)), "period")[0] == names


def ordered(names, rows):
    return order_periods(names, np.asarray(rows), "period")[0]


def in_blocks(names):
    return np.repeat(np.arange(len(names)), 5)


# Each is in order of time, and its names would sort otherwise.
PLAINLY_MISLEADING = [
    [50, 51, 52, 1, 2],
    ["11", "12", "1", "2"],
    ["W51", "W53", "W02"],
    ["Dec", "Jan"],
    ["Q4", "Q1"],
    ["Dec 30", "Dec 31", "Jan 1"],
    ["2024 × 51", "2024 × 52", "2024 × 1", "2025 × 2"],
    ["2021-22 × Nov", "2021-22 × Dec", "2021-22 × Jan", "2022-23 × Apr"],
    ["12.2021", "01.2022"],
    [112021, 122021, 12022],
    ["30122021", "31122021", "01012022"],
    [202112, 20221, 20222],
    ["30.01", "31.01", "01.02"],
]
MISLEADING = [
    [*range(20, 53), *range(1, 18)],
    ["Q3", "Q4", "Q1", "Q2"],
    ["Apr", "Jul", "Oct", "Jan"],
    [29, 30, 31, 1, 2],
    ["301221", "311221", "010122"],
    ["t-3", "t-2", "t-1"],
    [f"2022 × {month}" for month in (7, 10, 1, 4)],
]


@pytest.mark.parametrize("names", PLAINLY_MISLEADING + MISLEADING, ids=lambda names: str(names[:4]))
def test_rows_that_contradict_the_names_are_refused(names):
    rows = in_blocks(names)
    given = {"probs": [0.4] * len(rows), "labels": np.arange(len(rows)) % 2, "period": [names[row] for row in rows]}
    with pytest.raises(InputError, match="periods_in_order=True"):
        reshift.track(**given)


@pytest.mark.parametrize("names", [["Dec", "Jan"], ["t-2", "t-1"], ["thaw", "harvest", "frost"]], ids=str)
def test_the_order_of_the_rows_may_be_taken(names):
    def track(periods):
        return reshift.track([0.4] * len(periods), np.arange(len(periods)) % 2, period=periods, periods_in_order=True)

    periods = [names[row] for row in in_blocks(names)]
    assert list(track(periods).table["period"]) == names
    with pytest.raises(InputError, match=f"row {len(periods)}: '{names[0]}' comes again"):
        track([*periods, names[0]])


@pytest.mark.parametrize("names", PLAINLY_MISLEADING, ids=lambda names: str(names[:4]))
def test_shuffled_rows_do_not_settle_a_plain_doubt(names):
    with pytest.raises(InputError, match="write them as dates"):
        ordered(names, np.random.default_rng(0).permutation(in_blocks(names)))


def test_each_customers_rows_may_contradict_the_names():
    with pytest.raises(InputError, match="but the rows do not"):
        ordered(["Apr", "Jul", "Oct", "Jan"], np.tile(np.arange(4), 9))


@pytest.mark.parametrize(
    "names",
    [list(range(1, 13)), ["Q1", "Q2", "Q3", "Q4"], ["Jan", "Feb", "Mar"], ["2022 × 12", "2023 × 1", "2023 × 2"]],
    ids=str,
)
def test_ordinary_rows_may_come_in_any_usual_order(names):
    rows = in_blocks(names)
    by_alphabet = np.array(sorted(rows, key=lambda row: str(names[row])))
    for each in (rows, rows[::-1], np.tile(rows, 2), by_alphabet, np.random.default_rng(0).permutation(rows)):
        assert ordered(names, each) == names


@pytest.mark.parametrize(
    "names", [[0, 1, 2, 3], [2020, 2021, 2022, 2023], ["2022-11", "2022-12", "2023-01", "2023-02"]]
)
def test_sure_names_beat_the_rows(names):
    assert ordered(names, np.repeat([1, 2, 3, 0], 5)) == names


@pytest.mark.parametrize("delay", [np.timedelta64(7, "D"), np.timedelta64(7, "ns"), pd.to_timedelta([1, 2], "D")])
def test_a_delay_in_days_is_refused(delay):
    with pytest.raises(InputError, match="number of periods"):
        reshift.track([0.2, 0.7], [0, 1], period=[1, 2], delay=delay)
