"""What is asked of each pickled object. The answers of release 0.2 stand beside the pickles, in `v2/pickles`."""

import numpy as np

import reshift

ROWS = np.array([[0.7, 0.2, 0.1], [0.2, 0.5, 0.3], [0.1, 0.1, 0.8], [0.4, 0.4, 0.2]])
SHARES = [0.5, 0.3, 0.2]
REGIONS, AGES = ["n", "s", "s", "n"], [1, 1, 2, 2]


def assert_same(answers, released):
    for found, expected in zip(answers, released, strict=True):
        if np.asarray(expected).dtype.kind == "f":
            np.testing.assert_allclose(found, expected, atol=1e-6)
        else:
            assert np.asarray(found).tolist() == expected


def squares(x):
    return (x**2).sum(axis=1)


def doubled(x):
    return 2 * x


def of_adjuster(adjuster, by=None):
    figures = adjuster.guaranteed_gain_, adjuster.breakdown_tolerance_, adjuster.disagreement_
    return [adjuster.transform(ROWS, by=by), adjuster.multipliers_, adjuster.tolerance_, *figures, adjuster.loss_]


def of_estimate(estimate):
    calibrated = estimate.calibrator.transform(ROWS)
    return [estimate.prior, estimate.source_prior, estimate.weights, calibrated, estimate.diagnosis.verdict]


def of_diagnosis(found):
    first = found.evidence[0]
    return [found.verdict, found.p_prior_shift, first.feature, first.aspect, first.expected, first.observed, first.z]


def of_divergence(loss):
    return [reshift.adjust(ROWS, SHARES, loss=loss)]


QUESTIONS = {
    "adjuster": of_adjuster,
    "adjuster-safe": of_adjuster,
    "adjuster-ppa": of_adjuster,
    "adjuster-uga": of_adjuster,
    "adjuster-itakura-saito": of_adjuster,
    "adjuster-custom-loss": of_adjuster,
    "adjuster-calibrated": of_adjuster,
    "adjuster-groups": lambda adjuster: [*of_adjuster(adjuster, REGIONS), adjuster.group_guarantees_["n"]],
    "adjuster-overlap": lambda adjuster: of_adjuster(adjuster, [REGIONS, AGES]),
    "adjuster-unfitted": lambda adjuster: [adjuster.fit_transform(ROWS)],
    "classifier": lambda classifier: [classifier.predict_proba(ROWS), classifier.predict(ROWS)],
    "recalibrator": lambda fitted: [fitted.transform(ROWS), fitted.scale_, fitted.bias_, fitted.label_counts_],
    "recalibrator-logits": lambda fitted: [fitted.transform(50 * ROWS)],
    "recalibrator-unfitted": lambda unfitted: [unfitted.classes, unfitted.logits],
    "estimate": of_estimate,
    "estimate-bbse": of_estimate,
    "calibrator": lambda calibrator: [calibrator.transform(ROWS), calibrator.scale, calibrator.bias],
    "diagnosis": of_diagnosis,
    "decomposition": lambda parts: [parts.total, parts.adjustment, parts.calibration, parts.remainder, parts.bga],
    "mahalanobis": of_divergence,
    "separable-divergence": of_divergence,
    "convex-divergence": of_divergence,
    "input-error": lambda error: [str(error), isinstance(error, reshift.InputError)],
    "convergence-error": lambda error: [str(error), isinstance(error, reshift.ConvergenceError)],
}
