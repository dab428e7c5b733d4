"""Writing drawings to the files that a rule asks for."""

from collections.abc import Callable, Sequence
from pathlib import Path

from reshift.figures.theme import Drawing, Look, looking, write
from reshift.settings import Style
from reshift.storage.results import write_csv


def draw_files(paths: Sequence[Path], style: Style, draw: Callable[[str], Drawing]) -> None:
    """Each stem among the paths is drawn once. A .csv file gets its numbers, and any other its picture."""
    with looking(Look(**dict(style))):
        for stem in dict.fromkeys(path.stem for path in paths):
            drawing = draw(stem)
            for path in (path for path in paths if path.stem == stem):
                if path.suffix == ".csv":
                    write_csv(path, drawing.numbers)
                    continue
                write(drawing.figure, path)
                # The first drawing settled the layout, which takes half of the time.
                drawing.figure.set_layout_engine("none")
