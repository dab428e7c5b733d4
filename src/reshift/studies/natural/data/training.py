"""Real tasks that shift by themselves: train at home, and predict for the other periods or sites."""

import logging

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from reshift.core.arrays import Floats, Integers, class_shares, deal, rows_by_code
from reshift.core.errors import InputError
from reshift.core.seeds import random_stream, small_seed
from reshift.pipeline.folds.learners import fit_and_predict
from reshift.pipeline.methods.plugins import key_of
from reshift.studies.natural.data.reading import read_task
from reshift.studies.natural.data.stored import SPARE, VALIDATION, NaturalDataset
from reshift.studies.natural.data.tasks import Task
from reshift.studies.natural.settings import Natural

MAX_CATEGORIES = 20
# A larger target is sampled down to this.
MAX_TARGET_ROWS = 3_000
log = logging.getLogger(__name__)


def fit_task(task: Task, settings: Natural, seed: int) -> NaturalDataset:
    rng = random_stream(seed, "natural", task.name)
    frame, named_labels, environments = read_task(task)
    names, members = _environments(environments, task.kind, settings.min_environment_rows)
    if len(names) < 2:
        raise InputError(f"{task.name} has fewer than two environments; lower natural.min_environment_rows")
    home_count = max(len(names) // 3, 1)
    home = rng.permutation(np.concatenate(members[:home_count]))[: settings.max_home_rows]

    # Below four rows, a class could not be in both the training and the validation rows.
    home_counts = named_labels.iloc[home].value_counts()
    classes = sorted(home_counts.index[home_counts >= max(settings.min_class_rows, 4)])
    if len(classes) < 2:
        raise InputError(f"{task.name} has fewer than two classes at home; lower natural.min_class_rows")
    labels = pd.Index(classes).get_indexer(named_labels)
    home, members = home[labels[home] >= 0], [rows[labels[rows] >= 0] for rows in members]
    quarter = deal(labels[home], 4)
    training, validation, spare = home[quarter % 2 == 0], home[quarter == 1], home[quarter == 3]

    targets = [each for each in range(home_count, len(names)) if len(members[each]) >= settings.min_environment_rows]
    if not targets:
        raise InputError(f"{task.name} has no target with enough rows; lower natural.min_environment_rows")
    parts = [validation, spare, *(rng.permutation(members[each])[:MAX_TARGET_ROWS] for each in targets)]
    held_out = np.concatenate(parts)
    log.info("%d classes, %d training rows, %d targets", len(classes), len(training), len(targets))
    features, categories = _encoded(frame)
    seen, unseen = learners_inputs(features, categories, training, held_out)
    probs = {}
    for entry in settings.learners:
        own_seed = small_seed(seed, "natural", task.name, key_of(entry))
        probs[key_of(entry)] = fit_and_predict(entry, own_seed, seen, labels[training], unseen)
    previous_counts = [np.bincount(labels[members[each - 1]], minlength=len(classes)) for each in targets]
    return NaturalDataset(
        name=task.name,
        kind=task.kind,
        classes=classes,
        targets=[names[each] for each in targets],
        categories=categories,
        features={name: values[held_out] for name, values in features.items()},
        places=np.repeat([VALIDATION, SPARE, *range(len(targets))], [len(part) for part in parts]),
        labels=labels[held_out],
        training_shares=class_shares(labels[training], len(classes)),
        previous_counts=np.array(previous_counts),
        probs=probs,
    )


def _environments(environments: pd.Series, kind: str, least: int) -> tuple[list[str], list[Integers]]:
    """The name and rows of each that is large enough: periods from the earliest, sites from the largest."""
    codes, names = pd.factorize(environments, sort=True)
    members = rows_by_code(codes, len(names))
    order = [each for each in range(len(names)) if len(members[each]) >= least]
    if kind == "site":
        order.sort(key=lambda each: -len(members[each]))
    return [str(names[each]).removesuffix(".0") for each in order], [members[each] for each in order]


def _encoded(frame: pd.DataFrame) -> tuple[dict[str, Floats], dict[str, list[str] | None]]:
    features: dict[str, Floats] = {}
    categories: dict[str, list[str] | None] = {}
    for name, column in frame.items():
        if pd.api.types.is_numeric_dtype(column):
            numbers = column.to_numpy(float, na_value=np.nan)
            features[name], categories[name] = np.where(np.isfinite(numbers), numbers, np.nan), None
        else:
            features[name], distinct = pd.factorize(column, sort=True)
            categories[name] = list(map(str, distinct))
    return features, categories


def learners_inputs(
    features: dict[str, Floats], categories: dict[str, list[str] | None], training: Integers, held_out: Integers
) -> tuple[Floats, Floats]:
    """What the learners see. Every step is fitted on the training rows alone."""
    numeric = np.array([categories[name] is None for name in features])
    encoder = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=MAX_CATEGORIES, sparse_output=False)
    numbers = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler())
    preparation = ColumnTransformer([("numbers", numbers, numeric), ("categories", encoder, ~numeric)])
    seen, unseen = (np.column_stack([values[rows] for values in features.values()]) for rows in (training, held_out))
    return preparation.fit_transform(seen), preparation.transform(unseen)
