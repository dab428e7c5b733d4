"""Measure reshift beside its peers, and print the manual's tables."""

import argparse
import subprocess
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path

from benchmarks import baseline, commands, groups, many_classes, races, tracking
from benchmarks.growth import growth_rows
from benchmarks.timing import Options, Result
from reshift.figures.theme import BLUE, RED, WIDE, new_figure, plain_log_ticks, write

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
    "command": races.against_pandas,
    "apply": commands.against_polars,
    "start": commands.against_imports,
    "baseline": baseline.against_first_release,
}


def print_table(rows: Iterable[list[str]]) -> None:
    for place, row in enumerate(rows):
        print(f"| {' | '.join(row)} |" + (f"\n{'|---' * len(row)}|" if place == 0 else ""), flush=True)
    print()


def _times(ratio: float) -> str:
    size = max(ratio, 1 / ratio)
    return f"{size:,.0f}×" if size >= 100 else f"{size:.1f}×"


def _duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{1e6 * seconds:.3g} µs"
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def _row(result: Result) -> list[str]:
    measured = f"{_times(result.ratio)} {'faster' if result.ratio >= 1 else 'the time'}"
    target = verdict = ""
    if result.target is not None:
        target = f"within {1 / result.target:g}×" if result.target < 1 else f"{result.target:,}×"
        verdict = "met" if result.ratio >= result.target else "**missed**"
    return [result.work, result.against, _duration(result.ours), _duration(result.theirs), measured, target, verdict]


def plot(results: list[Result], path: Path) -> None:
    figure, axes = new_figure(WIDE, 0.9 + 0.36 * len(results))
    places = range(len(results))
    axes.hlines(places, 1, [each.ratio for each in results], color=BLUE, linewidth=1)
    axes.plot([each.ratio for each in results], places, "o", color=BLUE, label="measured")
    axes.plot(
        [each.target or float("nan") for each in results],
        places,
        "|",
        color=RED,
        markersize=12,
        markeredgewidth=1.8,
        label="target",
    )
    axes.axvline(1, color="black", linewidth=0.7)
    labels = [f"{each.work.replace('`', '')}\nagainst {each.against}" for each in results]
    axes.set(
        xscale="log",
        yticks=places,
        yticklabels=labels,
        ylim=(len(results) - 0.5, -0.5),
        xlabel="Their time over ours (further right is faster)",
    )
    plain_log_ticks(axes.xaxis)
    axes.legend(loc="lower right")
    write(figure, path)


def main() -> None:
    parts = [*RACES, "growth"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument(
        "--results", type=Path, help="a finished study to sample; by default `shifts` is brought up to date"
    )
    parser.add_argument("--baseline", type=Path, metavar="PYTHON", help="one that has reshift's first release")
    parser.add_argument("--plot", type=Path, metavar="FILE")
    options = parser.parse_args()
    if options.results is None and {"scores", "safe"} & set(options.only):
        subprocess.run([sys.executable, "-m", "reshift", "run", "shifts"], check=True)
    # Such as the note that some estimated share is 0.
    warnings.simplefilter("ignore", UserWarning)
    results = []
    for name in (name for name in RACES if name in options.only):
        print(f"measuring: {name}", file=sys.stderr)
        for result in RACES[name](Options(options.results or Path("results"), options.baseline)):
            print(f"  {result.work}: {_row(result)[4]}", file=sys.stderr)
            results.append(result)
    print_table([["work", "against", "ours", "theirs", "ratio", "target", ""], *map(_row, results)])
    if "growth" in options.only:
        print_table(growth_rows())
    if options.plot:
        plot(results, options.plot)


main()
