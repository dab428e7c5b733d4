"""The process that the command runs in: its streams, its signals, and what it spares itself at the start."""

import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def prepare_streams(is_own_process: bool) -> None:
    # Without standard error, `print` would send the summary to standard output, into the table.
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
    # As on standard error, a name that the terminal's encoding lacks must not end the command.
    if is_own_process and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


@contextmanager
def unwinding_when_stopped() -> Iterator[None]:
    """A signal to stop raises SystemExit, so that drafts are removed. One that is ignored, as by nohup, stays so."""
    import pyarrow

    def stop(number: int, frame: object) -> NoReturn:
        raise SystemExit(128 + number)

    # While it parses, Arrow would take these signals for itself, and it can lose one.
    pyarrow.enable_signal_handlers(False)
    may_handle = threading.current_thread() is threading.main_thread()
    handled = [number for number in STOP_SIGNALS if may_handle and signal.getsignal(number) == signal.SIG_DFL]
    for number in handled:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)


class _NoPandas:
    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("No module named 'pandas'", name=name)


@contextmanager
def starting_quickly() -> Iterator[None]:
    """For the imports of a process that runs one command and ends."""
    # Arrow imports pandas if it can, only to ask whether a list is a Series. That takes longer than a small job.
    sys.meta_path.insert(0, _NoPandas())
    # What is imported stays to the end, so the garbage collector need never look through it.
    gc.disable()
    yield
    gc.freeze()
    gc.enable()
