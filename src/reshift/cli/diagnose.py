"""Say which kind of shift has happened: none, new class shares alone, or another."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Mapping
from typing import Any

from reshift.api.diagnosing import diagnose_read
from reshift.cli.options import Once, add_plot_option, add_reading_options
from reshift.cli.outputs import Outputs
from reshift.cli.samples import add_sample_options, naming_both, open_samples
from reshift.cli.summary import by_class, printable
from reshift.core.diagnose.diagnosis import NAMED_FEATURES, Diagnosis
from reshift.core.errors import InputError
from reshift.inputs.labels import read_labelled
from reshift.inputs.period_names import in_time_order
from reshift.inputs.predictions import Predictions

MAX_GROUPS = 1_000
EXAMPLE = "reshift diagnose target.csv --validation valid.csv --label obs --features age,income --by month"


def add_options(parser: ArgumentParser) -> None:
    add_sample_options(parser)
    parser.add_argument("--by", action=Once, metavar="COLUMN", help="also diagnose each group, such as each month")
    parser.add_argument("--json", action="store_true", help="print the diagnosis as JSON")
    add_plot_option(parser, "each group's shares and verdict")
    add_reading_options(parser, "the validation's true classes")


def run(options: Namespace) -> None:
    if options.weight:
        raise InputError("the diagnosis counts every row alike, so it takes no --weight")
    outputs = Outputs.of(options, options.validation)
    with open_samples(options) as (valid, target):
        members = target.members(options.by, MAX_GROUPS) if options.by else {}
    labelled, labels = read_labelled(valid.predictions, valid.labels, "labels")

    def diagnosed(rows: Predictions) -> tuple[Diagnosis, dict[str, Any]]:
        with naming_both(valid, target):
            matched = rows.matched_to(labelled.classes, "target_probs")
            found = diagnose_read(labelled, labels, matched, valid.features, target.features)
        return found, found.as_dict() | {"rows": len(rows.values), "shares": _mean(rows)}

    overall, summary = diagnosed(target.predictions)
    summary |= {"valid_rows": len(valid.predictions.values), "valid_shares": _mean(valid.predictions)}
    groups = {name: diagnosed(target.predictions.only(members[name]))[1] for name in in_time_order(list(members))}
    if outputs.plot is not None:
        from reshift.plots.monitoring import monitoring_plot

        outputs.draw(monitoring_plot(groups or {"all rows": summary}, summary["valid_shares"], options.by or ""))
    title = f"All {summary['rows']:,} rows, against {summary['valid_rows']:,} validation rows"
    lines = [title, *str(overall).splitlines()]
    if groups:
        summary["groups"] = groups
        lines = [*_group_lines(options.by, groups), "", *lines]
    outputs.report(summary, answer=lines)


def _mean(predictions: Predictions) -> dict[str, float]:
    return by_class(predictions.classes, predictions.probs.mean(0))


def _group_lines(by: str, groups: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    width = max(len(printable(name)) for name in (by, *groups))
    yield f"{printable(by):<{width}}  {'rows':>9}  {'verdict':<11}  features that moved (in standard deviations)"
    for name, group in groups.items():
        sizes = [(printable(each["feature"]), each["size"]) for each in group["evidence"]]
        moved = [feature if size is None else f"{feature} ({size:.2f})" for feature, size in sizes]
        shown = ", ".join(moved[:NAMED_FEATURES]) + (", …" if len(moved) > NAMED_FEATURES else "")
        yield f"{printable(name):<{width}}  {group['rows']:>9,}  {group['verdict']:<11}  {shown}".rstrip()
