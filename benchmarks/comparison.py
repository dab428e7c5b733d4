"""The processor time from editing a three-line adjuster to the full leaderboard, and that of a sweep of four values.

It starts from the folds, sets and scores of a finished default run.
"""

import argparse
import resource
import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import yaml

ADJUSTER = """def shrink(probs, prior, source_prior, strength={default}):
    adjusted = probs * (strength * prior + (1 - strength) * source_prior) / source_prior
    return adjusted / adjusted.sum(axis=1, keepdims=True)
"""
ONE = "my.py:shrink"
FOUR = {"use": ONE, "with": {"strength": [0.2, 0.4, 0.6, 0.8]}}
ROOT = Path(__file__).parents[1]
EDITS = count(1)


def run(folder: Path, *arguments: str) -> float:
    """The processor time of the command and all that it starts."""
    command = [sys.executable, "-m", "reshift", "run", *arguments, "--cores", "1"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def after_an_edit(folder: Path, entry: Any) -> float:
    defaults = yaml.safe_load((ROOT / "config.yaml").read_text())["scores"]["adjusters"]
    (folder / "config.yaml").write_text(yaml.safe_dump({"scores": {"adjusters": [*defaults, entry]}}))
    (folder / "my.py").write_text(ADJUSTER.format(default=0.5 + next(EDITS) / 1000))
    seconds = run(folder, "leaderboard")
    assert "shrink" in (folder / "results/leaderboard.csv").read_text()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=ROOT / "results", help="a finished run of this checkout")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    works = {"one value": ONE, "a sweep of four values": FOUR}
    with TemporaryDirectory() as place:
        folder = Path(place)
        for name in ("folds", "thesis"):
            shutil.copytree(options.results / name, folder / "results" / name)
        # The copies need a record.
        run(folder, "scores", "--touch", "--forceall")
        rounds = [[after_an_edit(folder, entry) for entry in works.values()] for _ in range(options.rounds)]
    seconds = dict(zip(works, map(median, zip(*rounds, strict=True)), strict=True))
    print("| from an edit to the leaderboard | processor time | against one value |\n|---|---|---|")
    for work, taken in seconds.items():
        print(f"| {work} | {taken:.1f} s | {taken / seconds['one value']:.2f}× |")


if __name__ == "__main__":
    main()
