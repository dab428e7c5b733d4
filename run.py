"""Set up a virtual environment beside this file, then do one job in it.

python3 run.py study [--quick] [--help]    run the studies
python3 run.py tests [pytest's arguments]  run the tests
python3 run.py benchmark [--help]          measure the speed beside other packages
python3 run.py manual                      refresh the manual from the code and from results/
"""

import compileall
import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / "bin" / "python"
# The extra to install, and the module to run.
JOBS = {
    "study": ("pipeline", ["reshift", "run"]),
    "tests": ("dev", ["pytest", "-n", "auto"]),
    "manual": ("pipeline", ["docs.refresh"]),
    "benchmark": ("peers", ["benchmarks"]),
}


def install(extra: str) -> None:
    constraints = ROOT / "constraints.txt"
    wanted = hashlib.sha256(bytes(ROOT) + (ROOT / "pyproject.toml").read_bytes() + constraints.read_bytes()).hexdigest()
    record = ENVIRONMENT / f"installed-{extra}"
    if record.exists() and record.read_text() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}; this takes a minute or two, once.", flush=True)
    if not (ENVIRONMENT / "bin" / "pip").exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=True)
    # The pinned versions were chosen for Python 3.11.
    pins = ["--constraint", str(constraints)] if sys.version_info[:2] == (3, 11) else []
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", *pins, "--editable", f".[{extra}]"], cwd=ROOT):
        sys.exit("The installation failed; pip's message is above. Run the same command to try again.")
    record.write_text(wanted)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before anything is installed)
        sys.exit("reshift needs Python 3.11 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in JOBS:
        sys.exit(__doc__)
    extra, module = JOBS[sys.argv[1]]
    install(extra)
    # Hundreds of short jobs import this code, and some environments forbid them to keep its bytecode.
    compileall.compile_dir(ROOT / "src", quiet=1)
    os.chdir(ROOT)
    os.execv(PYTHON, [str(PYTHON), "-m", *module, *sys.argv[2:]])


if __name__ == "__main__":
    main()
