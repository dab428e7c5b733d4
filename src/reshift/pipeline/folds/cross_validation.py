"""From a table of features and labels to each learner's predictions on held-out folds."""

import logging
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from reshift.core.arrays import Floats, Integers
from reshift.core.errors import InputError
from reshift.core.seeds import random_stream, small_seed
from reshift.pipeline.folds.learners import fit_and_predict
from reshift.pipeline.folds.settings import CrossValidation
from reshift.pipeline.folds.stored import Dataset, Fold
from reshift.pipeline.methods.plugins import Plugin, key_of

MAX_CATEGORIES = 20
log = logging.getLogger(__name__)


class RawDataset(NamedTuple):
    name: str
    features: pd.DataFrame
    labels: pd.Series


def cross_validate(raw: RawDataset, settings: CrossValidation, seed: int) -> Dataset:
    name = raw.name
    rows = _usable_rows(raw.labels, settings, random_stream(seed, "sample", name))
    classes, labels = np.unique(raw.labels.iloc[rows].astype(str).to_numpy(str), return_inverse=True)
    if len(classes) < 2 or np.bincount(labels).min() < settings.folds:
        raise InputError(
            f"{name}: its label, {raw.labels.name!r}, needs two classes of {settings.min_class_rows} rows or more "
            f"(corpus.min_class_rows), with a row in each of {settings.folds} folds (corpus.folds)"
        )
    frame = raw.features.iloc[rows]
    numeric = frame.select_dtypes("number")
    features = numeric.to_numpy(float, na_value=np.nan)
    features = np.where(np.isfinite(features), features, np.nan)
    inputs = np.hstack([features, _indicators(frame.drop(columns=numeric.columns))])

    splitter = StratifiedKFold(settings.folds, shuffle=True, random_state=small_seed(seed, "split", name))
    folds, failures = [], {}
    for number, (train, test) in enumerate(splitter.split(inputs, labels)):
        preparation = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
        seen, unseen = preparation.fit_transform(inputs[train]), preparation.transform(inputs[test])
        for entry in settings.learners:
            learner = key_of(entry)
            try:
                own_seed = small_seed(seed, "learner", name, learner, number)
                probs = fit_and_predict(entry, own_seed, seen, labels[train], unseen)
                folds.append(Fold(learner, str(number), test, probs))
            except InputError as error:
                if Plugin.named_by(entry) is None:
                    raise
                failures[learner] = str(error)
        log.info("fitted fold %d of %d", number + 1, settings.folds)
    for learner, reason in failures.items():
        log.warning("%s: the folds on which %s failed are left out: %s", name, learner, reason)
    return Dataset(name, classes.tolist(), labels, features, folds)


def _usable_rows(labels: pd.Series, settings: CrossValidation, rng: np.random.Generator) -> Integers:
    common = np.flatnonzero(labels.map(labels.value_counts()).fillna(0).to_numpy(float) >= settings.min_class_rows)
    sampled = common[np.sort(rng.permutation(len(common))[: settings.max_rows])]
    log.info(
        "%d rows; dropped %d with no label, %d of small classes and %d by sampling",
        len(sampled),
        labels.isna().sum(),
        labels.count() - len(common),
        len(common) - len(sampled),
    )
    return sampled


def _indicators(categorical: pd.DataFrame) -> Floats:
    if categorical.empty:
        return np.empty((len(categorical), 0))
    encoder = OneHotEncoder(drop="if_binary", max_categories=MAX_CATEGORIES, sparse_output=False)
    return encoder.fit_transform(categorical.to_numpy(object).astype(str))
