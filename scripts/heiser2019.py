"""The thesis's claims on its author's own rows."""

from pathlib import Path

from reshift.pipeline.report.saving import draw_files
from reshift.pipeline.report.settings import Style
from reshift.pipeline.scripting import run_script
from reshift.pipeline.stored.results import read_results, write_results, write_tables
from reshift.pipeline.verdicts import VERDICT_COLUMNS, withheld
from reshift.studies.thesis.comparisons import BY_FILE
from reshift.studies.thesis.figures.violins import violin_grid
from reshift.studies.thesis.heiser2019.authors_code import count_signs
from reshift.studies.thesis.heiser2019.authors_rows import AUTHORS_PPA, ERRORS_2019, as_points, judge_rows
from reshift.studies.thesis.heiser2019.data import obtain_rows
from reshift.studies.thesis.heiser2019.settings import Heiser2019
from reshift.studies.thesis.reductions import reductions
from reshift.studies.thesis.settings import Analysis, Claims


def read_heiser2019(rows: Path, heiser2019: Heiser2019, downloads: Path) -> None:
    write_results(rows, obtain_rows(heiser2019, downloads))


def judge_heiser2019(rows: Path, outputs: dict[str, Path], analysis: Analysis, judging: Claims, seed: int) -> None:
    table = read_results(rows)
    claims, harm = judge_rows(table, analysis, judging.resamples, seed)
    export = (claims if judging.verdicts else withheld(claims))[[*VERDICT_COLUMNS, "rows"]]
    write_tables(outputs, claims=claims, export=export, signs=count_signs(table), harm=harm)


def draw_heiser2019(rows: Path, figures: list[Path], subset: str, style: Style, analysis: Analysis) -> None:
    paired = reductions(as_points(read_results(rows), subset))
    comparisons = {stem: each.against(AUTHORS_PPA) for stem, each in BY_FILE.items()}
    draw_files(figures, style, lambda stem: violin_grid(paired, comparisons[stem], analysis, ERRORS_2019, "mean"))


run_script(globals())
