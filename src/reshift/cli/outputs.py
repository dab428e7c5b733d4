"""Where a command's results go."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reshift.cli.knowledge import sheet_of
from reshift.cli.summary import printable
from reshift.core.errors import InputError, require_extra
from reshift.inputs.sheets import Sheet
from reshift.tables.user_files import PIPE, read_table
from reshift.tables.writing import check_writable, is_written_as_folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Outputs:
    table: Path | None
    save: Path | None
    plot: Path | None
    page: Path | None
    json: bool
    # The column for each row's decision, which is "" if the user did not name it; and the costs to decide by.
    decision: str | None
    costs: Sheet | None

    @staticmethod
    def of(options: Namespace, *other_inputs: Path | None, pipe_by_default: bool = False) -> "Outputs":
        """Call this before any work, so that a mistake costs no time and leaves no file."""
        output, save, plot, report, costs = options.output, options.save, options.plot, options.report, options.costs
        if output == PIPE and options.json:
            raise InputError("--json and -o - both write to standard output; give -o a file")
        table = output or (PIPE if pipe_by_default and not options.json else None)
        as_folder = table is not None and is_written_as_folder(table, options.table)
        if table is not None and not as_folder:
            check_writable(table)
        if options.json:
            check_writable(PIPE)
        if plot and plot.suffix.lower() not in (".png", ".pdf", ".svg"):
            raise InputError(f"{plot}: the plot must end in .png, .pdf or .svg")
        if report and report.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{report}: the report must end in .html")
        if plot or report:
            require_extra("--plot" if plot else "--report", "plot")
        inputs = [*other_inputs, costs]
        # The corrected table may replace the one that it came from; nothing else may replace an input.
        _check_destinations([output], [*inputs, *filter(Path.is_dir, [options.table])], as_folders=as_folder)
        _check_destinations([save, plot, report], [*inputs, options.table, output])
        sheet = None if costs is None else sheet_of(read_table(costs, options.encoding))
        decision = options.decision if costs is None else options.decision or ""
        return Outputs(table, save, plot, report, options.json, decision, sheet)

    def draw(self, figure: "Figure") -> None:
        from reshift.plots.theme import write

        assert self.plot is not None
        write(figure, self.plot)

    def report(self, summary: Mapping[str, Any], remarks: Iterable[str] = (), answer: Iterable[str] = ()) -> None:
        """Remarks go to standard error, so that a table can be piped. JSON takes the place of the `answer`."""
        for line in remarks:
            print(printable(line), file=sys.stderr)
        if self.json:
            print(json.dumps(_with_nulls(summary), indent=1))
        else:
            for line in answer:
                print(printable(line))


def _with_nulls(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(value, float):
        return value if isfinite(value) else None
    if isinstance(value, dict):
        return {key: _with_nulls(each) for key, each in value.items()}
    return list(map(_with_nulls, value)) if isinstance(value, list | tuple) else value


def _check_destinations(paths: list[Path | None], in_use: list[Path | None], *, as_folders: bool = False) -> None:
    taken = {path.resolve() for path in in_use if path and path != PIPE}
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
