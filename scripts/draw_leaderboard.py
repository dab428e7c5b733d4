"""Draw the ranking, and gain against error."""

from pathlib import Path

from reshift.figures.leaderboard import gain_by_error, ranking
from reshift.figures.saving import draw_files
from reshift.pipeline.scripting import run_script
from reshift.settings import Style
from reshift.storage.results import read_results


def main(leaderboard: Path, figures: list[Path], style: Style) -> None:
    table, drawings = read_results(leaderboard), {"ranking": ranking, "gain_by_error": gain_by_error}
    draw_files(figures, style, lambda stem: drawings[stem](table))


run_script(main, globals()["snakemake"])
