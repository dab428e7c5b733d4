"""Gather all datasets' points, and count what was discarded."""

from pathlib import Path

from reshift.pipeline.scripting import run_script
from reshift.pipeline.terminal import tell
from reshift.storage.results import gather_results, write_csv, write_results
from reshift.studies.thesis.counts import count, filtered, shortfalls, unadjusted_losses


def main(
    sets: list[Path],
    scored: list[Path],
    own_scored: list[Path],
    discarded: list[Path],
    points: Path,
    counts: Path,
    counts_csv: Path,
    outcomes: Path,
    losses: Path,
) -> None:
    all_points, all_sets = gather_results(scored + own_scored), gather_results(sets, without=["labels"])
    counted, by_shift = count(all_sets, all_points, gather_results(discarded)), filtered(all_sets)
    write_results(points, all_points)
    write_results(counts, counted)
    write_csv(counts_csv, counted)
    write_results(outcomes, by_shift)
    write_results(losses, unadjusted_losses(all_sets))
    for line in shortfalls(by_shift, all_points):
        tell(line)


run_script(main, globals()["snakemake"])
