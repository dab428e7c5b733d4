"""The thesis's experiment on a seeded sample of its sets, with other estimates, adjusters and measures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, islice
from typing import Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Floats, Integers, class_shares
from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.errors import InputError
from reshift.core.estimate.inference import Estimation, calibrate
from reshift.core.evaluate import quality
from reshift.core.evaluate.losses import HARM, mean_loss, reduction
from reshift.core.seeds import random_stream
from reshift.pipeline.folds.stored import Dataset
from reshift.pipeline.methods.batches import Batch
from reshift.pipeline.methods.entrants import Adjusted, HeldOut, entrant
from reshift.pipeline.methods.entries import Entry
from reshift.pipeline.stored.results import stacked
from reshift.studies.thesis.columns import IDENTITY, MATCHING, THESIS_ADJUSTERS
from reshift.studies.thesis.preparation import LOSSES, prepare, real_features
from reshift.studies.thesis.robustness.settings import Stressing
from reshift.studies.thesis.scores import OUTSIDE, Trial, adjusters_of, leaning, score, within_limits
from reshift.studies.thesis.sets import KEPT, ShiftedSet, kept_by_either, make_set, rebuild
from reshift.studies.thesis.shifts import Shifter

PLAIN = ["ppa", *MATCHING.values()]
SAFE = [f"safe-{key}" for key in MATCHING.values()]
TOLERANT = [f"tolerant-{key}" for key in MATCHING.values()]
RECALIBRATION = "recalibration"
TRUE_SHARES = "true shares"
# By name: the estimator of the shares, and the calibration before it.
ROUTES = {"EM + BCTS": ("em", "bcts"), "BBSE": ("bbse-soft", "none")}
# With no floor that could hide a harm.
REAL_LOSSES = {name: partial(mean_loss, loss) for name, loss in LOSSES.items()}
# A row of the table of sets, with its `place` in the sample.
Facts = dict[str, Any]


def _sampled(
    dataset: Dataset, sets: pd.DataFrame, settings: Stressing
) -> Iterator[tuple[Facts, ShiftedSet, np.random.Generator]]:
    """Each set has a random stream of its own."""
    kept = kept_by_either(sets)
    order = random_stream(settings.seed, "robustness", dataset.name).permutation(len(kept))
    chosen = kept.iloc[np.sort(order[: settings.robustness.sets_per_dataset])]
    chosen = chosen.assign(place=range(len(chosen)))
    for facts, shifted in zip(chosen.to_dict("records"), rebuild(dataset, chosen, settings), strict=True):
        yield facts, shifted, random_stream(settings.seed, "robustness", *(facts[key] for key in IDENTITY))


def _by_loss(scored: pd.DataFrame) -> pd.DataFrame:
    """A row for each loss whose filter kept the set. Each BGA is judged only by the loss that it matches."""
    if scored.empty:
        return scored
    tables = []
    for loss, other_bga in {"brier": "bga-log", "log_loss": "bga-brier"}.items():
        own = scored[(scored[f"{loss}_status"] == KEPT) & ~scored["adjuster"].str.endswith(other_bga)]
        tables.append(own.assign(loss=loss, reduction=reduction(own[f"{loss}_before"], own.get(loss, np.nan))))
    table = pd.concat(tables)
    table.loc[np.isinf(table["reduction"]), "failure"] = "it gives a row's label the probability 0"
    return table


def _table(parts: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    """Set by set. The last of the columns is what was measured."""
    blank = pd.DataFrame(columns=["place", *IDENTITY, *columns, "failure"])
    rows = stacked([blank, *parts]).reindex(columns=blank.columns).astype({columns[-1]: float})
    return rows.sort_values("place", kind="stable", ignore_index=True).drop(columns="place")


def wrong_estimates(dataset: Dataset, sets: pd.DataFrame, settings: Stressing) -> pd.DataFrame:
    """Gain and harm when the estimate is wrong, in any direction. PPA and BGA stand under a tolerance of 0."""
    study, trials = settings.robustness, []
    outside: list[Facts] = []
    for facts, shifted, rng in _sampled(dataset, sets, settings):
        direction = rng.normal(size=len(shifted.columns))
        direction -= direction.mean()
        offsets = [("majority", error, error * leaning(shifted.fold.majority)) for error in study.errors]
        offsets += [("random", error, error * direction / np.abs(direction).max()) for error in study.random_errors]
        points = [
            facts | {"direction": name, "error": error, "largest_error": round(np.abs(offset).max(), 12)}
            for name, error, offset in offsets
        ]
        estimates = shifted.shares + np.array([offset for *_, offset in offsets])
        usable = within_limits(estimates, settings.share_limits)
        outside += compress(points, ~usable)
        batch = Batch(shifted.columns, estimates[usable], shifted.fold.old_shares)
        trials.append(Trial(batch, shifted.labels, list(compress(points, usable))))

    scored = [pd.DataFrame(score(trials, adjusters_of(PLAIN), REAL_LOSSES)).assign(tolerance=0.0)]
    careful = adjusters_of([*TOLERANT, *SAFE]) | {f"ppa+{key}": partial(_after_ppa, key) for key in SAFE}
    for tolerance in study.tolerances:
        tuned = [trial._replace(batch=replace(trial.batch, tolerance=tolerance)) for trial in trials]
        scored.append(pd.DataFrame(score(tuned, careful, REAL_LOSSES)).assign(tolerance=tolerance))
    discarded = _by_loss(pd.DataFrame(outside).assign(adjuster="", tolerance=0.0, failure=OUTSIDE))
    table = _table(
        [discarded.sort_index(kind="stable"), _by_loss(stacked(scored))],
        ["loss", "direction", "error", "largest_error", "adjuster", "tolerance", "reduction"],
    )
    covered = table["adjuster"].isin(SAFE) & (table["largest_error"] <= table["tolerance"])
    if len(broken := table[covered & ~(table["reduction"] >= HARM)]):
        raise AssertionError(f"safe BGA harmed a set inside its tolerance: {broken.iloc[0].to_dict()}")
    return table


def _after_ppa(key: str, trials: Sequence[Trial]) -> list[Adjusted]:
    results = []
    for batch in (trial.batch for trial in trials):
        reweighted = zip(entrant("ppa").adjust([batch])[0].columns, batch.priors, strict=True)
        again = entrant(key).adjust([Batch(rows, prior[None], prior, batch.tolerance) for rows, prior in reweighted])
        results.append(Adjusted(np.concatenate([each.columns for each in again]), [""] * len(again)))
    return results


def estimated_shares(
    dataset: Dataset, sets: pd.DataFrame, settings: Stressing, own: Sequence[Entry] = ()
) -> pd.DataFrame:
    """No estimate is given, so the shifted rows yield one. For PPA, BGA and safe BGA; or for the user's `own`.

    Every estimate corrects the same uncalibrated predictions, so that calibration earns it nothing.
    """
    study, adjusters = settings.robustness, adjusters_of(own or [*PLAIN, *SAFE])
    trials, failed = [], []
    for facts, shifted, held_out in islice(_split_sets(dataset, sets, settings), study.sets_per_dataset):
        estimates = {TRUE_SHARES: shifted.shares}
        for route, (estimator, calibration) in ROUTES.items():
            try:
                estimates[route] = _estimate(estimator, calibration, shifted.columns, held_out)
            except InputError as error:
                failed += [facts | {"estimator": route, "adjuster": key, "failure": str(error)} for key in adjusters]
        points = [
            facts | {"estimator": route, "largest_error": np.abs(estimate - shifted.shares).max()}
            for route, estimate in estimates.items()
        ]
        # An estimated share of 0 would make log loss infinite.
        priors = np.maximum(list(estimates.values()), settings.share_limits[0])
        old_shares = class_shares(held_out.valid_labels, len(shifted.columns))
        batch = Batch(shifted.columns, priors / priors.sum(1, keepdims=True), old_shares, study.estimate_tolerance)
        trials.append(Trial(batch, shifted.labels, points, held_out))
    parts = [_by_loss(pd.DataFrame(failed)), _by_loss(pd.DataFrame(score(trials, adjusters, REAL_LOSSES)))]
    return _table(parts, ["loss", "estimator", "largest_error", "adjuster", "reduction"])


def _split_sets(
    dataset: Dataset, sets: pd.DataFrame, settings: Stressing
) -> Iterator[tuple[Facts, ShiftedSet, HeldOut]]:
    """The main study's sets in a seeded order, shifted anew on part of their fold and filtered again."""
    kept, share = kept_by_either(sets), settings.robustness.validation_share
    kept = kept[kept["n"] * (1 - share) >= settings.filters.min_rows]
    features = real_features(dataset.features, settings.shifts)
    folds = {(fold.model, fold.name): fold for fold in dataset.folds}
    order = random_stream(settings.seed, "estimated", dataset.name).permutation(len(kept))
    for place, (_, model, name, combination, rate) in enumerate(kept.iloc[order][IDENTITY].to_numpy()):
        whole = prepare(dataset, folds[model, name], settings.predictions, settings.shifts)
        shuffled = random_stream(settings.seed, "split", *whole.identity).permutation(len(whole.labels))
        # Stratified: rounding up puts a row of every class in the validation part.
        by_class = [shuffled[whole.labels[shuffled] == label] for label in range(len(whole.columns))]
        valid = np.concatenate([rows[: int(np.ceil(share * len(rows)))] for rows in by_class])
        rest = np.setdiff1d(shuffled, valid)
        if len(set(whole.labels[rest].tolist())) < len(whole.columns):
            continue
        part = replace(whole, columns=whole.columns[:, rest], labels=whole.labels[rest])
        shifter = Shifter(part, features[folds[model, name].rows[rest]], settings.shifts, settings.seed)
        facts = make_set(shifter, combination, rate, settings.filters)
        if facts["labels"]:
            shifted = ShiftedSet(part, np.frombuffer(facts["labels"], "<i2"))
            yield facts | {"place": place}, shifted, HeldOut(whole.columns.take(valid, 1).T, whole.labels[valid])


def _estimate(estimator: str, calibration: str, columns: Floats, held_out: HeldOut) -> Floats:
    valid_logits, labels = np.log(held_out.valid_probs.T), held_out.valid_labels
    scaling = calibrate(CALIBRATIONS[calibration], valid_logits, labels)
    return Estimation(estimator, calibration, scaling, valid_logits, labels, np.log(columns)).estimate.prior


def labelled_rows(dataset: Dataset, sets: pd.DataFrame, settings: Stressing) -> pd.DataFrame:
    """With a few labelled rows from after the shift: adjust to their class shares, or recalibrate on them?

    Every count of labelled rows is scored on the same sets, and on the same other rows of them.
    """
    study, most = settings.robustness, max(settings.robustness.labelled_rows)
    trials: list[Trial] = []
    for facts, shifted, rng in _sampled(dataset, sets[sets["n"] >= most + settings.filters.min_rows], settings):
        known, others = np.split(rng.permutation(len(shifted.labels)), [most])
        columns, labels, classes = shifted.columns.take(others, 1), shifted.labels[others], len(shifted.columns)
        before = {f"{name}_before": loss(columns, labels) for name, loss in REAL_LOSSES.items()}
        for count in study.labelled_rows:
            seen = HeldOut(shifted.columns[:, known[:count]].T, shifted.labels[known[:count]])
            shares = (1 - _smoothing(seen)) * class_shares(seen.valid_labels, classes) + _smoothing(seen) / classes
            tolerance = study.standard_errors * np.sqrt(shares * (1 - shares) * (1 / count + 1 / len(others)))
            batch = Batch(columns, shares[None], shifted.fold.old_shares, tolerance)
            trials.append(Trial(batch, labels, [facts | before | {"place": len(trials), "labelled": count}], seen))
    scored = score(trials, adjusters_of([*PLAIN, *SAFE]) | {RECALIBRATION: _recalibrated}, REAL_LOSSES)
    return _table([_by_loss(pd.DataFrame(scored))], ["loss", "labelled", "adjuster", "reduction"])


def _smoothing(seen: HeldOut) -> float:
    """Both sides get half a row of each class, or ten rows would often give shares of 0 and infinite slopes."""
    count, classes = seen.valid_probs.shape
    return classes / 2 / (count + classes / 2)


def _recalibrated(trials: Sequence[Trial]) -> list[Adjusted]:
    results = []
    for batch, _, _, seen in trials:
        assert seen
        scaling = CALIBRATIONS["bcts"].fit(np.log(seen.valid_probs.T), seen.valid_labels, smoothing=_smoothing(seen))
        results.append(Adjusted(np.maximum(scaling.calibrated(np.log(batch.columns)), 1e-300)[None], [""]))
    return results


def ranking(dataset: Dataset, sets: pd.DataFrame, settings: Stressing) -> pd.DataFrame:
    """What adjustment to the true shares does to accuracy and AUC."""
    trials, metrics = [], {"accuracy": accuracy, "AUC": auc}
    for facts, shifted, _ in _sampled(dataset, sets, settings):
        batch, labels = Batch(shifted.columns, shifted.shares[None], shifted.fold.old_shares), shifted.labels
        before = {f"{name}_before": metric(batch.columns[None], labels)[0] for name, metric in metrics.items()}
        task = "two classes" if len(shifted.shares) == 2 else "more classes"
        trials.append(Trial(batch, labels, [facts | before | {"task": task}]))
    scored = pd.DataFrame(score(trials, adjusters_of(THESIS_ADJUSTERS), metrics))
    parts = []
    for name in metrics:
        before = scored.get(f"{name}_before", np.nan)
        failure = np.where(np.isnan(before), "only one class has rows", "")
        parts.append(scored.assign(metric=name, before=before, change=scored[name] - before, failure=failure))
    return _table(parts, ["task", "metric", "adjuster", "before", "change"])


def accuracy(adjusted: Floats, labels: Integers) -> Floats:
    return np.mean(adjusted.argmax(1) == labels, axis=1)


def auc(adjusted: Floats, labels: Integers) -> Floats:
    """NaN if only one class has rows."""
    # Rounded, or adjustment's rounding noise would break ties between equal scores.
    return np.array([quality.auc(columns.T.round(12), labels, np.ones(len(labels))) for columns in adjusted], float)
