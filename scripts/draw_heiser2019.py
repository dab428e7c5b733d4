"""Draw figures 17 to 22 from the author's rows."""

from pathlib import Path

from reshift.figures.experiment import Violins
from reshift.figures.saving import draw_files
from reshift.pipeline.scripting import run_script
from reshift.settings import Analysis, Style
from reshift.storage.results import read_results
from reshift.studies.thesis.authors_rows import AUTHORS_PPA, ERRORS_2019, as_points
from reshift.studies.thesis.comparisons import COMPARISONS


def main(rows: Path, figures: list[Path], subset: str, style: Style, analysis: Analysis) -> None:
    violins = Violins(as_points(read_results(rows), subset), analysis, ERRORS_2019, "mean")
    comparisons = {f"figure_{number}": each.against(AUTHORS_PPA) for number, each in COMPARISONS.items()}
    draw_files(figures, style, lambda stem: violins.draw(comparisons[stem]))


run_script(main, globals()["snakemake"])
