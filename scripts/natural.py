"""The study of natural shifts."""

from pathlib import Path

import pandas as pd

from reshift.pipeline.methods.entrants import entrant
from reshift.pipeline.methods.entries import Entry
from reshift.pipeline.report.saving import draw_files
from reshift.pipeline.report.settings import Style
from reshift.pipeline.scripting import run_script
from reshift.pipeline.stored.results import gather_results, read_results, write_results, write_tables
from reshift.studies.natural.data.stored import read_natural, write_natural
from reshift.studies.natural.data.tasks import Task
from reshift.studies.natural.data.training import fit_task
from reshift.studies.natural.figures import natural_figure
from reshift.studies.natural.measuring import measure
from reshift.studies.natural.scores import score_built_in, score_entrants
from reshift.studies.natural.settings import Natural
from reshift.studies.natural.summary import Summaries, summarise


def score_natural_task(predictions: Path, scores: Path, task: Task, natural: Natural, seed: int) -> None:
    dataset = fit_task(task, natural, seed)
    write_natural(predictions, dataset)
    write_results(scores, score_built_in(dataset, natural, seed))


def measure_natural_task(predictions: Path, measured: Path, natural: Natural, seed: int) -> None:
    write_results(measured, measure(read_natural(predictions), natural, seed))


def score_own_natural(predictions: list[Path], scores: Path, entries: list[Entry], natural: Natural, seed: int) -> None:
    own = [entrant(entry) for entry in entries]
    tables = [score_entrants(read_natural(path), own, natural, seed) for path in predictions]
    write_results(scores, pd.concat(tables, ignore_index=True))


def summarise_natural(
    parts: list[Path], measured: list[Path], outputs: dict[str, Path], resamples: int, seed: int
) -> None:
    rows = gather_results(parts)
    write_tables(outputs, scores=rows, **summarise(rows, gather_results(measured), resamples, seed)._asdict())


def draw_natural(summaries: list[Path], figures: list[Path], style: Style) -> None:
    tables = Summaries(**{path.stem: read_results(path) for path in summaries})
    draw_files(figures, style, lambda stem: natural_figure(stem, tables))


run_script(globals())
