"""The reshift command."""

import argparse
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib.metadata import version

from reshift.cli import adjust, apply, diagnose, estimate, recalibrate, run
from reshift.core.errors import ConvergenceError, InputError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="reshift", description="Correct a classifier's probabilities after dataset shift."
    )
    parser.add_argument("--version", action="version", version=f"reshift {version('reshift')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (adjust, apply, diagnose, estimate, recalibrate, run):
        module.register(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    try:
        if arguments[:1] == ["run"]:
            # Everything after it is Snakemake's, and must not meet this parser.
            return run.start_pipeline(arguments[1:])
        options = _parser().parse_args(arguments)
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = _warning_printer()
            options.action(options)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has what it wanted, as with `| head`. Python would complain again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (InputError, ConvergenceError, UnicodeError) as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("out of memory; fit on a part of the rows with --save, and use `reshift apply` on the whole")
    except KeyboardInterrupt:
        return 130
    return 0


def _warning_printer() -> Callable[..., None]:
    """It prints each warning once, although a table is read in many pieces."""
    shown = set()

    def show(message: object, *where: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            print(f"reshift: warning: {message}", file=sys.stderr)

    return show


def _fail(message: str) -> int:
    print(f"reshift: {message}", file=sys.stderr)
    return 1
