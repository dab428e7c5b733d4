"""From a table of features and labels to each learner's predictions on held-out folds."""

import logging
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from reshift.core.arrays import Floats, Integers
from reshift.core.errors import InputError
from reshift.core.seeds import random_stream, small_seed
from reshift.pipeline.folds.learners import fit_and_predict
from reshift.pipeline.folds.settings import CrossValidation
from reshift.pipeline.folds.stored import Dataset, Fold
from reshift.pipeline.methods.plugins import Plugin, key_of

MAX_CATEGORIES = 20
# Boosting grows a tree for each class, and reads every indicator for each. Past this many indicators times classes,
# it is given the categories themselves, which is several times quicker.
MAX_BOOSTED_INDICATORS = 1000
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
    categories = frame.drop(columns=numeric.columns).to_numpy(object).astype(str)
    indicators = _indicators(categories)
    inputs, codes = np.hstack([features, indicators]), None
    if indicators.shape[1] * len(classes) > MAX_BOOSTED_INDICATORS:
        codes = OrdinalEncoder(max_categories=MAX_CATEGORIES).fit_transform(categories)

    splitter = StratifiedKFold(settings.folds, shuffle=True, random_state=small_seed(seed, "split", name))
    folds, failures = [], {}
    for number, (train, test) in enumerate(splitter.split(inputs, labels)):
        preparation = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
        seen, unseen = preparation.fit_transform(inputs[train]), preparation.transform(inputs[test])
        for entry in settings.learners:
            learner = key_of(entry)
            try:
                own_seed = small_seed(seed, "learner", name, learner, number)
                if entry == "boosting" and codes is not None:
                    coded = np.hstack([codes[train], seen[:, : features.shape[1]]])
                    coded_unseen = np.hstack([codes[test], unseen[:, : features.shape[1]]])
                    options = {"categorical_features": np.arange(codes.shape[1])}
                    probs = fit_and_predict(entry, own_seed, coded, labels[train], coded_unseen, **options)
                else:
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


def _indicators(categories: NDArray[np.str_]) -> Floats:
    if not categories.size:
        return np.empty((len(categories), 0))
    encoder = OneHotEncoder(drop="if_binary", max_categories=MAX_CATEGORIES, sparse_output=False)
    return encoder.fit_transform(categories)
