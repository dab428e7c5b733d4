"""Draw the thesis's figures, and those of its verdicts."""

from pathlib import Path

from reshift.pipeline.report.saving import draw_files
from reshift.pipeline.report.settings import Style
from reshift.pipeline.scripting import run_script
from reshift.pipeline.stored.results import read_results
from reshift.pipeline.verdicts import withheld
from reshift.studies.thesis.comparisons import BY_FILE, Comparison
from reshift.studies.thesis.figures.choices import effects_by_choice
from reshift.studies.thesis.figures.filters import effects_by_filter
from reshift.studies.thesis.figures.harm import harm_against_ratio
from reshift.studies.thesis.figures.histograms import loss_histogram
from reshift.studies.thesis.figures.theory import theory_figure
from reshift.studies.thesis.figures.violins import Violins
from reshift.studies.thesis.sources import by_source


def draw_theory(figures: list[Path], style: Style, seed: int) -> None:
    """Draw some of figures 1 to 14."""
    draw_files(figures, style, lambda stem: theory_figure(int(stem.removeprefix("figure_")), seed))


def draw_thesis(
    points: Path,
    losses: Path,
    figures: list[Path],
    style: Style,
    limits: dict[str, tuple[float, float]],
    violins: Violins,
) -> None:
    """Draw some of figures 15 to 22."""
    sets, of_loss = read_results(losses), {"figure_15": "brier", "figure_16": "log_loss"}
    histograms = [path for path in figures if path.stem in of_loss]
    draw_files(histograms, style, lambda stem: loss_histogram(sets, of_loss[stem], limits[of_loss[stem]]))
    draw_violins(points, [path for path in figures if path not in histograms], style, {}, violins)


def draw_violins(
    points: Path, figures: list[Path], style: Style, pairs: dict[str, Comparison], violins: Violins
) -> None:
    """Draw some of figures 17 to 22, or the violins of further pairs."""
    draw = violins.drawing(read_results(points))
    draw_files(figures, style, lambda stem: draw((BY_FILE | pairs)[stem]))


def draw_harm(
    harm: Path, authors_harm: list[Path], figures: list[Path], style: Style, phone: Style, narrow: tuple[Path, ...] = ()
) -> None:
    """Draw how often BGA harms, for each source."""
    sources = by_source(read_results(harm), *map(read_results, authors_harm))
    for paths, look in ((figures, style), (narrow, phone)):
        draw_files(paths, look, lambda stem: harm_against_ratio(sources))


def draw_filters(swept: Path, figures: list[Path], style: Style, phone: Style, narrow: tuple[Path, ...] = ()) -> None:
    """Draw the main effects against the filters."""
    for paths, look in ((figures, style), (narrow, phone)):
        draw_files(paths, look, lambda stem: effects_by_filter(read_results(swept)))


def draw_choices(choices: Path, figures: list[Path], style: Style, verdicts: bool) -> None:
    """Draw every claim's effect under every choice."""
    judged = read_results(choices)
    draw_files(figures, style, lambda stem: effects_by_choice(judged if verdicts else withheld(judged)))


run_script(globals())
