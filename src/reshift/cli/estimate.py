"""reshift estimate"""

import sys
import warnings
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from reshift.api.adjusting import Adjuster
from reshift.api.fitted import corrected_by
from reshift.api.prior_estimate import INTERVALS, REJECTED, Baseline, PriorEstimate, ruled_out
from reshift.cli.correcting import correct
from reshift.cli.options import Once, Reading, add_command, add_features_option, add_output_options, add_reading_options
from reshift.cli.outputs import Outputs
from reshift.cli.reading import TableRows
from reshift.cli.samples import open_samples
from reshift.cli.summary import class_lines, describe_adjustment, printable, with_guarantee
from reshift.core.arrays import Floats
from reshift.core.calibrate.calibrators import CALIBRATIONS
from reshift.core.diagnose.diagnosis import CANNOT_TELL, NO_SHIFT, OTHER_SHIFT, PRIOR_SHIFT
from reshift.core.errors import InputError, warn
from reshift.core.estimate.estimators import ESTIMATORS
from reshift.core.names import listed
from reshift.inputs.predictions import Predictions
from reshift.inputs.shares import parse_fraction
from reshift.tables.user_files import PIPE

# With more groups than this, a bootstrap for each would take too long.
MAX_BOOTSTRAPS = 3
# By verdict, what to know of a correction that has been made.
CAUTIONS = {
    PRIOR_SHIFT: "Check the result on a few labelled rows.",
    NO_SHIFT: "The correction may only add noise.",
    OTHER_SHIFT: "The correction may well do harm; with a few new labels, `reshift recalibrate` needs no assumption.",
    CANNOT_TELL: "Unchecked, the correction often does harm; --features or more rows can check it.",
}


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
        interval = "analytic" if options.interval == "auto" and len(parts) > MAX_BOOTSTRAPS else options.interval
        with _each_warning_once():
            findings = {
                group: _findings(each, list(source.classes), level, interval) for group, each in estimates.items()
            }
        diagnoses = {group: each["diagnosis"] for group, each in findings.items()}
        _heed(diagnoses, correcting=outputs.table is not None or outputs.save is not None)
        adjuster = _fitted(estimates, target, list(source.classes))
        if outputs.save is not None:
            adjuster.save(outputs.save, column=source.lone_column)

        def transform(batch: TableRows) -> Floats:
            with batch.located():
                return corrected_by(adjuster._correction, source.predictions(batch), batch.groups or None)

        about = {"estimator": options.method, "calibration": options.calibration, "assumption": "prior shift"}
        about |= {"level": level, "guarantee_scope": None} | findings.get(None, _pooled(findings, parts))
        summary = correct(source, outputs, transform, about, groups=adjuster.groups_, loaded=target)
    summary = with_guarantee(summary, adjuster)
    for group, own in summary.get("groups", {}).items():
        own |= findings[group]
    outputs.report(summary, [*describe_adjustment(summary), *_assumptions(summary)])
    print(
        "\n".join(_estimated_shares(summary)), file=sys.stderr if outputs.json or outputs.table == PIPE else sys.stdout
    )


def _estimates(valid: TableRows, parts: Mapping[Any, TableRows], options: Namespace) -> dict[Any, PriorEstimate]:
    classes, logits = list(valid.found.classes), valid.found.logits
    try:
        with _each_warning_once():
            known = Predictions.of(valid.values, "valid_probs", classes, logits=logits)
            rest = valid.weights, valid.features or None, options.method, options.calibration
            baseline = Baseline(known, np.array(classes)[valid.labels], *rest, logits=logits)
            estimates = {
                group: baseline.estimate(rows.values, rows.weights, rows.features or None)
                for group, rows in parts.items()
            }
    except InputError as error:
        raise InputError(f"{valid.found.table.source}: {error}") from None
    if absent := {group: names for group, each in estimates.items() if (names := baseline.absent_in(each))}:
        names = list(dict.fromkeys(name for each in absent.values() for name in each))
        warn(f"{_in_groups(list(absent), len(parts))}{ruled_out(names)}")
    return estimates


@contextmanager
def _each_warning_once() -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        yield
    for message in dict.fromkeys(str(each.message) for each in caught):
        warn(message)


def _heed(diagnoses: Mapping[Any, dict[str, Any]], *, correcting: bool) -> None:
    """Warn once for each verdict. Where a correction is made, a caution takes the place of the advice."""
    by_verdict = defaultdict(list)
    for group, diagnosis in diagnoses.items():
        verdict = diagnosis["verdict"]
        if correcting:
            diagnosis["advice"] = CAUTIONS[verdict]
        if verdict == OTHER_SHIFT or (correcting and verdict != PRIOR_SHIFT):
            by_verdict[verdict].append(group)
    for verdict, groups in by_verdict.items():
        first = diagnoses[groups[0]]
        opening = REJECTED if verdict == OTHER_SHIFT else f"{verdict}: the correction assumes prior shift."
        # Groups may have different reasons.
        reason = f" {first['reason']}" if all(diagnoses[each]["reason"] == first["reason"] for each in groups) else ""
        warn(f"{_in_groups(groups, len(diagnoses))}{opening}{reason} {first['advice']}")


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
    if method != "none":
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


def _fitted(estimates: Mapping[Any, PriorEstimate], target: TableRows, classes: list[str]) -> Adjuster:
    """Calibration and then PPA. All the groups share the calibrator and the old shares."""
    first = next(iter(estimates.values()))
    prior = {group: each.prior for group, each in estimates.items()} if target.groups else first.prior
    adjuster = Adjuster(
        prior, method="ppa", loss="log", source_prior=first.source_prior, classes=classes, calibrator=first.calibrator
    )
    with target.located():
        return adjuster.fit(target.values, sample_weight=target.weights, by=target.groups or None)


def _assumptions(summary: Mapping[str, Any]) -> Iterator[str]:
    own = list(summary.get("groups", {"": summary}).values())
    intervals = f", with {100 * summary['level']:g}% intervals" if own[0]["interval"] else ""
    method = f"{summary['estimator']} with the calibration {summary['calibration']}"
    yield f"The shares are estimated by {method}{intervals}."
    yield "This assumes prior shift: the class shares have changed, but each class looks as it did before."
    by_verdict = {each["diagnosis"]["verdict"]: each["diagnosis"] for each in reversed(own)}
    for verdict, diagnosis in by_verdict.items():
        count = sum(each["diagnosis"]["verdict"] == verdict for each in own)
        where = f" in {count:,} of {len(own):,} groups" if "groups" in summary else ""
        is_warned_of = verdict == OTHER_SHIFT or (verdict != PRIOR_SHIFT and diagnosis["advice"] == CAUTIONS[verdict])
        more = "" if is_warned_of else f" {diagnosis['reason']} {diagnosis['advice']}"
        yield f"Diagnosis{where}: {verdict}.{more}"


def _estimated_shares(summary: Mapping[str, Any]) -> Iterator[str]:
    for group, own in summary.get("groups", {None: summary}).items():
        if group is not None:
            yield f"{printable(group)} ({own['rows']:,} rows): {own['diagnosis']['verdict']}"
        columns = {"share": own["prior"]}
        for side, title in enumerate(("low", "high") if own["interval"] else ()):
            columns[title] = {name: ends[side] for name, ends in own["interval"].items()}
        yield from class_lines(columns, None)
