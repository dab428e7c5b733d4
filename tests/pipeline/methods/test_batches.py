import numpy as np
import pytest

from reshift.core.adjust.adjusters import METHODS, Task
from reshift.core.bregman.generators import BRIER
from reshift.pipeline.methods.batches import Batch, adjust_batches


@pytest.mark.parametrize("method", METHODS)
def test_a_batch_does_not_depend_on_the_others(method):
    rng = np.random.default_rng(2)
    batches = [
        Batch(
            rng.dirichlet(np.ones(classes), rows).T,
            rng.dirichlet(np.full(classes, 9), priors),
            np.ones(classes) / classes,
            0.03,
        )
        for classes, rows, priors in [(3, 50, 6), (3, 400, 2), (2, 30, 3), (3, 7, 0), (3, 1, 1)]
    ]
    for batch, together in zip(batches, adjust_batches(method, batches), strict=True):
        assert len(together) == len(batch.priors)
        for prior, adjusted in zip(batch.priors, together, strict=True):
            tolerance = np.full(len(prior), 0.03) if METHODS[method].needs_tolerance else None
            alone = METHODS[method].adjust(Task(batch.columns.T, prior, batch.source_prior, tolerance=tolerance), BRIER)
            np.testing.assert_allclose(adjusted.T, alone, rtol=0, atol=1e-9)


def test_the_study_states_the_tolerance_and_an_entrants_own_replaces_it():
    columns, priors = np.array([[0.7, 0.5], [0.3, 0.5]]), np.array([[0.5, 0.5]])

    def mean(method, of_study, own=None):
        return adjust_batches(method, [Batch(columns, priors, priors[0], of_study)], own)[0][0, 0].mean()

    assert mean("tolerant-bga-brier", 0.03) == pytest.approx(0.53)
    assert mean("tolerant-bga-brier", 0.03, own=0.07) == pytest.approx(0.57)
    assert mean("tolerant-bga-brier", 0.03, own=0) == mean("bga-brier", 0.07) == pytest.approx(0.5)
    with pytest.raises(ValueError, match="the study must state"):
        mean("safe-bga-log", None)
