"""Draw every grid of violins narrow."""

from pathlib import Path

from reshift.figures.experiment import Violins
from reshift.figures.saving import draw_files
from reshift.pipeline.scripting import run_script
from reshift.settings import Analysis, Style
from reshift.storage.results import read_results
from reshift.studies.thesis.comparisons import COMPARISONS, Comparison


def main(
    points: Path,
    figures: list[Path],
    pairs: dict[str, Comparison],
    style: Style,
    analysis: Analysis,
    errors: list[float],
    shift_measure: str,
) -> None:
    violins = Violins(read_results(points), analysis, errors, shift_measure)
    comparisons = {f"figure_{number}": each for number, each in COMPARISONS.items()} | pairs
    draw_files(figures, style, lambda stem: violins.draw(comparisons[stem]))


run_script(main, globals()["snakemake"])
