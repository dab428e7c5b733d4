"""Peak memory of `reshift adjust` and `reshift apply` on one large CSV file.

    python -m benchmarks.large_file [GIGABYTES]

The file repeats one block of rows. It and one output of the same size stand in a temporary folder meanwhile.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

BLOCK_ROWS = 10_000
FEATURES = 20
PRIOR = "cat=0.2,dog=0.3,eel=0.5"


def write_file(path: Path, size: float) -> int:
    """An id, a quoted note, twenty features and three probabilities. Returns the number of rows."""
    rng = np.random.default_rng(0)
    header = ",".join(["id", "note", *(f"x{place}" for place in range(FEATURES)), "cat", "dog", "eel"])
    numbers = np.column_stack([rng.normal(size=(BLOCK_ROWS, FEATURES)), rng.dirichlet(np.ones(3), BLOCK_ROWS)])
    block = "".join(
        f'{row},"seen, not weighed",{",".join(f"{each:.8f}" for each in values)}\n'
        for row, values in enumerate(numbers)
    ).encode()
    repeats = int(np.ceil(size / len(block)))
    with path.open("wb") as stream:
        stream.write(f"{header}\n".encode())
        for _ in range(repeats):
            stream.write(block)
    return repeats * BLOCK_ROWS


def measure(*arguments: object) -> str:
    process = subprocess.Popen([sys.executable, "-m", "reshift", *map(str, arguments)], stderr=subprocess.PIPE)
    said = process.stderr.read().decode() if process.stderr else ""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(said)
    return (
        f"{usage.ru_maxrss * 1024 / 1e6:,.0f} MB at the peak, {usage.ru_utime + usage.ru_stime:.0f} s of processor time"
    )


def main(gigabytes: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        table, output, model = (Path(folder, name) for name in ("in.csv", "out.csv", "model.json"))
        rows = write_file(table, gigabytes * 1e9)
        print(f"{table.stat().st_size / 1e9:.2f} GB, {rows:,} rows")
        print("adjust:", measure("adjust", table, "--prior", PRIOR, "--loss", "log", "--save", model, "-o", output))
        output.unlink()
        print("apply: ", measure("apply", model, table, "-o", output))


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 5.0)
