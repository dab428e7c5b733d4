"""One look for all figures. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from reshift.storage.atomic import replacing

BLUE, ORANGE, GREEN, RED, PURPLE, SKY, GREY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#666666",
)
# A journal's two column widths, in inches.
NARROW, WIDE = 3.6, 7.4


class Drawing(NamedTuple):
    """A figure, and the numbers that it shows."""

    figure: Figure
    numbers: pd.DataFrame


def new_figure(width: float, height: float, rows: int = 1, columns: int = 1, **options: Any) -> tuple[Figure, Any]:
    sns.set_theme(context="paper", style="ticks", font="DejaVu Sans", font_scale=0.92)
    # Text is never parsed as mathematics, so a $ in a user's name stays a $.
    mpl.rcParams.update(
        {
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "pdf.fonttype": 42,
            "text.parse_math": False,
        }
    )
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def say_empty(axes: Any, message: str = "no sets") -> None:
    axes.text(0.5, 0.5, message, transform=axes.transAxes, ha="center", va="center", color=GREY, style="italic")


def plain_log_ticks(axis: Any) -> None:
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def write(figure: Figure, path: Path) -> None:
    kind = path.suffix.lower().removeprefix(".")
    with replacing(path) as stream:
        # With no date in it, the same data give the same file.
        figure.savefig(stream, format=kind, dpi=200, metadata={"CreationDate": None} if kind == "pdf" else None)


def save(figure: Figure, paths: Iterable[Path], name: str) -> None:
    """Write the figure to each of the paths that has this name."""
    for path in paths:
        if path.stem == name:
            write(figure, path)
            # The first drawing settled the layout, which takes half of the time.
            figure.set_layout_engine("none")
