"""Draw some of the robustness study's figures."""

from pathlib import Path

from reshift.figures.robustness import robustness_figure
from reshift.figures.saving import draw_files
from reshift.pipeline.scripting import run_script
from reshift.settings import Style
from reshift.storage.results import read_results


def main(summaries: list[Path], figures: list[Path], style: Style) -> None:
    tables = {path.stem.removesuffix("_summary"): read_results(path) for path in summaries}
    draw_files(figures, style, lambda stem: robustness_figure(stem, tables))


run_script(main, globals()["snakemake"])
