"""The learners that are cross-validated. They are chosen to be quick, and are not tuned."""

import warnings
from collections.abc import Callable
from importlib import import_module
from typing import Any

from reshift.core.arrays import Floats, Integers
from reshift.core.checks import check_probs
from reshift.core.errors import InputError
from reshift.pipeline.methods.plugins import Plugin

# Newton's method is the quicker way to the same logistic regression, until its Hessian has this many rows.
MAX_NEWTON_PARAMETERS = 1000


def _learner(path: str, *, seeded: bool = True, **options: Any) -> Callable[[int], Any]:
    """scikit-learn is imported late, because checking a config needs only the names."""
    module, name = f"sklearn.{path}".rsplit(".", 1)
    return lambda seed: getattr(import_module(module), name)(**options, **({"random_state": seed} if seeded else {}))


# Each entry makes an unfitted classifier from a seed.
LEARNERS = {
    "logistic": _learner("linear_model.LogisticRegression", seeded=False, solver="newton-cholesky"),
    "naive_bayes": _learner("naive_bayes.GaussianNB", seeded=False),
    "boosting": _learner(
        "ensemble.HistGradientBoostingClassifier", max_iter=40, max_leaf_nodes=15, early_stopping=False
    ),
    "forest": _learner("ensemble.RandomForestClassifier", n_estimators=30, min_samples_leaf=5, max_samples=0.5),
    "tree": _learner("tree.DecisionTreeClassifier", min_samples_leaf=20),
    "neighbours": _learner("neighbors.KNeighborsClassifier", seeded=False, n_neighbors=15, algorithm="brute"),
    "lda": _learner("discriminant_analysis.LinearDiscriminantAnalysis", seeded=False, solver="lsqr", shrinkage=0.01),
    "network": _learner(
        "neural_network.MLPClassifier", hidden_layer_sizes=16, learning_rate_init=0.02, batch_size=256, max_iter=10
    ),
}


def fit_and_predict(entry: str, seed: int, seen: Floats, labels: Integers, unseen: Floats, **options: Any) -> Floats:
    """Checked probabilities for the unseen rows, from a key of LEARNERS or from `my.py:make`.

    The labels hold every class. `options` are the learner's own.
    """
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning

    plugin, classes = Plugin.named_by(entry), labels.max() + 1
    if entry == "logistic" and seen.shape[1] * classes > MAX_NEWTON_PARAMETERS:
        options |= {"solver": "lbfgs", "max_iter": 1000}
    # Our own learners' options are sound, and a forest would check them again for each tree.
    with warnings.catch_warnings(), plugin.blamed() if plugin else config_context(skip_parameter_validation=True):
        model = plugin.load()(seed) if plugin else LEARNERS[entry](seed).set_params(**options)
        if not (hasattr(model, "fit") and hasattr(model, "predict_proba")):
            raise InputError(f"{entry} must return a classifier that has fit and predict_proba")
        if entry == "network":
            # It is meant to stop after its few epochs.
            warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(seen, labels)
        probs = check_probs(model.predict_proba(unseen), f"the predictions of {entry}")
    if probs.shape != (len(unseen), classes):
        raise InputError(f"{entry} must predict one probability for each row and class; got the shape {probs.shape}")
    return probs
