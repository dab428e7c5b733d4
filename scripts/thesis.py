"""The thesis's experiment, from folds to verdicts and the ranking of all entrants."""

import logging
from pathlib import Path

import pandas as pd

from reshift.pipeline.bootstrap import Bootstrap
from reshift.pipeline.folds.stored import read_dataset
from reshift.pipeline.methods.entries import Entry
from reshift.pipeline.report.findings import Results
from reshift.pipeline.scripting import run_script
from reshift.pipeline.stored.results import gather_results, read_results, stacked, write_results, write_tables
from reshift.pipeline.verdicts import VERDICT_COLUMNS, withheld
from reshift.storage.atomic import write_bytes
from reshift.studies.thesis import toy
from reshift.studies.thesis.breakdown import drivers, effects, harm_by_miss
from reshift.studies.thesis.choices import MAIN_READING, every_way, nearest_verdicts, with_readings
from reshift.studies.thesis.counts import count, filtered, shortfalls, unadjusted_losses
from reshift.studies.thesis.evidence import Judging
from reshift.studies.thesis.filter_sweep import score_unfiltered, sweep
from reshift.studies.thesis.leaderboard import Standings, times_for_a_set
from reshift.studies.thesis.readings import score_readings, under_measure
from reshift.studies.thesis.reductions import reductions
from reshift.studies.thesis.report.latex import typeset
from reshift.studies.thesis.scores import score_sets
from reshift.studies.thesis.sets import make_sets
from reshift.studies.thesis.settings import Experiment, Filters, Scoring, Shifting

Outputs = dict[str, Path]


def shift_dataset(folds: Path, sets: Path, settings: Shifting) -> None:
    write_results(sets, make_sets(read_dataset(folds), settings))


def score_dataset(folds: Path, sets: Path, outputs: Outputs, adjusters: list[str], settings: Scoring) -> None:
    write_tables(outputs, **score_sets(read_dataset(folds), read_results(sets), settings, adjusters)._asdict())


def score_own_adjuster(
    folds: list[Path], sets: list[Path], outputs: Outputs, entries: list[Entry], settings: Scoring
) -> None:
    scored = [
        score_sets(read_dataset(of_folds), read_results(of_sets), settings, entries)
        for of_folds, of_sets in zip(folds, sets, strict=True)
    ]
    write_tables(outputs, points=stacked([own.points for own in scored]), times=stacked([own.times for own in scored]))


def gather_points(
    sets: list[Path], scored: list[Path], own_scored: list[Path], discarded: list[Path], outputs: Outputs
) -> None:
    points, all_sets = gather_results(scored + own_scored), gather_results(sets, without=["labels"])
    counts, outcomes = count(all_sets, points, gather_results(discarded)), filtered(all_sets)
    losses = unadjusted_losses(all_sets)
    write_tables(outputs, points=points, counts=counts, counts_csv=counts, outcomes=outcomes, losses=losses)
    for line in shortfalls(outcomes, points):
        logging.getLogger("reshift").warning("%s", line)


def compute_tables(outputs: Outputs) -> None:
    write_tables(outputs, table_2=toy.table_3().drop(columns="BGA"), table_3=toy.table_3(), errata=toy.errata())


def score_each_reading(folds: Path, sets: Path, scored: Path, outputs: Outputs, settings: Experiment) -> None:
    dataset = read_dataset(folds)
    points = score_readings(dataset, read_results(sets), read_results(scored), settings)
    write_tables(outputs, points=points, unfiltered=score_unfiltered(dataset, settings))


def judge_thesis(
    readings: list[Path], outputs: Outputs, judging: Judging, chosen: dict[str, str], min_shift: float, verdicts: bool
) -> None:
    """Judge the thesis's claims under every combination of choices. The config has `chosen` one."""

    def points_under(reading: str) -> pd.DataFrame:
        return gather_results(readings, only=("reading", reading))

    judged, ratios = every_way(points_under, judging, min_shift)
    choices = with_readings(judged, chosen)
    claims = nearest_verdicts(choices)
    main = claims.loc[claims["reading"] == MAIN_READING, VERDICT_COLUMNS]
    write_tables(outputs, choices=choices, claims=claims, export=main if verdicts else withheld(main), ratios=ratios)

    summed = reductions(points_under(f"{chosen['correlation']} {chosen['covariate_end']}"))
    paired = under_measure(summed, chosen["shift_measure"], min_shift)
    bootstrap = Bootstrap(paired["dataset"].unique(), judging.resamples, judging.seed)
    write_tables(outputs, effects=effects(paired, bootstrap), drivers=drivers(paired, judging.analysis, bootstrap))


def explain_thesis(points: Path, unfiltered: list[Path], outputs: Outputs, judging: Judging, filters: Filters) -> None:
    of_bga = read_results(points, only=("adjuster", "bga-brier"))
    harm = harm_by_miss(of_bga, judging.corpora, judging.resamples, judging.seed)
    write_tables(outputs, harm=harm, swept=sweep(gather_results(unfiltered), filters, judging))


def rank_adjusters(
    points: Path, times: list[Path], own_times: list[Path], outputs: Outputs, resamples: int, seed: int
) -> None:
    standings = Standings(read_results(points), resamples, seed)
    made = {"leaderboard": standings.leaderboard(), "comparisons": standings.comparisons()}
    made["by_dataset"] = standings.by_dataset()
    timings = times_for_a_set(stacked([pd.read_csv(path) for path in times + own_times]))
    write_tables(outputs, timings=timings, **made)
    findings = Results({}, outputs["timings"].parent, outputs.values())
    for name, rows in made.items():
        write_results(outputs[f"{name}_csv"], rows)
        write_bytes(outputs[f"{name}_tex"], typeset(name, findings).encode())


run_script(globals())
