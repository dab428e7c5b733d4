"""One look for all figures. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from reshift.core.errors import InputError
from reshift.core.names import NameIndex
from reshift.storage.atomic import replacing

if TYPE_CHECKING:
    import pandas as pd

BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, GREY = "#CC79A7", "#56B4E9", "#666666"
# A journal's two column widths, in inches.
NARROW, WIDE = 3.6, 7.4
# Below this many inches, at the usual size of text, a wide figure needs another layout.
CRAMPED = 5.5


class Look(NamedTuple):
    # In inches. None leaves each figure its own.
    width: float | None = None
    font: str = "DejaVu Sans"
    font_size: float = 9
    dpi: int = 200


class Drawing(NamedTuple):
    """A figure, and the numbers that it shows."""

    figure: Figure
    numbers: "pd.DataFrame"


USUAL = Look()
_look = ContextVar("look", default=USUAL)


@contextmanager
def looking(look: Look) -> Iterator[None]:
    """Figures that are drawn and written inside have this look."""
    fonts = NameIndex(sorted({font.name for font in fontManager.ttflist}))
    if not fonts.matches(look.font) and look.font not in ("serif", "sans-serif", "monospace"):
        raise InputError(f"config key figures.font: {look.font!r} is not installed; {fonts.advice(look.font)}")
    token = _look.set(look)
    try:
        yield
    finally:
        _look.reset(token)


def is_cramped() -> bool:
    look = _look.get()
    return (look.width or WIDE) / look.font_size < CRAMPED / USUAL.font_size


def new_figure(width: float, height: float, rows: int = 1, columns: int = 1, **options: Any) -> tuple[Figure, Any]:
    """The size is that at the usual look."""
    look = _look.get()
    mpl.rcParams.update(
        {
            # The second font supplies the symbols that the first lacks.
            "font.family": [look.font, USUAL.font],
            "font.size": look.font_size,
            "axes.titlesize": "medium",
            **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], "small"),
            "legend.title_fontsize": "small",
            "axes.spines.top": False,
            "axes.spines.right": False,
            "lines.linewidth": 1.2,
            "legend.frameon": False,
            # Text is never parsed as mathematics, so a $ in a user's name stays a $.
            "text.parse_math": False,
        }
    )
    # Text does not shrink with the figure, so a narrower one keeps its height.
    scale = (look.width or width) / width
    size = look.width or width, height * max(scale, min(look.font_size / USUAL.font_size, 1.5))
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def legend_above(figure: Figure, handles: list[Any], most: int = 5, **options: Any) -> None:
    """Long names get fewer columns, and the figure grows by the rows that this adds."""
    heights = []
    for columns in range(min(len(handles), 2 if is_cramped() else most), 0, -1):
        legend = figure.legend(handles=handles, loc="outside upper center", ncols=columns, columnspacing=1.2, **options)
        extent = legend.get_window_extent()
        heights.append(extent.height / figure.dpi)
        # With room to spare, since text is a little wider at some resolutions.
        if extent.width <= 0.94 * figure.bbox.width or columns == 1:
            figure.set_figheight(figure.get_figheight() + heights[-1] - heights[0])
            return
        legend.remove()


def say_empty(axes: Any, message: str = "no sets") -> None:
    axes.text(0.5, 0.5, message, transform=axes.transAxes, ha="center", va="center", color=GREY, style="italic")


def percent_label(share: float, digits: int = 0) -> str:
    """With a true minus sign, and none before a zero."""
    return f"{share:z.{digits}%}".replace("-", "−")


def percent_ticks(axis: Any, most: int | Literal["auto"] = "auto") -> None:
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda value, _: f"{round(100 * value, 6):zg}%".replace("-", "−"))


def plain_log_ticks(axis: Any) -> None:
    """Call it after drawing: a short axis needs more ticks than its powers of ten."""
    low, high = axis.get_view_interval()
    if high < 10 * low:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], min_n_ticks=3))
        axis.set_minor_locator(NullLocator())
    elif high < 1000 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def write(figure: Figure, path: Path) -> None:
    kind = path.suffix.lower().removeprefix(".")
    # With no date in it, the same data give the same file.
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    # Text stays text, and an SVG's ids do not vary.
    settings: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "reshift"}
    with mpl.rc_context(settings), replacing(path) as stream:
        figure.savefig(stream, format=kind, dpi=_look.get().dpi, metadata=undated)
