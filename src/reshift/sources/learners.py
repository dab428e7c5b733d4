"""The corpus's learners. Each entry makes one from a seed. They are chosen to be quick, and are not tuned."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def _learner(path: str, *, seeded: bool = True, **options: Any) -> Callable[[int], Any]:
    """scikit-learn is imported late, because checking a config needs only the names."""
    module, name = f"sklearn.{path}".rsplit(".", 1)
    return lambda seed: getattr(import_module(module), name)(**options, **({"random_state": seed} if seeded else {}))


LEARNERS = {
    "logistic": _learner("linear_model.LogisticRegression", seeded=False, solver="newton-cholesky"),
    "naive_bayes": _learner("naive_bayes.GaussianNB", seeded=False),
    "boosting": _learner(
        "ensemble.HistGradientBoostingClassifier", max_iter=40, max_leaf_nodes=15, early_stopping=False
    ),
    "forest": _learner("ensemble.RandomForestClassifier", n_estimators=30, min_samples_leaf=5, max_samples=0.5),
    "tree": _learner("tree.DecisionTreeClassifier", min_samples_leaf=20),
}
