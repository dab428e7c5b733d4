"""Draw some of figures 15 to 22."""

from pathlib import Path

from reshift.figures.experiment import Violins, experiment_figure
from reshift.figures.saving import draw_files
from reshift.pipeline.scripting import run_script
from reshift.settings import Analysis, Style
from reshift.storage.results import read_results


def main(
    points: Path,
    losses: Path,
    figures: list[Path],
    style: Style,
    limits: dict[str, tuple[float, float]],
    analysis: Analysis,
    errors: list[float],
    shift_measure: str,
) -> None:
    violins, sets = Violins(read_results(points), analysis, errors, shift_measure), read_results(losses)
    draw_files(figures, style, lambda stem: experiment_figure(int(stem.removeprefix("figure_")), violins, sets, limits))


run_script(main, globals()["snakemake"])
