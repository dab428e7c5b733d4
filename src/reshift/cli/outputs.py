"""Where a command's results go."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from reshift.cli.knowledge import read_sheet
from reshift.core.errors import InputError
from reshift.inputs.sheets import Sheet
from reshift.tables.table import Layout
from reshift.tables.user_files import PIPE
from reshift.tables.writing import check_writable, is_written_as_folder


@dataclass(frozen=True)
class Outputs:
    table: Path | None
    save: Path | None
    plot: Path | None
    json: bool
    # The column for each row's decision, and the costs to decide by.
    decision: str | None
    costs: Sheet | None
    # Only a column that the user named may be overwritten.
    decision_is_named: bool = True

    @staticmethod
    def of(options: Namespace, other_inputs: Iterable[Path] = (), *, pipe_by_default: bool = True) -> "Outputs":
        """Call this before any work, so that a mistake costs no time and leaves no file."""
        if options.output == PIPE and options.json:
            raise InputError("--json and -o - both write to standard output; give -o a file")
        table = options.output or (PIPE if pipe_by_default and not options.json else None)
        as_folder = table is not None and is_written_as_folder(table, options.table)
        if table is not None and not as_folder:
            check_writable(table)
        if options.json:
            check_writable(PIPE)
        check_plot(options.plot)
        save = getattr(options, "save", None)
        inputs = [*other_inputs, *filter(None, [options.costs])]
        # The corrected table may replace the one that it came from; nothing else may replace an input.
        check_destinations([options.output], [*inputs, *filter(Path.is_dir, [options.table])], as_folders=as_folder)
        check_destinations([save, options.plot], [*inputs, options.table, *filter(None, [options.output])])
        return Outputs(
            table,
            save,
            options.plot,
            options.json,
            options.decision or ("decision" if options.costs or options.decision == "" else None),
            read_sheet(options.costs, Layout(options.encoding)) if options.costs else None,
            bool(options.decision),
        )

    def report(self, summary: Mapping[str, Any], lines: Iterable[str]) -> None:
        """The lines for people go to standard error, so that a table can be piped."""
        print("\n".join(lines), file=sys.stderr)
        if self.json:
            print(json.dumps(summary, indent=1, allow_nan=False))


def check_plot(path: Path | None) -> None:
    if path is not None and path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError(f"{path}: the plot must end in .png, .pdf or .svg")
    if path is not None and find_spec("matplotlib") is None:
        raise InputError("--plot needs the extra 'plot': pip install matplotlib")


def check_destinations(paths: Iterable[Path | None], in_use: Iterable[Path], *, as_folders: bool = False) -> None:
    taken = {path.resolve() for path in in_use if path != PIPE}
    for path in paths:
        if path is None or path == PIPE:
            continue
        folder = path.resolve().parent
        if path.resolve() in taken:
            raise InputError(f"{path} is already an input or an output of this command")
        if not taken.isdisjoint(path.resolve().parents):
            raise InputError(f"{path} is inside a folder that this command reads or writes")
        if as_folders and (path.is_file() or (path.is_dir() and any(path.iterdir()))):
            raise InputError(f"{path} exists, and a folder replaces nothing; move it away, or name another")
        if not folder.is_dir() or (path.is_dir() and not as_folders):
            raise InputError(f"{path}: {'this is a folder' if path.is_dir() else 'its folder does not exist'}")
        if (path.is_file() or as_folders or not path.exists()) and not os.access(folder, os.W_OK):
            raise InputError(f"{path}: its folder cannot be written to")
        taken.add(path.resolve())
