"""Counts from the author's rows, which show where the code of 2019 differs from the thesis's description."""

import numpy as np
import pandas as pd

from reshift.core.arrays import Booleans, Floats
from reshift.core.evaluate.losses import HARM, reduction
from reshift.studies.thesis.heiser2019.authors_rows import PRINTED, SOUND_BRIER, with_classes


def count_signs(rows: pd.DataFrame) -> pd.DataFrame:
    """For each sign: in how many cases it is seen, of how many in which it could be."""
    rows = with_classes(rows)
    folds, sets = rows.drop_duplicates(["run", "fold"]), rows.drop_duplicates(["run", "fold", "shifts"])
    runs = folds[folds["classes"] == 2].groupby("run")["unshifted_brier"]
    prior, two = sets[sets["shifts"] == "prior"], sets[sets["classes"] == 2]
    changes = list(zip(prior["old_shares"], prior["new_shares"], strict=True))
    concept = two[two["shifts"] == "concept"]
    signs = {
        "poor_folds": folds["unshifted_brier"] > SOUND_BRIER,
        "split_runs": (runs.min() < SOUND_BRIER) & (runs.max() > 1),
        "largest_class_grows": [new[old.argmax()] > old.max() for old, new in changes],
        "class_emptied": [new.min() == 0 for _, new in changes],
        "dropped_by_label": _dropped_by_label(two[two["shifts"] == "covariate"]),
        "unshifted": np.abs(_first(concept, "new_shares") - _first(concept, "old_shares")) < PRINTED,
        "ppa_from_mean": _ppa_from_mean(rows[rows["classes"] == 2]),
        "tied": np.abs(reduction(rows["log_loss_ppa-mean"], rows["log_loss_bga-log"])) < -HARM,
    }
    counted = [(name, int(np.sum(seen)), len(seen)) for name, seen in signs.items()]
    return pd.DataFrame(counted, columns=["sign", "seen", "of"])


def _first(rows: pd.DataFrame, column: str) -> Floats:
    """The first class's share."""
    return np.array([shares[0] for shares in rows[column]], float)


def _dropped_by_label(sets: pd.DataFrame) -> Booleans:
    """Whether one of two classes keeps all of its rows, or the other keeps none."""
    old, new = (
        np.rint(sets[size].to_numpy() * np.array([_first(sets, shares), 1 - _first(sets, shares)]))
        for size, shares in (("old_n", "old_shares"), ("n", "new_shares"))
    )
    return np.asarray(((new == old) | (new == 0)).any(0))


def _ppa_from_mean(points: pd.DataFrame) -> Booleans:
    """Where the given share lies between the old share and the mean prediction, the two PPAs move opposite ways."""
    given, mean = _first(points, "given_shares"), _first(points, "mean_prediction")
    from_mean, from_old = given - mean, given - _first(points, "old_shares")
    telling = (from_mean * from_old < 0) & (np.minimum(np.abs(from_mean), np.abs(from_old)) > 1e-3)
    return np.asarray((_first(points, "mean_after_ppa") - mean) * from_mean > 0)[telling]
