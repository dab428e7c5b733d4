from datetime import date

import numpy as np
import pandas as pd
import pytest

from reshift.core.errors import InputError
from reshift.inputs.periods import in_time_order, order_periods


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
        (["2024.1", "2024.10"], "one number"),
    ],
)
def test_an_unsure_order_is_refused(names, message):
    with pytest.raises(InputError, match=message):
        order_periods(names, np.arange(2), "period")
    assert in_time_order(names) == names


def test_months_may_run_past_december():
    with pytest.warns(UserWarning, match="order of the rows"):
        ordered, _ = order_periods(["Nov", "Dec", "Jan"], np.array([0, 0, 1, 2, 2]), "period")
    assert ordered == ["Nov", "Dec", "Jan"]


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


@pytest.mark.parametrize(
    "names",
    [
        [50, 51, 52, 1, 2],
        ["11", "12", "1", "2"],
        ["W51", "W53", "W02"],
        ["Dec", "Feb", "Nov", "Jan"],
        [*range(20, 53), *range(1, 18)],
    ],
    ids=lambda names: str(names[:4]),
)
def test_weeks_or_months_that_seem_to_pass_a_new_year_are_warned_of(names):
    with pytest.warns(UserWarning, match="add the year"):
        order_periods(names, np.arange(len(names)), "period")
