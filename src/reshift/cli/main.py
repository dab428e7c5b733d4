"""The reshift command."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cache, partial
from importlib import import_module

from reshift.cli.process import prepare_streams, starting_quickly, unwinding_when_stopped
from reshift.core.errors import ConvergenceError, InputError

# Each is a module of this folder, whose docstring is its help. It has an EXAMPLE, `add_options` and `run`.
COMMANDS = ("adjust", "apply", "assess", "count", "diagnose", "estimate", "export", "recalibrate", "track")


def main(arguments: Sequence[str] | None = None) -> int:
    is_own_process = arguments is None
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    prepare_streams(is_own_process)
    # Each warning is printed once, although a table is read in many pieces.
    print_once = cache(partial(print, file=sys.stderr))
    try:
        if arguments[:1] == ["run"]:
            # Everything after it is Snakemake's, and must not meet this parser.
            return import_module("reshift.cli.run").start_pipeline(arguments[1:])
        with starting_quickly() if is_own_process else nullcontext():
            parser = _parser([name for name in arguments[:1] if name in COMMANDS])
        options = parser.parse_args(arguments)
        with warnings.catch_warnings(), unwinding_when_stopped():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = lambda message, *_: print_once(f"reshift: warning: {message}")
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


def _parser(named: Sequence[str]) -> argparse.ArgumentParser:
    """If a command is named, nothing else is imported, since that is slow."""
    description = "Correct a classifier's probabilities after dataset shift."
    parser = argparse.ArgumentParser(prog="reshift", description=description)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in named or COMMANDS:
        module = import_module(f"reshift.cli.{name}")
        summary, example = module.__doc__, f"example: {module.EXAMPLE}"
        command = commands.add_parser(name, help=summary, description=summary, epilog=example, allow_abbrev=False)
        module.add_options(command)
        command.set_defaults(action=module.run)
        # Each command has options for only some of the outputs.
        command.set_defaults(output=None, save=None, plot=None, report=None, costs=None, decision=None)
    if not named:
        import_module("reshift.cli.run").register(commands)
        version = f"reshift {import_module('importlib.metadata').version('reshift')}"
        parser.add_argument("--version", action="version", version=version, help="show the version and exit")
    return parser


def _fail(message: str) -> int:
    print(f"reshift: {message}", file=sys.stderr)
    return 1
