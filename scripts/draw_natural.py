"""Draw some of the natural study's figures."""

from pathlib import Path

from reshift.figures.natural import natural_figure
from reshift.figures.saving import draw_files
from reshift.pipeline.scripting import run_script
from reshift.settings import Style
from reshift.storage.results import read_results
from reshift.studies.natural.summary import Summaries


def main(summaries: list[Path], figures: list[Path], style: Style) -> None:
    tables = Summaries(**{path.stem: read_results(path) for path in summaries})
    draw_files(figures, style, lambda stem: natural_figure(stem, tables))


run_script(main, globals()["snakemake"])
