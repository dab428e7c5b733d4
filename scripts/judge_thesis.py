"""Judge the thesis's claims under every combination of choices."""

from pathlib import Path

import pandas as pd

from reshift.pipeline.scripting import run_script
from reshift.settings import Analysis
from reshift.storage.results import gather_results, write_results
from reshift.studies.thesis import breakdown
from reshift.studies.thesis.choices import ChoiceGrid, nearest_verdicts, with_readings
from reshift.studies.thesis.readings import under_measure


def main(
    readings: list[Path],
    claims: Path,
    choices: Path,
    ratios: Path,
    effects: Path,
    drivers: Path,
    configured: dict[str, str],
    analysis: Analysis,
    errors: list[float],
    min_shift: float,
    corpora: dict[str, list[str]],
    resamples: int,
    seed: int,
) -> None:
    def points_under(reading: str) -> pd.DataFrame:
        return gather_results(readings, only=("reading", reading))

    judged, counts = ChoiceGrid(analysis, errors, corpora, resamples, seed).every_way(points_under, min_shift)
    judged = with_readings(judged, configured | {"non_prior": analysis.non_prior})
    write_results(choices, judged)
    write_results(claims, nearest_verdicts(judged))
    write_results(ratios, counts)

    summed = points_under(f"{configured['correlation']} {configured['covariate_end']}")
    points = under_measure(summed, configured["shift_measure"], min_shift)
    write_results(effects, breakdown.effects(points, resamples, seed))
    write_results(drivers, breakdown.drivers(points, analysis, resamples, seed))


run_script(main, globals()["snakemake"])
