"""Estimate the new class shares, assuming prior shift, and test that; with -o, correct the predictions too."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from reshift.api.adjusting import Adjuster
from reshift.api.prior_estimate import INTERVALS, REJECTED, Baseline, PriorEstimate, refusal
from reshift.cli.correcting import correct
from reshift.cli.options import Once, add_choice, add_file, add_output_options, add_reading_options
from reshift.cli.outputs import Outputs
from reshift.cli.reading import Rows
from reshift.cli.samples import add_sample_options, naming_both, open_samples
from reshift.cli.summary import by_class, class_lines, describe, describe_adjustment, with_guarantee
from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.correct.rescaling import Rescaling
from reshift.core.diagnose.diagnosis import CANNOT_TELL, NO_SHIFT, OTHER_SHIFT, Diagnosis
from reshift.core.errors import InputError, warn
from reshift.core.estimate.estimators import ESTIMATORS
from reshift.core.names import listed
from reshift.inputs.shares import parse_fraction
from reshift.tables.user_files import PIPE

# With more groups than this, a bootstrap for each would take too long.
MAX_BOOTSTRAPS = 3
EXAMPLE = "reshift estimate target.csv --validation valid.csv --label obs --features age,income"


def add_options(parser: ArgumentParser) -> None:
    add_sample_options(parser)
    parser.add_argument("--by", action=Once, metavar="COLUMN", help="estimate each group of the table by itself")
    add_choice(parser, "--method", ESTIMATORS, "em", "the estimator")
    add_choice(parser, "--calibration", CALIBRATIONS, "bcts", "what is fitted on the validation rows first")
    parser.add_argument("--level", default="0.95", help="of the intervals (default: 0.95)")
    how = "how to find the intervals; auto is the bootstrap unless that would be slow"
    add_choice(parser, "--interval", (*INTERVALS, "none"), "auto", how)
    parser.add_argument("--no-interval", action="store_const", const="none", dest="interval", help="skip the intervals")
    add_file(parser, "--save", "keep the correction, for `reshift apply`")
    parser.add_argument(
        "--assume-prior-shift",
        action="store_true",
        help="correct even if the diagnosis is 'other shift' or 'cannot tell'",
    )
    add_reading_options(parser, "the validation's true classes; if the table has them too, the loss is reported")
    add_output_options(parser)


def run(options: Namespace) -> None:
    outputs = Outputs.of(options, options.validation)
    level = parse_fraction(options.level, "--level")
    if not 0 < level <= 0.999:
        raise InputError(f"--level must be above 0 and at most 0.999; got {level:g}")
    is_kept = outputs.table is not None or outputs.save is not None
    with open_samples(options) as (valid, target):
        members = target.members(options.by, len(target.table)) if options.by else {}
        parts = {group: target.predictions.only(rows) for group, rows in members.items()} or {None: target.predictions}
        with naming_both(valid, target):
            baseline = Baseline(
                valid.predictions, valid.labels, valid.weights, valid.features, options.method, options.calibration
            )
            estimates = {group: baseline.estimate(own, target.weights, target.features) for group, own in parts.items()}
        diagnoses = {group: each.diagnosis for group, each in estimates.items() if each.diagnosis is not None}
        _heed(diagnoses, refusing=is_kept and not options.assume_prior_shift)
        moved = [group for group, each in diagnoses.items() if each.verdict != NO_SHIFT]
        with target.located():
            adjuster = _fitted(estimates, moved, members, target)
        interval = "analytic" if options.interval == "auto" and len(members) > MAX_BOOTSTRAPS else options.interval
        findings = {group: _findings(each, target.source.classes, level, interval) for group, each in estimates.items()}
        about = {"estimator": options.method, "calibration": options.calibration, "assumption": "prior shift"}
        about["level"] = level
        about |= _pooled(findings, members, target) if options.by else findings[None]
        groups = {options.by: list(members)} if options.by else None
        summary = correct(target.source, outputs, adjuster._current(), about, loaded=target, groups=groups)
    summary = with_guarantee(summary, adjuster)
    for group, own in summary.get("groups", {}).items():
        own |= findings[group]
    lines = list(describe_adjustment(summary) if moved else describe(summary, "left as they are"))
    lines += _assumptions(summary, corrected=is_kept)
    if outputs.json or outputs.table == PIPE:
        outputs.report(summary, [*lines, *_estimated_shares(summary)])
    else:
        outputs.report(summary, lines, _estimated_shares(summary))


def _heed(diagnoses: Mapping[Any, Diagnosis], *, refusing: bool) -> None:
    for verdict in (OTHER_SHIFT, CANNOT_TELL):
        if groups := [group for group, each in diagnoses.items() if each.verdict == verdict]:
            where = "" if groups == [None] else f"{len(groups):,} of {len(diagnoses):,} groups ({listed(groups, 3)}): "
            if refusing:
                raise InputError(where + refusal(diagnoses[groups[0]], "--assume-prior-shift"))
            if verdict == OTHER_SHIFT:
                warn(where + REJECTED)


def _findings(estimated: PriorEstimate, classes: Sequence[str], level: float, method: str) -> dict[str, Any]:
    assert estimated.diagnosis is not None
    findings: dict[str, Any] = {
        "prior": by_class(classes, estimated.prior),
        "interval": None,
        "interval_method": None,
        "diagnosis": estimated.diagnosis.as_dict(),
    }
    if method != "none" and estimated.diagnosis.verdict != OTHER_SHIFT:
        ends = estimated.interval(level, resamples=max(399, round(4 / (1 - level))), progress=True, method=method)
        findings["interval"] = by_class(classes, np.column_stack(ends))
        findings["interval_method"] = estimated.interval_method(method)
    return findings


def _pooled(findings: Mapping[Any, Any], members: Mapping[Any, Any], target: Rows) -> dict[str, Any]:
    """The groups' shares taken together. Their errors go together too, so they give no interval."""
    weights = None if target.weights is None else target.weights[target.predicted]
    sizes = [len(rows) if weights is None else weights[rows].sum() for rows in members.values()]
    priors = [each["prior"] for each in findings.values()]
    shares = np.average([list(prior.values()) for prior in priors], axis=0, weights=sizes)
    return {"prior": by_class(priors[0], shares), "interval": None, "diagnosis": None}


def _fitted(estimates: dict[Any, PriorEstimate], moved: list[Any], members: dict[Any, Any], target: Rows) -> Adjuster:
    """All the groups that moved share the calibrator and the old shares. The others stay as they are."""
    adjuster = estimates[next(iter(moved or estimates))].adjuster(assume_prior_shift=True)
    if not (members and moved):
        return adjuster.fit(target.predictions, sample_weight=target.weights)
    adjuster.set_params(prior={group: estimates[group].prior for group in moved})
    rows = np.sort(np.concatenate([members[group] for group in moved]))
    adjuster.fit(target.predictions.only(rows), sample_weight=target.weights, by=target.by)
    return adjuster if len(moved) == len(members) else _sparing_other_groups(adjuster)


def _sparing_other_groups(adjuster: Adjuster) -> Adjuster:
    """The calibration too is confined to the fitted groups, so that any other group passes as it is."""
    step, projection = adjuster._correction.steps
    assert isinstance(step, Rescaling)
    if np.ptp(step.scale):
        raise InputError("only some groups have shifted, and this calibration cannot spare the others; use 'bcts'")
    (grouping,) = projection.groupings
    scale, count = float(np.mean(step.scale)), len(grouping.groups)
    scales, biases = np.full(count, scale), np.tile(step.bias, (count, 1))
    step = replace(step, scale=scale, grouping=grouping, group_scales=scales, group_biases=biases)
    return Adjuster._of(replace(adjuster._correction, steps=(step, projection), unknown="keep"))


def _assumptions(summary: Mapping[str, Any], *, corrected: bool) -> Iterator[str]:
    own = list(summary.get("groups", {"": summary}).values())
    intervals = f", with {100 * summary['level']:g}% intervals" if any(each["interval"] for each in own) else ""
    method = f"{summary['estimator']} with the calibration {summary['calibration']}"
    yield f"The shares are estimated by {method}{intervals}."
    yield "This assumes prior shift: the class shares have changed, but each class looks as it did before."
    by_verdict = {each["diagnosis"]["verdict"]: each["diagnosis"] for each in reversed(own)}
    for verdict, diagnosis in by_verdict.items():
        count = sum(each["diagnosis"]["verdict"] == verdict for each in own)
        where = f" in {count:,} of {len(own):,} groups" if "groups" in summary else ""
        advice = "" if corrected and verdict != NO_SHIFT else f" {diagnosis['advice']}"
        yield f"Diagnosis{where}: {verdict}. {diagnosis['reason']}{advice}"


def _estimated_shares(summary: Mapping[str, Any]) -> Iterator[str]:
    for group, own in summary.get("groups", {None: summary}).items():
        if group is not None:
            yield f"{group} ({own['rows']:,} rows): {own['diagnosis']['verdict']}"
        columns = {"share": own["prior"]}
        for side, title in enumerate(("low", "high") if own["interval"] else ()):
            columns[title] = {name: ends[side] for name, ends in own["interval"].items()}
        yield from class_lines(columns)
