"""Each argument of a job is the input, output or parameter of that name in its rule."""

from pathlib import Path

import numpy as np
import pandas as pd
from reshift.studies.dice.study import Dice

from reshift.pipeline.report.saving import draw_files
from reshift.pipeline.report.settings import Style
from reshift.pipeline.scripting import run_script
from reshift.pipeline.stored.results import read_results, write_results
from reshift.plots.theme import NARROW, Drawing, new_figure


def count_totals(table: Path, dice: Dice) -> None:
    ways = np.polynomial.polynomial.polypow(np.ones(dice.sides), dice.throws).astype(int)
    write_results(table, pd.DataFrame({"total": dice.throws + np.arange(len(ways)), "ways": ways}))


def draw_totals(table: Path, figures: list[Path], style: Style) -> None:
    def draw(stem: str) -> Drawing:
        totals = read_results(table)
        figure, axes = new_figure(NARROW, 2.4)
        axes.bar(totals["total"], totals["ways"])
        axes.set(xlabel="Total", ylabel="Ways to throw it")
        return Drawing(figure, totals)

    draw_files(figures, style, draw)


run_script(globals())
