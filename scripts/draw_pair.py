"""Draw split violins of two adjusters."""

from pathlib import Path

from reshift.figures.experiment import Violins
from reshift.figures.saving import draw_files
from reshift.pipeline.scripting import run_script
from reshift.settings import Analysis, Style
from reshift.storage.results import read_results
from reshift.studies.thesis.comparisons import Comparison


def main(
    points: Path,
    figures: list[Path],
    comparison: Comparison,
    style: Style,
    analysis: Analysis,
    errors: list[float],
    shift_measure: str,
) -> None:
    violins = Violins(read_results(points), analysis, errors, shift_measure)
    draw_files(figures, style, lambda stem: violins.draw(comparison))


run_script(main, globals()["snakemake"])
