"""No estimate is given: estimate the shares from the shifted rows themselves, then adjust."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats, Integers, class_shares
from reshift.core.calibrators import CALIBRATIONS
from reshift.core.errors import InputError
from reshift.core.estimators import ESTIMATORS, Sample, Validation
from reshift.core.inference import calibrate
from reshift.core.seeds import random_stream
from reshift.studies.robustness.trial import Adjustable, judged_losses, mean_loss
from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.preparation import prepare, real_features
from reshift.studies.thesis.sets import ShiftedSet, judge, kept_by_either
from reshift.studies.thesis.shifts import Shifter

if TYPE_CHECKING:
    from reshift.settings import Settings
    from reshift.storage.folds import Dataset

COLUMNS = [*IDENTITY, "loss", "estimator", "largest_error", "adjuster", "reduction", "failure"]
ROUTES = {"EM + BCTS": ("em", "bcts"), "BBSE": ("bbse-soft", "none")}
ADJUSTERS = ("PPA", "BGA", "safe BGA")


def estimated_shares(dataset: Dataset, sets: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    rows = []
    for identity, losses, shifted, valid in islice(
        _split_sets(dataset, sets, settings), settings.robustness.sets_per_dataset
    ):
        rows += [identity | row for row in _reductions(shifted, *valid, losses, settings)]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"largest_error": float, "reduction": float})


def _split_sets(
    dataset: Dataset, sets: pd.DataFrame, settings: Settings
) -> Iterator[tuple[dict[str, Any], list[str], ShiftedSet, tuple[Floats, Integers]]]:
    """The main study's sets in a seeded order, shifted anew on part of their fold and filtered again."""
    kept = kept_by_either(sets)
    kept = kept[kept["n"] * (1 - settings.robustness.validation_share) >= settings.filters.min_rows]
    features = real_features(dataset.features, settings.shifts)
    folds = {(fold.model, fold.name): fold for fold in dataset.folds}
    order = random_stream(settings.seed, "estimated", dataset.name).permutation(len(kept))
    for identity in kept.iloc[order][IDENTITY].to_dict("records"):
        fold = folds[identity["model"], identity["fold"]]
        whole = prepare(dataset, fold, settings.predictions, settings.shifts)
        assert not isinstance(whole, str)
        shuffled = random_stream(settings.seed, "split", *whole.identity).permutation(len(whole.labels))
        # Stratified: rounding up puts a row of every class in the validation part.
        parts = [shuffled[whole.labels[shuffled] == label] for label in range(len(whole.probs))]
        valid = np.concatenate(
            [rows[: int(np.ceil(settings.robustness.validation_share * len(rows)))] for rows in parts]
        )
        rest = np.setdiff1d(shuffled, valid)
        if len(set(whole.labels[rest].tolist())) < len(whole.probs):
            continue
        part = replace(whole, probs=whole.probs[:, rest], labels=whole.labels[rest])
        shifter = Shifter(part, features[fold.rows[rest]], settings.shifts, settings.seed)
        verdict = judge(shifter, identity["shifts"], identity["rate"], settings.filters)
        if losses := judged_losses(verdict):
            shifted = ShiftedSet.of(part, np.frombuffer(verdict["labels"], "<i2"))
            yield identity, losses, shifted, (whole.probs.take(valid, 1), whole.labels[valid])


def _reductions(
    shifted: ShiftedSet, valid_probs: Floats, valid_labels: Integers, losses: list[str], settings: Settings
) -> Iterator[dict[str, Any]]:
    """Every estimate corrects the same uncalibrated predictions, so that calibration earns it nothing."""
    old_shares = class_shares(valid_labels, len(valid_probs))
    valid_logits, target_logits = np.log(valid_probs), np.log(shifted.probs)
    estimates = {"true shares": shifted.shares}
    for route, (estimator, calibration) in ROUTES.items():
        try:
            scaling = calibrate(CALIBRATIONS[calibration], valid_logits, valid_labels)
            valid = Validation(scaling.apply(valid_logits), labels=valid_labels)
            estimates[route] = ESTIMATORS[estimator](valid, Sample(scaling.apply(target_logits))).prior
        except InputError as error:
            for loss, adjuster in product(losses, ADJUSTERS):
                yield {"loss": loss, "estimator": route, "adjuster": adjuster, "failure": str(error)}
    original = Adjustable(shifted.probs)
    for (route, estimate), loss in product(estimates.items(), losses):
        # An estimated share of 0 would make log loss infinite.
        prior = np.maximum(estimate, settings.scores.share_limits[0])
        prior /= prior.sum()
        safe = original.safe(loss, prior, settings.robustness.estimate_tolerance)
        before = mean_loss(loss, shifted.probs, shifted.labels)
        facts = {
            "loss": loss,
            "estimator": route,
            "largest_error": np.abs(estimate - shifted.shares).max(),
            "failure": "",
        }
        for adjuster, probs in zip(
            ADJUSTERS, (original.ppa(prior, old_shares), original.bga(loss, prior), safe), strict=True
        ):
            yield facts | {"adjuster": adjuster, "reduction": 1 - mean_loss(loss, probs, shifted.labels) / before}
