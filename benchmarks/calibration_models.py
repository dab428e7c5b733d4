"""The predictions that the calibrators race on: those of four learners on real tasks, and of published networks."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from reshift.core.arrays import Floats, Integers, softmax
from reshift.pipeline.folds.corpus import load_task
from reshift.pipeline.folds.corpus_tasks import corpus_tasks

# Both lists were fixed before any result was seen. In each, the first six tasks have two classes.
REPORTED = (
    *("AER/CPS1988", "carData/MplsStops", "COUNT/rwm5yr", "ggplot2movies/movies", "modeldata/lending_club"),
    *("uci/compactiv", "Ecdat/Tuna", "modeldata/hotel_rates", "nycflights13/weather", "stevedata/gss_wages"),
    *("uci/fars", "uci/nursery"),
)
TUNING = (
    *("Ecdat/HI", "causaldata/cps_mixtape", "openintro/yrbss", "survival/flchain", "uci/sylva", "uci/puma32h"),
    *("DAAG/nassCDS", "dslabs/gapminder", "ggplot2/diamonds", "openintro/loans_full_schema"),
)
LEARNERS = {
    "forests": RandomForestClassifier(random_state=0),
    "boosting": HistGradientBoostingClassifier(random_state=0),
    "neighbours": KNeighborsClassifier(15),
    "naive Bayes": GaussianNB(),
}
TRAINING_ROWS = 2_000
MOST_ROWS = 12_000
LEAST_CLASS_ROWS = 100


class Model(NamedTuple):
    kind: str
    task: str
    probs: Floats
    labels: Integers


def learners_on(task: str) -> list[Model]:
    """Each learner's predictions for rows that it was not trained on."""
    inputs, labels = _prepared(*load_task(corpus_tasks()[task])[1:])
    seen, unseen = slice(TRAINING_ROWS), slice(TRAINING_ROWS, None)
    return [
        Model(kind, task, learner.fit(inputs[seen], labels[seen]).predict_proba(inputs[unseen]), labels[unseen])
        for kind, learner in LEARNERS.items()
    ]


def _prepared(features: pd.DataFrame, labels: pd.Series) -> tuple[Floats, Integers]:
    common = np.flatnonzero(labels.map(labels.value_counts()).astype(float) >= LEAST_CLASS_ROWS)
    rows = np.random.default_rng(0).permutation(common)[:MOST_ROWS]
    features = features.iloc[rows]
    features = features.astype(dict.fromkeys(features.select_dtypes(exclude="number"), str))
    preparation = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(drop="if_binary", max_categories=20, sparse_output=False),
    )
    return preparation.fit_transform(features), pd.factorize(labels.iloc[rows], sort=True)[0]


def networks_in(folder: Path) -> Iterator[Model]:
    """Each subfolder holds one network's `scores.npy` (logits) and `targets.npy` (class numbers)."""
    for scores in sorted(folder.glob("*/scores.npy")):
        labels = np.load(scores.with_name("targets.npy")).astype(int)
        yield Model("networks", scores.parent.name, softmax(np.load(scores).astype(float)), labels)
