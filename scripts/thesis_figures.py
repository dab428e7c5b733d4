"""Draw the thesis's figures, and those of its verdicts."""

from pathlib import Path

from reshift.pipeline.report.saving import draw_files
from reshift.pipeline.report.settings import Style
from reshift.pipeline.scripting import run_script
from reshift.pipeline.stored.results import read_results
from reshift.studies.thesis.comparisons import COMPARISONS, Comparison
from reshift.studies.thesis.figures.choices import effects_by_choice
from reshift.studies.thesis.figures.experiment import Violins, experiment_figure
from reshift.studies.thesis.figures.filters import effects_by_filter
from reshift.studies.thesis.figures.harm import harm_against_ratio
from reshift.studies.thesis.figures.theory import theory_figure
from reshift.studies.thesis.settings import Analysis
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
    analysis: Analysis,
    errors: list[float],
    shift_measure: str,
) -> None:
    """Draw some of figures 15 to 22."""
    violins, sets = Violins(read_results(points), analysis, errors, shift_measure), read_results(losses)
    draw_files(figures, style, lambda stem: experiment_figure(int(stem.removeprefix("figure_")), violins, sets, limits))


def draw_pair(
    points: Path,
    figures: list[Path],
    comparison: Comparison,
    style: Style,
    analysis: Analysis,
    errors: list[float],
    shift_measure: str,
) -> None:
    """Draw split violins of two adjusters."""
    violins = Violins(read_results(points), analysis, errors, shift_measure)
    draw_files(figures, style, lambda stem: violins.draw(comparison))


def draw_for_phones(
    points: Path,
    figures: list[Path],
    pairs: dict[str, Comparison],
    style: Style,
    analysis: Analysis,
    errors: list[float],
    shift_measure: str,
) -> None:
    """Draw every grid of violins narrow."""
    violins = Violins(read_results(points), analysis, errors, shift_measure)
    comparisons = {f"figure_{number}": each for number, each in COMPARISONS.items()} | pairs
    draw_files(figures, style, lambda stem: violins.draw(comparisons[stem]))


def draw_harm(harm: Path, authors_harm: list[Path], figures: list[Path], style: Style) -> None:
    """Draw how often BGA harms, for each source."""
    sources = by_source(read_results(harm), *map(read_results, authors_harm))
    draw_files(figures, style, lambda stem: harm_against_ratio(sources))


def draw_filters(swept: Path, figures: list[Path], style: Style) -> None:
    """Draw the main effects against the filters."""
    draw_files(figures, style, lambda stem: effects_by_filter(read_results(swept)))


def draw_choices(choices: Path, figures: list[Path], style: Style) -> None:
    """Draw every claim's effect under every choice."""
    draw_files(figures, style, lambda stem: effects_by_choice(read_results(choices)))


run_script(globals())
