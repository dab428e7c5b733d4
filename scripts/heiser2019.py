"""The thesis's claims on its author's own rows."""

from pathlib import Path

from reshift.pipeline.report.saving import draw_files
from reshift.pipeline.report.settings import Style
from reshift.pipeline.scripting import run_script
from reshift.pipeline.stored.results import read_results, write_csv, write_results
from reshift.pipeline.verdicts import VERDICT_COLUMNS
from reshift.studies.thesis.comparisons import COMPARISONS
from reshift.studies.thesis.figures.experiment import Violins
from reshift.studies.thesis.heiser2019.authors_code import count_signs
from reshift.studies.thesis.heiser2019.authors_rows import AUTHORS_PPA, ERRORS_2019, as_points, harm_in_rows, judge_rows
from reshift.studies.thesis.heiser2019.data import obtain_rows
from reshift.studies.thesis.heiser2019.settings import Heiser2019
from reshift.studies.thesis.settings import Analysis


def read_heiser2019(rows: Path, heiser2019: Heiser2019, downloads: Path) -> None:
    """Fetch or find the author's result rows, and read them."""
    write_results(rows, obtain_rows(heiser2019, downloads))


def judge_heiser2019(
    rows: Path, claims: Path, export: Path, signs: Path, harm: Path, analysis: Analysis, resamples: int, seed: int
) -> None:
    """Judge the thesis's claims on the author's rows, and count where BGA harms and the signs of how they were made."""
    table = read_results(rows)
    judged = judge_rows(table, analysis, resamples, seed)
    write_results(claims, judged)
    write_csv(export, judged[[*VERDICT_COLUMNS, "rows"]])
    write_csv(signs, count_signs(table))
    write_results(harm, harm_in_rows(table, resamples, seed))


def draw_heiser2019(rows: Path, figures: list[Path], subset: str, style: Style, analysis: Analysis) -> None:
    """Draw figures 17 to 22 from the author's rows."""
    violins = Violins(as_points(read_results(rows), subset), analysis, ERRORS_2019, "mean")
    comparisons = {f"figure_{number}": each.against(AUTHORS_PPA) for number, each in COMPARISONS.items()}
    draw_files(figures, style, lambda stem: violins.draw(comparisons[stem]))


run_script(globals())
