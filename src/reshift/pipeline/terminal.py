"""What a run says in the terminal: one progress bar, and the lines that its jobs mean for the user."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# These lead the workflow's own lines among Snakemake's.
NOTICE = "reshift: "
LINES_OF_A_FAILURE = 40


@dataclass
class Transcript:
    """A run, as the events of the logger plug-in tell it."""

    # Snakemake's words, which are only ever shown as they are.
    lines: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    folder: Path | None = None
    # Not so for such a thing as a dry run, --unlock or --dag.
    is_run: bool = False
    started: bool = False

    def follow(self, output: Iterable[str]) -> None:
        """Read to the end of the output. A terminal gets a bar, and a file a line at each tenth of the jobs."""
        from tqdm import tqdm

        from snakemake_logger_plugin_reshift import MARK

        layout = "{percentage:3.0f}% {bar} {n_fmt} of {total_fmt} jobs, {elapsed}"
        with tqdm(total=1, mininterval=0, bar_format=layout, disable=None, leave=False, dynamic_ncols=True) as bar:
            for whole in output:
                # An event may be written into the middle of another line.
                line, _, event = whole.rstrip("\n").partition(MARK)
                if line.startswith(NOTICE) and line not in self.notices:
                    self.notices.append(line)
                    bar.write(line, sys.stderr)
                if line or not event:
                    self.lines.append(line)
                if event:
                    self._note(event, bar)

    def _note(self, text: str, bar: Any) -> None:
        try:
            event = json.loads(text)
        except ValueError:
            # Only a very long one can be torn, and Snakemake's own words say the same.
            return
        match event:
            case {"kind": "results_folder", "folder": folder}:
                self.folder = Path(folder)
            case {"kind": "workflow_started"}:
                self.is_run = True
            case {"kind": "run_info", "stats": {"total": total}}:
                bar.total = total
            case {"kind": "job_started"}:
                self.started = True
                bar.update(0)
            case {"kind": "progress", "done": done, "total": total}:
                if bar.disable and 10 * done // total > 10 * bar.n // total:
                    print(f"{NOTICE}{done} of {total} jobs are done", file=sys.stderr, flush=True)
                bar.total, bar.n = total, done
                bar.refresh()
            case {"kind": "error", "message": message}:
                self.errors += message.splitlines()

    def failure(self) -> list[str]:
        """What is still to be said of a run that failed."""
        # Once jobs have started, only their own output can tell the cause.
        early = [] if self.started else self.errors[:LINES_OF_A_FAILURE]
        is_told = any(line.startswith(f"{NOTICE}error: ") for line in self.notices)
        lines = [] if is_told else early or self.lines[-LINES_OF_A_FAILURE:]
        if self.started:
            lines.append(f"{NOTICE}the run stopped, and the same command goes on from here. Logs: {self.folder}/logs")
        return lines
