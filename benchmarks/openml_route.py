"""The whole OpenML study against a stand-in on the loopback interface, with and without random faults.

    python -m benchmarks.openml_route FOLDER [--calm-target TARGET] [further config, such as studies=[thesis]]

It fails unless both runs finish, each in one invocation, and give the same tables.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pandas as pd

from tests.support.openml_server import Server, serving
from tests.support.openml_study import add_oddities

SOUND_DATASETS, FOLDS_PER_RUN = 200, 10
CROWDED_TASK_RUNS = 500_000
FAULT_RATE = 0.05
# Short, so that a stalled reply costs seconds.
TIMEOUT = 10


def fill(server: Server) -> None:
    for did in range(1, SOUND_DATASETS + 1):
        server.add_dataset(did, ("won", "lost", "drawn")[: 2 + did % 2], rows=3000 + did)
        layout = ("weka", "python", "r", "2013")[did % 4]
        server.add_run(100 * did, did, server.predictions(did, layout, folds=FOLDS_PER_RUN))
        if did % 5 == 0:
            server.add_run(100 * did + 1, did, server.predictions(did, defect="hard", folds=FOLDS_PER_RUN))
    crowd = range(1_000_000, 1_000_000 + CROWDED_TASK_RUNS)
    for run in crowd[: server.page_limit]:
        server.add_run(run, 1, server.pages["files/predictions-100"])
    server.runs_of[1] = crowd
    add_oddities(server, SOUND_DATASETS + 1, FOLDS_PER_RUN)
    server.stall, server.retry_after = TIMEOUT + 1, 2


def study(server: Server, folder: Path, fault_rate: float, targets: list[str], config: list[str]) -> None:
    server.fault_rate, server.bytes_sent = fault_rate, 0
    server.requests.clear()
    server.struck.clear()
    folder.mkdir(parents=True)
    openml = json.dumps({"server": server.address, "timeout": TIMEOUT})
    command = [sys.executable, "-m", "reshift", "run", *targets, "--config", "source=openml", f"openml={openml}"]
    start = time.monotonic()
    job = subprocess.Popen([*command, *config], cwd=folder, env=os.environ | {"NO_PROXY": "127.0.0.1"})
    _, status, usage = os.wait4(job.pid, 0)
    if status:
        sys.exit(f"the run in {folder} failed")
    lists = sum(path.startswith("evaluation") for path in server.requests)
    print(
        f"{folder.name}: {len(server.requests):,} requests ({lists:,} for run lists), "
        f"{server.bytes_sent / 1e6:.1f} MB, {time.monotonic() - start:.0f} s, "
        f"{usage.ru_utime + usage.ru_stime:.0f} s of processor time, largest process {usage.ru_maxrss / 1e3:.0f} MB; "
        f"faults: {dict(Counter(server.struck))}",
        flush=True,
    )


def compare(calm: Path, stormy: Path) -> None:
    """Every table that the fault-free run made, but those of times."""
    tables = [path.relative_to(calm) for suffix in ("csv", "parquet") for path in calm.rglob(f"*.{suffix}")]
    tables = [table for table in tables if not table.name.endswith("times.csv")]
    assert Path("thesis/points.parquet") in tables
    for table in tables:
        read = pd.read_csv if table.suffix == ".csv" else pd.read_parquet
        pd.testing.assert_frame_equal(read(calm / table), read(stormy / table), check_exact=True, obj=str(table))
    assert (calm / "manifest.json").read_bytes() == (stormy / "manifest.json").read_bytes()
    print(f"the manifests and all {len(tables):,} tables are equal")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="a new folder for both runs")
    parser.add_argument("--calm-target", action="append", default=[], help="where the fault-free run stops")
    parser.add_argument("config", nargs="*")
    arguments = parser.parse_intermixed_args()
    with serving() as server:
        fill(server)
        study(server, arguments.folder / "stormy", FAULT_RATE, [], arguments.config)
        assert (arguments.folder / "stormy/results/openml/report.html").exists()
        study(server, arguments.folder / "calm", 0, arguments.calm_target, arguments.config)
    compare(*(arguments.folder / name / "results/openml" for name in ("calm", "stormy")))


if __name__ == "__main__":
    main()
