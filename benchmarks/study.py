"""Processor time of a whole study, beside that of another checkout. The two run at once, and so share any other load.

python -m benchmarks.study OTHER_CHECKOUT [--default]
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]


def _start(checkout: Path, folder: str, quick: bool) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "reshift", "run", "--cores", "1", *(["--quick"] if quick else [])]
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve() / "src")}
    return subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)


def _seconds(run: subprocess.Popen[bytes]) -> float:
    """With those of all its jobs."""
    _, status, usage = os.wait4(run.pid, 0)
    run.returncode = os.waitstatus_to_exitcode(status)
    if run.returncode:
        sys.exit("A study failed; its message is above.")
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout of another commit")
    parser.add_argument("--default", action="store_true", help="the default study, in place of the quick one")
    options = parser.parse_args()
    with TemporaryDirectory() as here, TemporaryDirectory() as there:
        runs = [_start(ROOT, here, not options.default), _start(options.other, there, not options.default)]
        ours, theirs = map(_seconds, runs)
    print(f"{ours:.0f} s here and {theirs:.0f} s there: {ours / theirs:.2f} of the time")


if __name__ == "__main__":
    main()
