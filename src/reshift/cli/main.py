"""The reshift command."""

import argparse
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from importlib import import_module
from typing import Any

from reshift.cli.process import (
    escape_unprintable_output,
    importing_for_good,
    replace_closed_standard_error,
    unwinding_when_stopped,
    without_pandas,
)
from reshift.core.errors import ConvergenceError, InputError

# Each is a module of this folder with a function `register`.
COMMANDS = ("adjust", "apply", "assess", "count", "diagnose", "estimate", "export", "recalibrate", "track", "run")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> None:
        # Looked up only when asked for, since that is slow.
        print("reshift", import_module("importlib.metadata").version("reshift"))
        parser.exit()


def _parser(names: Sequence[str] = COMMANDS) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="reshift", description="Correct a classifier's probabilities after dataset shift."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in names:
        import_module(f"reshift.cli.{name}").register(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    is_own_process = arguments is None
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    replace_closed_standard_error()
    if is_own_process:
        escape_unprintable_output()
    try:
        if arguments[:1] == ["run"]:
            # Everything after it is Snakemake's, and must not meet this parser.
            return import_module("reshift.cli.run").start_pipeline(arguments[1:])
        # Only the command that is named is imported.
        with importing_for_good() if is_own_process else nullcontext():
            parser = _parser([name for name in arguments[:1] if name in COMMANDS] or COMMANDS)
        options = parser.parse_args(arguments)
        spare_pandas = is_own_process and getattr(options, "plot", None) is None
        with warnings.catch_warnings(), unwinding_when_stopped(), without_pandas() if spare_pandas else nullcontext():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = _warning_printer()
            options.action(options)
        if sys.stdout is not None:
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
