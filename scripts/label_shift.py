"""The label-shift study of 2020. Slow imports stand in the jobs that need them."""

from pathlib import Path
from typing import Any

import pandas as pd

from reshift.pipeline.report.settings import Style
from reshift.pipeline.scripting import run_script
from reshift.pipeline.stored.results import gather_results, read_results, write_results, write_tables
from reshift.studies.label_shift.claims import judge_claims
from reshift.studies.label_shift.data.published_files import NETWORKS
from reshift.studies.label_shift.data.stored import read_pools, write_pools
from reshift.studies.label_shift.settings import Network, OwnLogits, Trials
from reshift.studies.label_shift.summary import summarise
from reshift.studies.label_shift.trials import run_trials


def make_logits(item: str, pools: Path, origin: dict[str, Any], models: int, config: dict[str, Any]) -> None:
    from reshift.studies.label_shift.data.digits import train_networks
    from reshift.studies.label_shift.data.own_logits import read_own_logits
    from reshift.studies.label_shift.data.published import read_networks, read_published

    if "own" in origin:
        made = read_own_logits(OwnLogits(**origin["own"]), models)
    elif "network" in origin:
        made = train_networks(Network(**origin["network"]), models, origin["seed"])
    elif item in NETWORKS:
        made = read_networks(item, Path(origin["folder"]), models, origin["address"])
    else:
        patience = {key: config["openml"][key] for key in ("timeout", "tries")}
        made = read_published(item, Path(origin["folder"]), models, origin["address"], **patience)
    write_pools(pools, made)


def score_trials(
    item: str, model: int, pools: Path, trials: Path, study: Trials, sizes: list[int], shifts: dict[str, list[float]]
) -> None:
    write_results(trials, run_trials(read_pools(pools), study, item, model, sizes, shifts))


def judge_label_shift(
    parts: list[Path], outputs: dict[str, Path], headlines: list[tuple[str, str, float, int]], resamples: int, seed: int
) -> None:
    trials = gather_results(parts)
    claims = pd.concat([judge_claims(trials, cell, resamples, seed) for cell in headlines])
    write_tables(outputs, trials=trials, summary=summarise(trials, headlines), claims=claims)


def draw_label_shift(item: str, kind: str, trials: Path, summary: Path, figures: list[Path], style: Style) -> None:
    from reshift.pipeline.report.saving import draw_files
    from reshift.studies.label_shift.figures import label_shift_figure

    own_trials, own_summary = (read_results(path, only=("dataset", item)) for path in (trials, summary))
    draw_files(figures, style, lambda stem: label_shift_figure(kind, own_trials, own_summary))


run_script(globals())
