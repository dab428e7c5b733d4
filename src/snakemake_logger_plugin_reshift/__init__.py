"""`snakemake --logger reshift`: passes a run's events to `reshift run`, as marked lines of JSON on standard error.

Snakemake finds this package by its name and imports it at every start, so it must not import reshift.
"""

import json
import logging
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase

MARK = "reshift-event: "
# By the kind of event, the fields that are passed on. The workflow itself sends the last kind.
FIELDS = {
    "workflow_started": [],
    "run_info": ["stats"],
    "job_started": [],
    "progress": ["done", "total"],
    "error": ["message"],
    "results_folder": ["folder"],
}


class LogHandler(LogHandlerBase):
    writes_to_stream = writes_to_file = needs_rulegraph = False
    # So that --quiet withholds no event.
    has_filter = has_formatter = True

    def emit(self, record: logging.LogRecord) -> None:
        kind = str(getattr(record, "event", ""))
        if kind in FIELDS and (kind == "error" or not self.common_settings.dryrun):
            event = {"kind": kind} | {name: getattr(record, name, None) for name in FIELDS[kind]}
            sys.stderr.write(f"{MARK}{json.dumps(event)}\n")
