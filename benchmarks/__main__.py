"""Measure reshift beside its peers, and print the manual's tables."""

import argparse
import subprocess
import sys
import warnings
from pathlib import Path

from benchmarks import baseline, commands, groups, many_classes, races, tracking
from benchmarks.growth import growth_rows
from benchmarks.timing import Options, Result, print_table

RACES = {
    "scores": races.scores_stage,
    "cvxpy": races.against_cvxpy,
    "sinkhorn": races.against_sinkhorn,
    "floor": races.against_one_pass,
    "safe": races.safe_adjustment,
    "classes": many_classes.adjusting,
    "groups": groups.disjoint_groups,
    "overlap": groups.overlapping_groups,
    "estimate": races.against_quantifiers,
    "estimate-classes": many_classes.estimating,
    "track": tracking.against_one_recalibration,
    "assess": tracking.assess_against_count,
    "command": races.against_pandas,
    "apply": commands.against_polars,
    "start": commands.against_imports,
    "baseline": baseline.against_first_release,
}


def _times(ratio: float) -> str:
    size = max(ratio, 1 / ratio)
    return f"{size:,.0f}×" if size >= 100 else f"{size:.1f}×"


def _duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{1e6 * seconds:.3g} µs"
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def _ratio(ratio: float) -> str:
    return f"{_times(ratio)} {'faster' if ratio >= 1 else 'the time'}"


def _row(result: Result) -> list[str]:
    return [result.work, result.against, _duration(result.ours), _duration(result.theirs), _ratio(result.ratio)]


def _progress(result: Result) -> str:
    is_missed = result.target is not None and result.ratio < result.target
    miss = f" (misses its target, {_ratio(result.target)})" if is_missed else ""
    return f"  {result.work}: {_ratio(result.ratio)}{miss}"


def main() -> None:
    parts = [*RACES, "growth"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument(
        "--results", type=Path, help="a finished study to sample; by default `shifts` is brought up to date"
    )
    parser.add_argument("--baseline", type=Path, metavar="PYTHON", help="one that has reshift's first release")
    options = parser.parse_args()
    if options.results is None and {"scores", "safe"} & set(options.only):
        subprocess.run([sys.executable, "-m", "reshift", "run", "shifts"], check=True)
    # Such as the note that some estimated share is 0.
    warnings.simplefilter("ignore", UserWarning)
    results = []
    for name in (name for name in RACES if name in options.only):
        print(f"measuring: {name}", file=sys.stderr)
        for result in RACES[name](Options(options.results or Path("results"), options.baseline)):
            print(_progress(result), file=sys.stderr)
            results.append(result)
    print_table([["work", "against", "ours", "theirs", "ratio"], *map(_row, results)])
    if "growth" in options.only:
        print_table(growth_rows())


main()
