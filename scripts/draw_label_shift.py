"""Draw one of the label-shift comparisons for one dataset."""

from pathlib import Path

from reshift.figures.label_shift import label_shift_figure
from reshift.figures.saving import draw_files
from reshift.pipeline.scripting import run_script
from reshift.settings import Style
from reshift.storage.results import read_results


def main(item: str, kind: str, trials: Path, summary: Path, figures: list[Path], style: Style) -> None:
    own_trials, own_summary = (read_results(path, only=("dataset", item)) for path in (trials, summary))
    draw_files(figures, style, lambda stem: label_shift_figure(kind, own_trials, own_summary))


run_script(main, globals()["snakemake"])
