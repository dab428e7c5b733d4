"""Draw the thesis's figures, and those of its verdicts and its leaderboard."""

from pathlib import Path

from reshift.pipeline.report.saving import draw_files
from reshift.pipeline.report.settings import Style
from reshift.pipeline.scripting import run_script
from reshift.pipeline.stored.results import read_results
from reshift.pipeline.verdicts import withheld
from reshift.plots.theme import Drawing
from reshift.studies.thesis.comparisons import BY_FILE, Comparison
from reshift.studies.thesis.figures.choices import effects_by_choice
from reshift.studies.thesis.figures.filters import effects_by_filter
from reshift.studies.thesis.figures.harm import harm_against_ratio
from reshift.studies.thesis.figures.histograms import loss_histogram
from reshift.studies.thesis.figures.leaderboard import gain_by_error, ranking
from reshift.studies.thesis.figures.theory import theory_figures
from reshift.studies.thesis.figures.violins import violin_grid
from reshift.studies.thesis.reductions import reductions
from reshift.studies.thesis.settings import Analysis
from reshift.studies.thesis.sources import by_source


def draw_theory(figures: list[Path], style: Style, seed: int) -> None:
    draw_files(figures, style, lambda stem: theory_figures(seed)[stem]())


def draw_thesis(
    points: Path,
    losses: Path,
    figures: list[Path],
    style: Style,
    pairs: dict[str, Comparison],
    limits: dict[str, tuple[float, float]],
    violins: tuple[Analysis, list[float], str],
) -> None:
    paired = reductions(read_results(points))

    def draw(stem: str) -> Drawing:
        if loss := {"figure_15": "brier", "figure_16": "log_loss"}.get(stem):
            return loss_histogram(read_results(losses), loss, limits[loss])
        return violin_grid(paired, (BY_FILE | pairs)[stem], *violins)

    draw_files(figures, style, draw)


def draw_harm(
    harm: Path, authors_harm: list[Path], figures: list[Path], style: Style, phone: Style, narrow: tuple[Path, ...] = ()
) -> None:
    sources = by_source(read_results(harm), *map(read_results, authors_harm))
    for paths, look in ((figures, style), (narrow, phone)):
        draw_files(paths, look, lambda stem: harm_against_ratio(sources))


def draw_filters(swept: Path, figures: list[Path], style: Style, phone: Style, narrow: tuple[Path, ...] = ()) -> None:
    for paths, look in ((figures, style), (narrow, phone)):
        draw_files(paths, look, lambda stem: effects_by_filter(read_results(swept)))


def draw_choices(choices: Path, figures: list[Path], style: Style, verdicts: bool) -> None:
    judged = read_results(choices)
    draw_files(figures, style, lambda stem: effects_by_choice(judged if verdicts else withheld(judged)))


def draw_leaderboard(leaderboard: Path, figures: list[Path], style: Style) -> None:
    table, drawings = read_results(leaderboard), {"ranking": ranking, "gain_by_error": gain_by_error}
    draw_files(figures, style, lambda stem: drawings[stem](table))


run_script(globals())
