import numpy as np
import pytest

from reshift.pipeline.bootstrap import Bootstrap, interval, resampled_counts, resampled_medians


def test_rows_are_pooled_or_groups_count_alike():
    groups, values = list("aaabc"), [1, 1, 1, 5, np.nan]
    bootstrap = Bootstrap(groups, 100, 0)
    assert (bootstrap.mean(groups, values)[0], bootstrap.mean(groups, values, pooled=False)[0]) == (2, 3)
    assert interval(bootstrap.mean(groups[:3], values[:3])) == {"estimate": 1, "low": -np.inf, "high": np.inf}


def test_the_interval_is_the_usual_one_at_95_percent():
    values = np.random.default_rng(0).normal(size=400)
    found = interval(Bootstrap(range(400), 4000, 0).mean(range(400), values))
    assert found["high"] - found["low"] == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.04)


def test_medians_repeat_each_group_as_drawn():
    counts, places, values = resampled_counts(3, 20, 0), np.array([0, 0, 1, 2, 2]), np.array([3.0, 1, 4, 9, 5])
    expected = [np.median(np.repeat(values, drawn[places].astype(int))) for drawn in counts]
    assert resampled_medians(counts, places, values).tolist() == expected
