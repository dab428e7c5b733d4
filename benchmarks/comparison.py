"""The processor time from editing a three-line adjuster to the full leaderboard, and that of a sweep of four values.

python -m benchmarks.comparison --release CHECKOUT

Each side starts from the folds, sets and scores of its own finished run, and makes those that are missing.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
from dataclasses import dataclass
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
REUSED = ("folds", "thesis/sets", "thesis/scores")
EDITS = count(1)


@dataclass(frozen=True)
class Side:
    checkout: Path
    folder: Path

    def prepare(self, results: Path) -> None:
        self.folder.mkdir()
        for name in REUSED:
            if (results / name).is_dir():
                shutil.copytree(results / name, self.folder / "results" / name)
        self._run("scores")

    def after_an_edit(self, entry: Any) -> float:
        defaults = yaml.safe_load((self.checkout / "config.yaml").read_text())["scores"]["adjusters"]
        (self.folder / "config.yaml").write_text(yaml.safe_dump({"scores": {"adjusters": [*defaults, entry]}}))
        (self.folder / "my.py").write_text(ADJUSTER.format(default=0.5 + next(EDITS) / 1000))
        seconds = self._run("leaderboard")
        assert "shrink" in (self.folder / "results/leaderboard.csv").read_text()
        return seconds

    def _run(self, target: str) -> float:
        """The processor time of the command and all that it starts."""
        environment = os.environ | {"PYTHONPATH": str(self.checkout / "src")}
        command = [sys.executable, "-m", "reshift", "run", target, "--cores", "1"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(command, cwd=self.folder, env=environment, check=True, stdout=sys.stderr)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    here = Path(__file__).parents[1]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=Path, default=here / "results", help="a finished run of this checkout")
    parser.add_argument("--release", type=Path, metavar="CHECKOUT", help="of release 0.2, with its results folder")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        ours = Side(here, Path(folder, "ours"))
        ours.prepare(options.results)
        works: dict[str, tuple[Side, Any]] = {"one value": (ours, ONE), "a sweep of four values": (ours, FOUR)}
        if options.release:
            release = Side(options.release.resolve(), Path(folder, "release"))
            release.prepare(options.release / "results")
            works["one value, release 0.2"] = release, ONE
        rounds = [[side.after_an_edit(entry) for side, entry in works.values()] for _ in range(options.rounds)]
    seconds = dict(zip(works, map(median, zip(*rounds, strict=True)), strict=True))
    print("| from an edit to the leaderboard | processor time | against one value |\n|---|---|---|")
    for work, taken in seconds.items():
        print(f"| {work} | {taken:.1f} s | {taken / seconds['one value']:.2f}× |")


if __name__ == "__main__":
    main()
