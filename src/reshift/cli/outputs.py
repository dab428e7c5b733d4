"""Delivering a correction: the table, the summary and the plot."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tqdm import tqdm

from reshift.cli.summary import describe, estimated_shares
from reshift.cli.two_classes import complement_of
from reshift.core.arrays import Floats
from reshift.core.errors import InputError
from reshift.storage.predictions import ClassColumns
from reshift.storage.user_files import PIPE, check_writable, write_table


def progress(what: str, total: int, items: Iterable[Any] | None = None) -> Any:
    """It shows only once the work has taken a while."""
    return tqdm(items, what, total, leave=False, delay=2, unit_scale=True)


def check_destinations(options: Namespace, *other_inputs: Path | None, save: Path | None = None) -> None:
    """Before any work, so that a mistake costs no time and leaves no file."""
    if options.output == PIPE and options.json:
        raise InputError("--json and -o - both write to standard output; give -o a file")
    if options.output is not None:
        check_writable(options.output)
    if options.positive and not options.column:
        raise InputError("--positive needs --column")
    if options.plot is not None and options.plot.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"{options.plot}: the plot must end in .png, .pdf or .svg")
    if options.plot is not None and find_spec("seaborn") is None:
        raise InputError("--plot needs seaborn: pip install seaborn")
    taken = {path.resolve() for path in other_inputs if path is not None and path != PIPE}
    # The corrected table may replace the one that it came from; nothing else may replace an input.
    for path in (options.output, save, options.plot):
        if path not in (None, PIPE):
            if path.resolve() in taken:
                raise InputError(f"{path} is already an input or an output of this command")
            if not path.resolve().parent.is_dir() or path.is_dir():
                raise InputError(f"{path}: {'this is a folder' if path.is_dir() else 'its folder does not exist'}")
            taken.add(path.resolve())
        taken.add(options.table.resolve())


def deliver(
    options: Namespace, output: Path | None, found: ClassColumns, adjusted: Floats, summary: Mapping[str, Any]
) -> None:
    if options.plot is not None:
        from reshift.figures.shares import shares_plot
        from reshift.figures.theme import write

        write(shares_plot(summary), options.plot)
    if output is not None:
        with progress("writing rows", len(adjusted)) as bar:
            write_table(output, found.table, found.replaced_by(adjusted), bar.update)
    print("\n".join(describe(summary)), file=sys.stderr)
    if len(found.columns) == 1 and (other := complement_of(found)):
        print(f"The column {other!r} is left as it was, so the two no longer sum to 1.", file=sys.stderr)
    if "interval" in summary:
        print("\n".join(estimated_shares(summary)), file=sys.stderr if options.json or output == PIPE else sys.stdout)
    if options.json:
        print(json.dumps(summary, indent=1, allow_nan=False))


def output_or_pipe(options: Namespace) -> Path | None:
    """With no -o the table goes to standard output, unless the summary does."""
    return options.output or (None if options.json else PIPE)
