"""Draw every claim's effect under every choice."""

from pathlib import Path

from reshift.figures.choices import effects_by_choice
from reshift.figures.saving import draw_files
from reshift.pipeline.scripting import run_script
from reshift.settings import Style
from reshift.storage.results import read_results


def main(choices: Path, figures: list[Path], style: Style) -> None:
    draw_files(figures, style, lambda stem: effects_by_choice(read_results(choices)))


run_script(main, globals()["snakemake"])
