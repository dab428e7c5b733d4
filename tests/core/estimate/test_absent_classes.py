import numpy as np
import pytest

import reshift
from reshift.core.optimise.curvature import Matrices, Products


@pytest.mark.parametrize("classes", [40, 100])
def test_absent_classes_reach_zero_together_and_not_one_solve_at_a_time(classes, monkeypatch):
    rng, solves = np.random.default_rng(0), []

    def logits(labels):
        return 3.5 * (3.5 * np.eye(classes)[labels] + rng.normal(size=(len(labels), classes)))

    for form in (Matrices, Products):
        monkeypatch.setattr(form, "solve", lambda *given, solve=form.solve: solves.append(1) or solve(*given))
    labels, present = np.arange(30 * classes) % classes, rng.integers(classes // 4, size=2000)
    found = reshift.estimate_prior(
        logits(labels), labels, logits(present), logits=True, calibration="none", diagnose=False
    )
    assert found.prior[classes // 4 :].sum() < 0.03 and len(solves) <= 10
