"""The robustness experiments. Slow imports stand in the jobs that need them."""

from pathlib import Path

from reshift.pipeline.folds.stored import read_dataset
from reshift.pipeline.methods.entries import Entry
from reshift.pipeline.report.settings import Style
from reshift.pipeline.scripting import run_script
from reshift.pipeline.stored.results import gather_results, read_results, write_results
from reshift.studies.thesis.robustness.experiments import estimated_shares, labelled_rows, ranking, wrong_estimates
from reshift.studies.thesis.robustness.settings import Stressing
from reshift.studies.thesis.robustness.summary import summary_of


def score_robustness(folds: Path, sets: Path, tables: list[Path], settings: Stressing) -> None:
    dataset, its_sets = read_dataset(folds), read_results(sets)
    for experiment, table in zip((wrong_estimates, estimated_shares, labelled_rows, ranking), tables, strict=True):
        write_results(table, experiment(dataset, its_sets, settings))


def score_own_robustness(folds: Path, sets: Path, table: Path, entries: list[Entry], settings: Stressing) -> None:
    write_results(table, estimated_shares(read_dataset(folds), read_results(sets), settings, entries))


def summarise_robustness(
    parts: list[Path], own_parts: list[Path], tables: list[Path], summaries: list[Path], resamples: int, seed: int
) -> None:
    for table, summary in zip(tables, summaries, strict=True):
        rows = gather_results(path for path in parts + own_parts if path.name.endswith(f".{table.name}"))
        write_results(table, rows)
        write_results(summary, summary_of(table.stem, rows, resamples, seed))


def draw_robustness(summaries: list[Path], figures: list[Path], style: Style) -> None:
    from reshift.pipeline.report.saving import draw_files
    from reshift.studies.thesis.robustness.figures import robustness_figure

    tables = {path.stem.removesuffix("_summary"): read_results(path) for path in summaries}
    draw_files(figures, style, lambda stem: robustness_figure(stem, tables))


run_script(globals())
