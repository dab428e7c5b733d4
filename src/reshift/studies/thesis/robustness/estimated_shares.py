"""No estimate is given: estimate the shares from the shifted rows themselves, then adjust."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from reshift.core.adjust.adjusters import Batch
from reshift.core.arrays import Floats, class_shares
from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.errors import InputError
from reshift.core.estimate.estimators import ESTIMATORS, Sample, Validation
from reshift.core.estimate.inference import calibrate
from reshift.core.seeds import random_stream
from reshift.pipeline.folds.stored import Dataset
from reshift.pipeline.methods.entrants import HeldOut, entrant
from reshift.pipeline.methods.entries import Entry
from reshift.studies.thesis.columns import IDENTITY
from reshift.studies.thesis.preparation import prepare, real_features
from reshift.studies.thesis.reductions import MATCHING
from reshift.studies.thesis.robustness.settings import Stressing
from reshift.studies.thesis.robustness.trial import SAFE, gains, judged_losses
from reshift.studies.thesis.sets import ShiftedSet, judge, kept_by_either
from reshift.studies.thesis.shifts import Shifter

COLUMNS = [*IDENTITY, "loss", "estimator", "largest_error", "adjuster", "reduction", "failure"]
TRUE_SHARES = "true shares"
ROUTES = {"EM + BCTS": ("em", "bcts"), "BBSE": ("bbse-soft", "none")}


def estimated_shares(
    dataset: Dataset, sets: pd.DataFrame, settings: Stressing, own: Sequence[Entry] = ()
) -> pd.DataFrame:
    """For PPA, BGA and safe BGA; or for entries of the user's `own`."""
    rows = []
    for identity, losses, shifted, held_out in islice(
        _split_sets(dataset, sets, settings), settings.robustness.sets_per_dataset
    ):
        entries = [(loss, entry) for loss in losses for entry in own or map(Entry, ["ppa", MATCHING[loss], SAFE[loss]])]
        rows += [identity | row for row in _reductions(shifted, held_out, entries, settings)]
    return pd.DataFrame(rows, columns=COLUMNS).astype({"largest_error": float, "reduction": float})


def _split_sets(
    dataset: Dataset, sets: pd.DataFrame, settings: Stressing
) -> Iterator[tuple[dict[str, Any], list[str], ShiftedSet, HeldOut]]:
    """The main study's sets in a seeded order, shifted anew on part of their fold and filtered again."""
    kept = kept_by_either(sets)
    kept = kept[kept["n"] * (1 - settings.robustness.validation_share) >= settings.filters.min_rows]
    features = real_features(dataset.features, settings.shifts)
    folds = {(fold.model, fold.name): fold for fold in dataset.folds}
    order = random_stream(settings.seed, "estimated", dataset.name).permutation(len(kept))
    for identity in kept.iloc[order][IDENTITY].to_dict("records"):
        fold = folds[identity["model"], identity["fold"]]
        whole = prepare(dataset, fold, settings.predictions, settings.shifts)
        shuffled = random_stream(settings.seed, "split", *whole.identity).permutation(len(whole.labels))
        # Stratified: rounding up puts a row of every class in the validation part.
        parts = [shuffled[whole.labels[shuffled] == label] for label in range(len(whole.columns))]
        valid = np.concatenate(
            [rows[: int(np.ceil(settings.robustness.validation_share * len(rows)))] for rows in parts]
        )
        rest = np.setdiff1d(shuffled, valid)
        if len(set(whole.labels[rest].tolist())) < len(whole.columns):
            continue
        part = replace(whole, columns=whole.columns[:, rest], labels=whole.labels[rest])
        shifter = Shifter(part, features[fold.rows[rest]], settings.shifts, settings.seed)
        verdict = judge(shifter, identity["shifts"], identity["rate"], settings.filters)
        if losses := judged_losses(verdict):
            shifted = ShiftedSet.of(part, np.frombuffer(verdict["labels"], "<i2"))
            yield identity, losses, shifted, HeldOut(whole.columns.take(valid, 1).T, whole.labels[valid])


def _estimate(route: str, shifted: ShiftedSet, held_out: HeldOut) -> Floats:
    if route == TRUE_SHARES:
        return shifted.shares
    estimator, calibration = ROUTES[route]
    valid_logits = np.log(held_out.valid_probs.T)
    scaling = calibrate(CALIBRATIONS[calibration], valid_logits, held_out.valid_labels)
    valid = Validation(scaling.calibrated(valid_logits), labels=held_out.valid_labels)
    return ESTIMATORS[estimator](valid, Sample(scaling.calibrated(np.log(shifted.columns)))).prior


def _reductions(
    shifted: ShiftedSet, held_out: HeldOut, entries: list[tuple[str, Entry]], settings: Stressing
) -> Iterator[dict[str, Any]]:
    """Every estimate corrects the same uncalibrated predictions, so that calibration earns it nothing."""
    estimates = {}
    for route in (TRUE_SHARES, *ROUTES):
        try:
            estimates[route] = _estimate(route, shifted, held_out)
        except InputError as error:
            for loss, entry in entries:
                yield {"loss": loss, "estimator": route, "adjuster": entry.key, "failure": str(error)}
    # An estimated share of 0 would make log loss infinite.
    priors = np.maximum(list(estimates.values()), settings.share_limits[0])
    old_shares = class_shares(held_out.valid_labels, len(shifted.columns))
    batch = Batch(shifted.columns, priors / priors.sum(1, keepdims=True), old_shares)
    for loss, entry in entries:
        tolerance = settings.robustness.estimate_tolerance if entry.key == SAFE[loss] else None
        (adjusted,) = entrant(entry).adjust([replace(batch, tolerance=tolerance)], held_out)
        reductions = gains(loss, shifted.columns, adjusted.columns, shifted.labels)
        for (route, estimate), gained, failure in zip(estimates.items(), reductions, adjusted.failures, strict=True):
            yield {
                "loss": loss,
                "estimator": route,
                "largest_error": np.abs(estimate - shifted.shares).max(),
                "adjuster": entry.key,
                "reduction": gained,
                "failure": failure or ("" if np.isfinite(gained) else "it gives a row's label the probability 0"),
            }
