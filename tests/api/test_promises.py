"""The guarantee and the warning of certainty, from the public door."""

import warnings

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import reshift
from benchmarks.adversary import promise_case
from reshift.core.adjust.adjusters import METHODS
from reshift.core.correct.showing import rounded_down

RARE = np.linspace(0.02, 0.9, 50)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(seed=st.integers(0, 10**6))
@example(seed=1)
def test_no_labels_that_fit_what_was_stated_break_a_promise(seed):
    assert promise_case(np.random.default_rng(seed)).startswith(("verified", "refused"))


@pytest.mark.parametrize("rest", [None, (0.2, 0.6)])
def test_a_lone_open_share_moves_by_what_the_others_leave(rest):
    probs, labels = np.tile([0.25, 0.25, 0.5], (4, 1)), [0, 1, 2, 2]
    prior = {"a": 0.3, "b": 0.3, "c": rest}
    adjuster = reshift.Adjuster(prior, classes=list("abc"), loss="log", tolerance=0.05).fit(probs)
    gain = np.log(adjuster.transform(probs) / probs)[np.arange(4), labels].mean()
    assert gain >= adjuster.guaranteed_gain_ - 1e-12 >= -1e-9


def test_ppa_takes_a_share_that_follows_from_the_others():
    options = {"method": "ppa", "source_prior": [0.5, 0.5]}
    assert reshift.adjust([[0.5, 0.5]], {0: 0.3, 1: None}, **options)[0] == pytest.approx([0.3, 0.7])


def test_zeros_by_class_replace_a_methods_own_tolerance():
    adjuster = reshift.Adjuster(0.42, method="safe-bga-brier", tolerance=[0, 0]).fit([0.3, 0.5])
    assert np.mean(adjuster.transform([0.3, 0.5])) == pytest.approx(0.42) and not adjuster.tolerance_.any()


@given(st.floats(1e-9, 10))
def test_a_printed_promise_is_never_rounded_up(figure):
    assert 0.98 * figure < float(rounded_down(figure, 3)) <= figure * (1 + 1e-7)


def told(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = call()
    return result, [str(each.message) for each in caught if "exactly 0" in str(each.message)]


@pytest.mark.parametrize("share", [0.0, 0.05, 0.46])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_warns_once_if_and_only_if_it_gives_certainty(method, share):
    options = {"method": method, "source_prior": 0.5 if method == "ppa" else None}
    for call in (
        lambda: reshift.adjust(RARE, share, **options),
        lambda: reshift.Adjuster(share, **options).fit_transform(RARE),
    ):
        adjusted, said = told(call)
        assert len(said) == (adjusted.min() <= 0)


def test_one_row_among_many_is_found():
    probs = np.full(20_001, 0.5)
    probs[1] = 0.001
    assert "about 0.005% of the rows" in told(lambda: reshift.adjust(probs, 0.4))[1][0]


def test_the_advice_leads_away_from_zeros():
    (said,) = told(lambda: reshift.adjust(RARE, 0.05, method="tolerant-bga-brier"))[1]
    assert "'tolerant-bga-log'" in said and reshift.adjust(RARE, 0.05, method="tolerant-bga-log").min() > 0


@pytest.mark.parametrize("loss", ["brier", "log"])
def test_a_share_of_zero_in_a_small_group_is_told_whatever_the_loss(loss):
    groups = ["small"] * 2 + ["large"] * 48
    (said,) = told(lambda: reshift.Adjuster({"small": 0.0, "large": 0.5}, loss=loss).fit(RARE, by=groups))[1]
    assert "means never" in said


@pytest.mark.parametrize("later", [[0.01], [0.01, 0.02, 0.5]])
def test_later_rows_are_watched_too_unless_zeros_were_accepted(later, tmp_path):
    for options, warns in (({}, 1), ({"loss": "brier"}, 0)):
        reshift.Adjuster(0.4, **options).fit([0.5, 0.5]).save(tmp_path / "saved.json")
        assert len(told(lambda: reshift.load(tmp_path / "saved.json").transform(later))[1]) == warns


def test_a_recalibration_that_rounds_to_one_is_told():
    scores = np.tile([0.4, 0.6], 200)
    fitted = reshift.Recalibrator().fit(scores, scores > 0.5)
    recalibrated, said = told(lambda: fitted.transform([1 - 1e-12]))
    assert recalibrated == [1] and "floating-point" in said[0]


def test_zeros_that_the_input_had_are_no_news():
    assert told(lambda: reshift.adjust([0.0, 1.0, 0.5], 0.4, loss="log"))[1] == []


def test_one_new_zero_among_many_rows_is_found():
    scores = np.full(10_000, 0.5)
    scores[1] = 0.01
    with pytest.warns(UserWarning, match="exactly 0 in about 0.01% of the rows"):
        reshift.adjust(scores, 0.4)
