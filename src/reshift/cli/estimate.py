"""reshift estimate"""

import sys
from argparse import Namespace
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reshift.api.adjusting import Adjuster
from reshift.api.diagnosing import Diagnosis
from reshift.api.fitted import corrected_by
from reshift.api.prior_estimate import INTERVALS, REJECTED, Baseline, PriorEstimate, refusal
from reshift.cli.correcting import correct
from reshift.cli.options import Once, Reading, add_command, add_features_option, add_output_options, add_reading_options
from reshift.cli.outputs import Outputs
from reshift.cli.reading import TableRows
from reshift.cli.samples import open_samples
from reshift.cli.summary import class_lines, describe, describe_adjustment, printable, with_guarantee
from reshift.core.arrays import Floats
from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.correct.rescaling import Rescaling
from reshift.core.diagnose.diagnosis import CANNOT_TELL, NO_SHIFT, OTHER_SHIFT
from reshift.core.errors import InputError, warn
from reshift.core.estimate.estimators import ESTIMATORS
from reshift.core.names import listed
from reshift.inputs.shares import parse_fraction
from reshift.tables.user_files import PIPE

# With more groups than this, a bootstrap for each would take too long.
MAX_BOOTSTRAPS = 3


def register(commands: Any) -> None:
    parser = add_command(
        commands,
        "estimate",
        "Estimate the new class shares, assuming prior shift, and test that; with -o, correct the predictions too.",
        "reshift estimate target.csv --validation valid.csv --label obs --features age,income",
    )
    parser.add_argument(
        "--validation", type=Path, required=True, metavar="FILE", help="labelled predictions from before the shift"
    )
    add_features_option(parser)
    parser.add_argument("--by", action=Once, metavar="COLUMN", help="estimate each group of the table by itself")
    parser.add_argument(
        "--method", type=str.lower, choices=ESTIMATORS, default="em", help="the estimator (default: em)"
    )
    parser.add_argument(
        "--calibration",
        type=str.lower,
        choices=CALIBRATIONS,
        default="bcts",
        help="what is fitted on the validation rows first (default: bcts)",
    )
    parser.add_argument("--level", default="0.95", help="of the intervals (default: 0.95)")
    parser.add_argument(
        "--interval",
        choices=(*INTERVALS, "none"),
        default="auto",
        help="how to find the intervals; auto is the bootstrap unless that would be slow (default: auto)",
    )
    parser.add_argument("--no-interval", action="store_const", const="none", dest="interval", help="skip the intervals")
    parser.add_argument("--save", type=Path, metavar="FILE", help="keep the correction, for `reshift apply`")
    parser.add_argument(
        "--assume-prior-shift",
        action="store_true",
        help="correct even if the diagnosis is 'other shift' or 'cannot tell'",
    )
    add_reading_options(
        parser, "the validation's true classes; if the table has them too, the loss is reported", label_required=True
    )
    add_output_options(parser)
    parser.set_defaults(action=estimate)


def estimate(options: Namespace) -> None:
    outputs = Outputs.of(options, [options.validation], pipe_by_default=False)
    level = parse_fraction(options.level, "--level")
    if not 0 < level <= 0.999:
        raise InputError(f"--level must be above 0 and at most 0.999; got {level:g}")
    reading = Reading.of(options, (options.by,) if options.by else ())
    with open_samples(options.validation, options.table, reading, options.features) as (valid, source, target):
        parts = target.by_group(options.by) if options.by else {None: target}
        estimates = _estimates(valid, parts, options)
        diagnoses = {group: each.diagnosis for group, each in estimates.items() if each.diagnosis is not None}
        is_kept = outputs.table is not None or outputs.save is not None
        _heed(diagnoses, refusing=is_kept and not options.assume_prior_shift)
        moved = [group for group, each in diagnoses.items() if each.verdict != NO_SHIFT]
        with target.located():
            adjuster = _fitted(estimates, moved, target)
        interval = "analytic" if options.interval == "auto" and len(parts) > MAX_BOOTSTRAPS else options.interval
        findings = {group: _findings(each, list(source.classes), level, interval) for group, each in estimates.items()}

        def transform(batch: TableRows) -> Floats:
            with batch.located():
                return corrected_by(
                    adjuster._correction, source.predictions(batch), batch.groups if adjuster.groups_ else None
                )

        about = {"estimator": options.method, "calibration": options.calibration, "assumption": "prior shift"}
        about |= {"level": level, "guarantee_scope": None} | findings.get(None, _pooled(findings, parts))
        groups = {options.by: list(parts)} if options.by else None
        summary = correct(source, outputs, transform, about, groups=groups, loaded=target, fitted=adjuster)
    summary = with_guarantee(summary, adjuster)
    for group, own in summary.get("groups", {}).items():
        own |= findings[group]
    lines = describe_adjustment(summary) if moved else describe(summary, "left as they are")
    outputs.report(summary, [*lines, *_assumptions(summary, corrected=is_kept)])
    print(
        "\n".join(_estimated_shares(summary)), file=sys.stderr if outputs.json or outputs.table == PIPE else sys.stdout
    )


def _estimates(valid: TableRows, parts: Mapping[Any, TableRows], options: Namespace) -> dict[Any, PriorEstimate]:
    try:
        known = valid.predictions, valid.named_labels(), valid.weights, valid.features or None
        baseline = Baseline(*known, options.method, options.calibration)
        return {
            group: baseline.estimate(rows.predictions, rows.weights, rows.features or None)
            for group, rows in parts.items()
        }
    except InputError as error:
        raise InputError(f"{valid.found.table.source}: {error}") from None


def _heed(diagnoses: Mapping[Any, Diagnosis], *, refusing: bool) -> None:
    for verdict in (OTHER_SHIFT, CANNOT_TELL):
        if groups := [group for group, each in diagnoses.items() if each.verdict == verdict]:
            where = _in_groups(groups, len(diagnoses))
            if refusing:
                raise InputError(where + refusal(diagnoses[groups[0]], "--assume-prior-shift"))
            if verdict == OTHER_SHIFT:
                warn(where + REJECTED)


def _in_groups(groups: list[Any], total: int) -> str:
    if groups == [None]:
        return ""
    return (
        f"group {groups[0]!r:.60}: "
        if len(groups) == 1
        else f"{len(groups):,} of {total:,} groups ({listed(groups, 3)}): "
    )


def _findings(estimated: PriorEstimate, classes: list[str], level: float, method: str) -> dict[str, Any]:
    assert estimated.diagnosis is not None
    findings: dict[str, Any] = {
        "prior": dict(zip(classes, estimated.prior.tolist(), strict=True)),
        "interval": None,
        "interval_method": None,
        "diagnosis": estimated.diagnosis.as_dict(),
    }
    if method != "none" and estimated.diagnosis.verdict != OTHER_SHIFT:
        ends = estimated.interval(level, resamples=max(399, round(4 / (1 - level))), progress=True, method=method)
        findings["interval"] = dict(zip(classes, np.column_stack(ends).tolist(), strict=True))
        findings["interval_method"] = estimated.interval_method(method)
    return findings


def _pooled(findings: Mapping[Any, Any], parts: Mapping[Any, TableRows]) -> dict[str, Any]:
    """The groups' shares taken together. Their errors go together too, so they give no interval."""
    sizes = [len(rows) if rows.weights is None else rows.weights.sum() for rows in parts.values()]
    priors = [each["prior"] for each in findings.values()]
    shares = np.average([list(prior.values()) for prior in priors], axis=0, weights=sizes)
    return {"prior": dict(zip(priors[0], shares.tolist(), strict=True)), "interval": None, "diagnosis": None}


def _fitted(estimates: Mapping[Any, PriorEstimate], moved: list[Any], target: TableRows) -> Adjuster:
    """All the groups that moved share the calibrator and the old shares. The others stay as they are."""
    adjuster = estimates[next(iter(moved or estimates))].adjuster(assume_prior_shift=True)
    if not (target.groups and moved):
        return adjuster.fit(target.predictions, sample_weight=target.weights)
    (column,) = target.groups.values()
    is_moved = np.isin(column.dictionary.to_pylist(), moved)[column.indices.to_numpy()]
    rows = target.take(np.flatnonzero(is_moved))
    adjuster.set_params(prior={group: estimates[group].prior for group in moved})
    adjuster.fit(rows.predictions, sample_weight=rows.weights, by=rows.groups)
    return adjuster if is_moved.all() else _keeping_others(adjuster)


def _keeping_others(adjuster: Adjuster) -> Adjuster:
    """The calibration too is confined to the fitted groups, and any other group passes as it is."""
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
            yield f"{printable(group)} ({own['rows']:,} rows): {own['diagnosis']['verdict']}"
        columns = {"share": own["prior"]}
        for side, title in enumerate(("low", "high") if own["interval"] else ()):
            columns[title] = {name: ends[side] for name, ends in own["interval"].items()}
        yield from class_lines(columns, None)
