"""Calling one of a script's functions with its rule's values, and telling of failures."""

import gc
import inspect
import logging
import re
import sys
import time
from typing import Any

from pydantic import TypeAdapter

from reshift.core.errors import ConvergenceError, InputError
from reshift.pipeline.terminal import NOTICE

# A flag of the other commands, which read tables with the same code. The encoding has its config keys.
READING_FLAG = re.compile(r"[ (]--(?!encoding|forcerun)[a-z]")
PLAIN_TABLE = (
    "save the table as Parquet, or as plain CSV with one header row. Predictions need one column named for each class, "
    "of probabilities (under label_shift.logits, of logits)"
)


def run_script(script: dict[str, Any]) -> None:
    """Call the function that the rule's parameter `job` names, or else its own name, from among a script's globals.

    Each argument gets the input, output, parameter or wildcard of its name, in the type that it declares.
    `inputs` gets all input files, and `outputs` the named outputs.
    `config` gets the whole config, for the keys on which no result depends.
    """
    snakemake = script["snakemake"]
    main = script[snakemake.params.get("job", snakemake.rule).split()[0]]
    # The libraries are loaded by now, and searching their objects for garbage would slow every short job.
    gc.freeze()
    log = _start_log(snakemake.log[0])
    named = {"config": snakemake.config, "inputs": list(snakemake.input), "outputs": dict(snakemake.output.items())}
    for values in (snakemake.wildcards, snakemake.input, snakemake.output, snakemake.params):
        named |= dict(values.items())
    arguments = {
        name: TypeAdapter(parameter.annotation).validate_python(named[name])
        for name, parameter in inspect.signature(main).parameters.items()
        if name in named
    }
    log.info("%s started", snakemake.rule)
    try:
        main(**arguments)
    except (InputError, ConvergenceError, OSError) as error:
        log.error("error: %s", _without_flags(str(error)))
        sys.exit(1)
    except Exception:
        log.exception("%s failed", snakemake.rule)
        sys.exit(1)
    log.info("%s finished, in %.2f s of processor time", snakemake.rule, time.process_time())


def _without_flags(refusal: str) -> str:
    """Advice follows the cause, after semicolons. `reshift run` has no flags for reading, so the table must change."""
    cause, *advice = refusal.split("; ")
    usable = [each for each in advice if not READING_FLAG.search(each)]
    return refusal if usable == advice else "; ".join([cause, *usable, PLAIN_TABLE])


def _start_log(path: str) -> logging.Logger:
    """Everything goes to the file. Warnings and errors go to the terminal too."""
    logging.basicConfig(filename=path, filemode="w", encoding="utf-8", format="%(asctime)s %(message)s", force=True)
    logging.captureWarnings(True)
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    terminal.setFormatter(logging.Formatter(NOTICE + "%(message)s"))
    log = logging.getLogger("reshift")
    log.setLevel(logging.INFO)
    log.addHandler(terminal)
    return log
