"""The guarantee, and no certainty that nobody stated, from the public door."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import reshift
from benchmarks.adversary import Stated, gains_by_label, least_gain, promise_case
from reshift.cli.summary import rounded_down
from reshift.core.adjust import adjusters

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


@pytest.mark.parametrize("tolerance", [0, [0, 0]])
def test_a_stated_tolerance_of_zero_means_zero(tolerance):
    adjuster = reshift.Adjuster(0.42, method="safe-bga-brier", tolerance=tolerance).fit([0.3, 0.5])
    assert np.mean(adjuster.transform([0.3, 0.5])) == pytest.approx(0.42) and not adjuster.tolerance_.any()


@given(st.floats(1e-9, 10))
def test_a_printed_promise_is_never_rounded_up(figure):
    assert 0.98 * figure < float(rounded_down(figure, 3)) <= figure * (1 + 1e-7)


def test_the_default_keeps_a_rare_classs_ranking():
    adjusted = reshift.adjust(RARE, 0.02)
    assert adjusted.min() > 0 and (np.diff(adjusted) > 0).all()


@pytest.mark.parametrize(("share", "tolerance"), [(0.005, 0.0025), (0.2, 0.04)])
def test_the_default_tolerance_shrinks_with_a_rare_class(share, tolerance):
    adjusted = reshift.adjust(RARE, share, method="tolerant-bga-log")
    assert adjusted.mean() == pytest.approx(share + tolerance)


@given(seed=st.integers(0, 10**6), step=st.sampled_from([1e-4, 0.01, 0.3]), tolerance=st.sampled_from([0, 0.02]))
def test_the_floor_spends_only_a_part_of_the_gain_over_the_rows_as_given(seed, step, tolerance):
    rng = np.random.default_rng(seed)
    votes = np.vstack([rng.multinomial(4, [0.6, 0.3, 0.1], 12) / 4, [1, 0, 0], [0.5, 0.25, 0.25]])
    weights = rng.random(len(votes)) + 0.1
    truth = votes * rng.lognormal(sigma=step, size=3)
    prior = np.average(truth / truth.sum(1, keepdims=True), 0, weights)
    fitted = reshift.Adjuster(prior, tolerance=tolerance).fit(votes, sample_weight=weights)
    adjusted = reshift.adjust(votes, prior, tolerance=tolerance, sample_weight=weights)
    assert np.array_equal(adjusted, fitted.transform(votes))
    stated = [Stated(None, prior[None], prior[None])]
    worst = least_gain(gains_by_label("log", votes, adjusted), weights, stated, tolerance)
    assert worst >= fitted.guaranteed_gain_ - 1e-8 and fitted.guaranteed_gain_ >= -1e-9
    if not tolerance:
        with np.errstate(divide="ignore"):
            unraised = reshift.Adjuster(prior, logits=True).fit(np.log(votes), sample_weight=weights)
        assert fitted.guaranteed_gain_ >= 0.7 * unraised.guaranteed_gain_ - 1e-9
        assert adjusted.min() > 0 or unraised.guaranteed_gain_ < 1e-9


VOTES = [0.0, 0.2, 0.4, 1.0]


def test_zeros_are_raised_in_order_but_stay_where_there_is_no_gain_to_spend():
    assert (np.diff([0, *reshift.adjust(VOTES, 0.6), 1]) > 0).all()
    assert reshift.adjust(VOTES, 0.4) == pytest.approx(VOTES, rel=1e-9, abs=0)
    by_group = reshift.adjust(VOTES * 2, {"moves": 0.6, "stays": 0.4}, by=["moves"] * 4 + ["stays"] * 4)
    assert by_group[0] > 0 and by_group[4] == 0


def test_a_floor_brings_shares_within_reach():
    assert np.mean(reshift.adjust(VOTES, 0.9)) == pytest.approx(0.9)


def test_a_later_zero_gets_the_saved_floor_but_a_logit_of_minus_infinity_does_not(tmp_path):
    reshift.Adjuster(0.6).fit(RARE).save(tmp_path / "saved.json")
    loaded = reshift.load(tmp_path / "saved.json")
    assert 0 < loaded.transform([0.0])[0] == pytest.approx(loaded.transform([0.0, 0.5])[0])
    assert loaded.set_params(logits=True).transform([-np.inf, 0.0])[0] == 0
    assert reshift.adjust([-np.inf, 0.0, 1.0], 0.6, logits=True)[0] == 0


@pytest.mark.parametrize("method", ["bga", "bga-brier", "ppa-mean"])
def test_a_share_of_zero_in_some_groups_is_half_a_row(method):
    scores, groups = np.full(20, 0.5), ["none yet"] * 10 + ["other"] * 10

    def share(stated, other=0.3):
        return reshift.adjust(scores, {"none yet": stated, "other": other}, by=groups, method=method)[:10].mean()

    assert (share(0), share(1)) == pytest.approx((0.05, 0.95))
    assert share(0, other=0) == 0
    assert share({1: (0, 0), 0: None}) == 0


@pytest.mark.parametrize("stated", [0, {1: (0, 0), 0: None}])
def test_a_loaded_adjuster_refits_with_the_same_meaning_of_zero(stated, tmp_path):
    groups = ["small"] * 5 + ["large"] * 45
    fitted = reshift.Adjuster({"small": stated, "large": 0.5}).fit(RARE, by=groups)
    fitted.save(tmp_path / "saved.json")
    again = reshift.load(tmp_path / "saved.json").fit_transform(RARE, by=groups)
    assert again == pytest.approx(fitted.transform(RARE, by=groups))


@pytest.mark.parametrize("share", [0.05, 0.9])
def test_rounding_makes_no_row_certain(share):
    # As naive Bayes gives them.
    scores = np.array([0, 1e-320, 1e-250, 1e-80, 1e-80, 1e-30, 0.5, 1 - 1e-15, 1 - 1e-15, 1])
    adjuster = reshift.Adjuster(share).fit(scores)
    for adjusted in (adjuster.transform(scores), [adjuster.transform([score])[0] for score in scores.tolist()]):
        assert min(adjusted) > 0 and max(adjusted) < 1 and np.mean(adjusted) == pytest.approx(share)


def test_a_forests_votes_take_one_solve(monkeypatch):
    rng, solves, project = np.random.default_rng(0), [], adjusters.project
    monkeypatch.setattr(adjusters, "project", lambda *problem: solves.append(problem) or project(*problem))
    votes = rng.multinomial(100, rng.dirichlet(np.full(10, 0.3), 2000)) / 100
    assert reshift.adjust(votes, np.arange(10, 20)).min() > 1e-4 and len(solves) == 1
