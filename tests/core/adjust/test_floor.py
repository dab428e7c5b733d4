import tracemalloc

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import reshift


@pytest.mark.parametrize(("rows", "classes", "groups"), [(200_000, 8, 0), (200_000, 8, 40), (16_000, 100, 0)])
def test_zeros_cost_no_second_copy_of_the_rows(rows, classes, groups):
    rng = np.random.default_rng(0)
    votes = rng.multinomial(20, rng.dirichlet(np.ones(classes), 1000)).repeat(rows // 1000, axis=0) / 20
    shares = rng.dirichlet(np.full(classes, 10))
    prior, by = (dict.fromkeys(range(groups), shares), np.arange(rows) % groups) if groups else (shares, None)
    with threadpool_limits(1):
        # The first call makes allocations that later ones do not.
        reshift.adjust(votes[:2], shares)
        tracemalloc.start()
        try:
            adjusted = reshift.adjust(votes, prior, by=by)
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
    assert adjusted.min() > 0 and adjusted.mean(0) == pytest.approx(shares)
    assert peak < 2 * votes.nbytes
