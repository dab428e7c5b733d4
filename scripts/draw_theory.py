"""Draw some of figures 1 to 14."""

from pathlib import Path

from reshift.figures.saving import draw_files
from reshift.figures.theory import theory_figure
from reshift.pipeline.scripting import run_script
from reshift.settings import Style


def main(figures: list[Path], style: Style, seed: int) -> None:
    draw_files(figures, style, lambda stem: theory_figure(int(stem.removeprefix("figure_")), seed))


run_script(main, globals()["snakemake"])
