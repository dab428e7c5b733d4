"""Draw the report's first picture."""

from pathlib import Path

from reshift.figures.answer import answer
from reshift.figures.saving import draw_files
from reshift.pipeline.scripting import run_script
from reshift.settings import Analysis, Style
from reshift.storage.results import read_results
from reshift.studies.thesis.reductions import reductions


def main(points: Path, figures: list[Path], style: Style, analysis: Analysis) -> None:
    draw_files(figures, style, lambda stem: answer(reductions(read_results(points), "brier"), analysis))


run_script(main, globals()["snakemake"])
