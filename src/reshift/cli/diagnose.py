"""reshift diagnose"""

import json
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from reshift.api.diagnosing import Diagnosis, diagnose
from reshift.cli.options import Once, Reading, add_command, add_features_option, add_reading_options
from reshift.cli.outputs import check_destinations, check_plot
from reshift.cli.reading import TableRows
from reshift.cli.samples import open_samples
from reshift.cli.summary import printable
from reshift.core.errors import InputError
from reshift.inputs.period_names import in_time_order

MAX_GROUPS = 1_000
NAMED_FEATURES = 3


def register(commands: Any) -> None:
    parser = add_command(
        commands,
        "diagnose",
        "Say which kind of shift has happened: none, new class shares alone, or another.",
        "reshift diagnose target.csv --validation valid.csv --label obs --features age,income --by month",
    )
    parser.add_argument(
        "--validation", type=Path, required=True, metavar="FILE", help="labelled predictions from before the shift"
    )
    add_features_option(parser)
    parser.add_argument("--by", action=Once, metavar="COLUMN", help="also diagnose each group, such as each month")
    parser.add_argument("--json", action="store_true", help="print the diagnosis as JSON")
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw each group's shares and verdict to a .png, .pdf or .svg file"
    )
    add_reading_options(parser, "the validation's true classes", label_required=True)
    parser.set_defaults(action=run_diagnosis)


def run_diagnosis(options: Namespace) -> None:
    if options.weight:
        raise InputError("the diagnosis counts every row alike, so it takes no --weight")
    check_plot(options.plot)
    check_destinations([options.plot], [options.table, options.validation])
    reading = Reading.of(options, (options.by,) if options.by else ())
    with open_samples(options.validation, options.table, reading, options.features) as (valid, _, target):
        if options.by and len(target.groups[options.by].dictionary) > MAX_GROUPS:
            raise InputError(f"--by {options.by!r} gives over {MAX_GROUPS:,} groups; use longer periods")
        parts = target.by_group(options.by) if options.by else {}
        overall = _diagnosis(valid, target)
        groups = {name: _as_dict(_diagnosis(valid, parts[name]), parts[name]) for name in in_time_order(list(parts))}
    valid_shares = _mean_prediction(valid)
    summary = _as_dict(overall, target) | {"valid_rows": len(valid), "valid_shares": valid_shares}
    if options.plot is not None:
        from reshift.plots.monitoring import monitoring_plot
        from reshift.plots.theme import write

        write(monitoring_plot(groups or {"all rows": summary}, valid_shares, options.by or ""), options.plot)
    if options.json:
        print(json.dumps(summary | ({"groups": groups} if groups else {}), indent=1, allow_nan=False))
        return
    if groups:
        print(*_group_lines(options.by, groups), "", sep="\n")
    print(f"All {len(target):,} rows, against {len(valid):,} validation rows", overall, sep="\n")


def _diagnosis(valid: TableRows, target: TableRows) -> Diagnosis:
    try:
        return diagnose(
            valid.predictions,
            valid.named_labels(),
            target.predictions,
            valid_features=valid.features or None,
            target_features=target.features or None,
        )
    except InputError as error:
        raise InputError(f"{valid.found.table.source} and {target.found.table.source}: {error}") from None


def _mean_prediction(rows: TableRows) -> dict[str, float]:
    return dict(zip(rows.found.classes, rows.probs.mean(0).tolist(), strict=True))


def _as_dict(diagnosis: Diagnosis, rows: TableRows) -> dict[str, Any]:
    return diagnosis.as_dict() | {"rows": len(rows), "shares": _mean_prediction(rows)}


def _size(size: float | None) -> str:
    return "" if size is None else f" ({size:.2f})"


def _group_lines(by: str, groups: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    width = max(len(printable(name)) for name in (by, *groups))
    yield f"{printable(by):<{width}}  {'rows':>9}  {'verdict':<11}  features that moved (in standard deviations)"
    for name, group in groups.items():
        moved = [printable(each["feature"]) + _size(each["size"]) for each in group["evidence"]]
        shown = ", ".join(moved[:NAMED_FEATURES]) + (", …" if len(moved) > NAMED_FEATURES else "")
        yield f"{printable(name):<{width}}  {group['rows']:>9,}  {group['verdict']:<11}  {shown}".rstrip()
