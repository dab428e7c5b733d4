"""Score users' own adjusters, and rank all entrants."""

from pathlib import Path

import pandas as pd

from reshift.pipeline.folds.stored import read_dataset
from reshift.pipeline.methods.entries import Entry
from reshift.pipeline.report.findings import Results
from reshift.pipeline.report.saving import draw_files
from reshift.pipeline.report.settings import Style
from reshift.pipeline.scripting import run_script
from reshift.pipeline.stored.results import read_results, stacked, write_csv, write_results
from reshift.storage.atomic import write_bytes
from reshift.studies.thesis.figures.leaderboard import gain_by_error, ranking
from reshift.studies.thesis.leaderboard import Standings, times_for_a_set
from reshift.studies.thesis.report.latex import typeset
from reshift.studies.thesis.scores import score_sets
from reshift.studies.thesis.settings import Scoring


def score_own_adjuster(
    folds: list[Path], sets: list[Path], points: Path, times: Path, entries: list[Entry], settings: Scoring
) -> None:
    """Score one adjuster of the user's own, at each of its settings, on the kept sets of some datasets."""
    scored = [
        score_sets(read_dataset(of_folds), read_results(of_sets), settings, entries)
        for of_folds, of_sets in zip(folds, sets, strict=True)
    ]
    write_results(points, stacked([each.points for each in scored]))
    write_csv(times, stacked([each.times for each in scored]))


def rank_adjusters(
    points: Path,
    times: list[Path],
    own_times: list[Path],
    tables: list[Path],
    exports: list[Path],
    timings: Path,
    latex: list[Path],
    resamples: int,
    seed: int,
) -> None:
    """Rank all entrants, compare every pair, and typeset the tables."""
    standings = Standings(read_results(points), resamples, seed)
    made = {
        "leaderboard": standings.leaderboard(),
        "comparisons": standings.comparisons(),
        "by_dataset": standings.by_dataset(),
    }
    for table, export in zip(tables, exports, strict=True):
        write_results(table, made[table.stem])
        write_csv(export, made[export.stem])
    write_csv(timings, times_for_a_set(stacked([pd.read_csv(path) for path in times + own_times])))
    findings = Results({}, timings.parent, [*tables, timings])
    for path in latex:
        write_bytes(path, typeset(path.stem, findings).encode())


def draw_leaderboard(leaderboard: Path, figures: list[Path], style: Style) -> None:
    """Draw the ranking, and gain against error."""
    table, drawings = read_results(leaderboard), {"ranking": ranking, "gain_by_error": gain_by_error}
    draw_files(figures, style, lambda stem: drawings[stem](table))


run_script(globals())
