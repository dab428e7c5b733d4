"""Writing drawings to the files that a rule asks for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fontTools import subset
from matplotlib.figure import Figure

from reshift.pipeline.report.settings import Style
from reshift.pipeline.stored.results import write_results
from reshift.plots.theme import Drawing, Look, looking, write


def draw_files(paths: Sequence[Path], style: Style, draw: Callable[[str], Drawing]) -> None:
    """Each stem among the paths is drawn once. A .csv file gets its numbers, and any other its picture."""
    with looking(Look(**dict(style))), _plain_fonts():
        for stem in dict.fromkeys(path.stem for path in paths):
            drawing = draw(stem)
            _settle_layout(drawing.figure, style.dpi)
            for path in (path for path in paths if path.stem == stem):
                if path.suffix == ".csv":
                    write_results(path, drawing.numbers)
                else:
                    write(drawing.figure, path)


def _settle_layout(figure: Figure, dpi: int) -> None:
    """Once, for all formats. While a figure has a layout engine, even "none", each of its files is drawn twice."""
    if engine := figure.get_layout_engine():
        figure.set_dpi(dpi)
        engine.execute(figure)
        figure.set_layout_engine(None)


@contextmanager
def _plain_fonts() -> Iterator[None]:
    """Embed fonts without their rules for placing glyphs.

    A PDF places each glyph itself, and trimming those rules to its glyphs takes a quarter of a figure's time.
    Matplotlib has no setting for this, but starts from fontTools' defaults.
    """
    usual = subset.Options

    def options(**given: object) -> subset.Options:
        chosen = usual(**given)
        chosen.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH", "kern"]
        return chosen

    subset.Options = options
    try:
        yield
    finally:
        subset.Options = usual
