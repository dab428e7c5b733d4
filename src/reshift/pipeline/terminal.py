"""What a run says in the terminal: one progress bar, and the lines that its jobs mean for the user."""

import logging
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

# These lead lines of Snakemake's output that come from the workflow.
NOTICE = "reshift: "
FOLDER_LINE = "Results folder: "
FAILED_JOB = re.compile(NOTICE + "error: ")
STARTED = re.compile(r"Execute \d+ jobs")
PLANNED = re.compile(r"total +(\d+)$")
PROGRESS = re.compile(r"(\d+) of (\d+) steps \(.*\) done")
# Snakemake's own warning that it cannot tell whether some results are stale.
NO_RECORDS = re.compile(r"missing (provenance|metadata)")
STALE_ADVICE = (
    "Snakemake has no record of how some of these results were made, so they may be stale; --forceall makes them anew"
)
FAILURE = re.compile(r"\w*(Error|Exception)\b")
LINES_OF_A_FAILURE = 40


def tell(line: str) -> None:
    """From a job: into its log, and to the user."""
    logging.getLogger("reshift").warning("%s", line)


@dataclass
class Transcript:
    """What Snakemake has said of a run."""

    lines: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    folder: Path | None = None
    started: bool = False

    def follow(self, output: Iterable[str]) -> None:
        """Read to the end of the output. The bar shows only on a terminal."""
        from tqdm import tqdm

        layout = "{percentage:3.0f}% {bar} {n_fmt} of {total_fmt} jobs, {elapsed}"
        with tqdm(total=1, mininterval=0, bar_format=layout, disable=None, leave=False, dynamic_ncols=True) as bar:
            for line in (each.rstrip("\n") for each in output):
                self.lines.append(line)
                if notice := self._notice_in(line):
                    self.notices.append(notice)
                    bar.write(notice, sys.stderr)
                elif line.startswith(FOLDER_LINE):
                    self.folder = Path(line.removeprefix(FOLDER_LINE))
                elif planned := PLANNED.match(line):
                    bar.total = int(planned[1])
                elif progress := PROGRESS.match(line):
                    bar.total = int(progress[2])
                    bar.update(int(progress[1]) - bar.n)
                elif STARTED.match(line):
                    self.started = True
                    bar.update(0)

    def _notice_in(self, line: str) -> str:
        notice = NOTICE + STALE_ADVICE if NO_RECORDS.search(line) else line
        return notice if notice.startswith(NOTICE) and notice not in self.notices else ""

    @property
    def nothing_to_do(self) -> bool:
        return any(line.startswith("Nothing to be done") for line in self.lines)

    def failure(self) -> list[str]:
        """Snakemake's account of the first thing that went wrong."""
        first = next((place for place, line in enumerate(self.lines) if FAILURE.match(line)), None)
        return self.lines[-LINES_OF_A_FAILURE:] if first is None else self.lines[first : first + LINES_OF_A_FAILURE]
