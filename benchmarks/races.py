"""Races on one set of rows with a few classes."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

import reshift
from benchmarks import peers
from benchmarks.inputs import SEED, problem
from benchmarks.timing import LOSSES, Options, Result, agree, once, seconds
from reshift.cli.run import BUNDLE
from reshift.core.adjust import cvxpy_solver
from reshift.core.adjust.tasks import Task
from reshift.core.bregman.generators import DIVERGENCES
from reshift.core.seeds import random_stream
from reshift.pipeline.configuration import check_config
from reshift.pipeline.folds.stored import read_dataset
from reshift.pipeline.settings import Settings
from reshift.pipeline.stored.results import gather_results
from reshift.studies.listing import STUDIES
from reshift.studies.thesis.scores import score_sets
from reshift.studies.thesis.sets import kept_by_either, rebuild

SAMPLED_FOLDS = 12


def study_sample(results: Path) -> tuple[Settings, list[tuple[Any, pd.DataFrame]]]:
    """Every kept set of a seeded sample of the study's folds."""
    settings = check_config(yaml.safe_load((BUNDLE / "config.yaml").read_text()), STUDIES)
    paths = sorted((results / "thesis" / "sets").glob("*.parquet"))
    sets = pd.concat([kept_by_either(gather_results([path])).assign(item=path.stem) for path in paths])
    folds = sets.groupby(["item", "model", "fold"]).ngroup()
    chosen = sets[folds.isin(random_stream(SEED, "folds").permutation(folds.nunique())[:SAMPLED_FOLDS])]
    return settings, [(read_dataset(results / "folds" / f"{item}.npz"), rows) for item, rows in chosen.groupby("item")]


def scores_stage(options: Options) -> Iterator[Result]:
    settings, sample = study_sample(options.results)

    def score(solver: str) -> Any:
        chosen = settings.model_copy(update={"scores": settings.scores.model_copy(update={"solver": solver})})
        return [score_sets(dataset, sets, chosen)[0] for dataset, sets in sample]

    # One thread, as in the pipeline's jobs.
    with threadpool_limits(1):
        tables, their_time = once(partial(score, "cvxpy"))
        ours, theirs = pd.concat(score("newton")), pd.concat(tables)
        agree(ours["brier"], theirs["brier"], 1e-3)
        # Near the floor of log loss, cvxpy's error of 1e-6 in a probability is a tenth of it.
        agree(ours["log_loss"], theirs["log_loss"], 1e-2)
        times = *seconds(partial(score, "newton")), their_time
    yield Result(f"`scores` stage, {sum(len(sets) for _, sets in sample)} sets", "the cvxpy route", *times, 300)


def safe_adjustment(options: Options) -> Iterator[Result]:
    settings, sample = study_sample(options.results)
    sets = [each for dataset, rows in sample for each in rebuild(dataset, rows, settings)]
    cases = [(each.columns.T.copy(), each.shares) for each in sets]

    def solve(loss: str, tolerance: float) -> None:
        for probs, prior in cases:
            reshift.adjust(probs, prior, loss=loss, tolerance=tolerance)

    for loss in ("brier", "log"):
        times = seconds(partial(solve, loss, 0.04), partial(solve, loss, 0))
        yield Result(f"safe BGA-{LOSSES[loss]} at 0.04, {len(cases)} sets", "plain BGA", *times, 1 / 5)


def against_cvxpy(options: Options) -> Iterator[Result]:
    probs, _, prior = problem(5000, 8)
    for loss, target in (("brier", 250), ("log", 2000)):
        ours = partial(reshift.adjust, probs, prior, loss=loss)
        theirs = partial(cvxpy_solver.adjust, Task(probs, prior), DIVERGENCES[loss])
        agree(ours(), theirs(), 1e-3)
        yield Result(f"BGA-{LOSSES[loss]}, 5,000×8", "cvxpy with Clarabel", *seconds(ours, theirs, rounds=3), target)


def against_sinkhorn(options: Options) -> Iterator[Result]:
    for rows, classes, target in ((100_000, 10, 10), (10_000, 100, 4)):
        probs, _, prior = problem(rows, classes)
        ours, theirs = (partial(reshift.adjust, probs, prior, loss="log"), partial(peers.sinkhorn, probs, prior))
        agree(ours(), theirs(), 1e-5)
        yield Result(f"BGA-log, {rows:,}×{classes}", "POT's Sinkhorn", *seconds(ours, theirs), target)


def against_one_pass(options: Options) -> Iterator[Result]:
    probs, _, prior = problem(1_000_000, 8)
    floor = partial(peers.ppa_pass, probs, prior)
    agree(reshift.adjust(probs, prior, method="ppa", source_prior=np.full(8, 1 / 8)), floor(), 1e-12)
    for loss, passes in (("log", 4), ("brier", 10)):
        ours = partial(reshift.adjust, probs, prior, loss=loss)
        agree(ours().mean(0), prior, 1e-9)
        yield Result(f"BGA-{LOSSES[loss]}, 1,000,000×8", "one NumPy PPA pass", *seconds(ours, floor), 1 / passes)


def against_quantifiers(options: Options) -> Iterator[Result]:
    data = (*problem(100_000, 10, shifted=False)[:2], problem(100_000, 10).probs)
    works = [
        lambda: reshift.estimate_prior(*data, diagnose=False).prior,
        partial(peers.quapy_em, *data),
        partial(peers.abstention_em, *data),
    ]
    for peer in works[1:]:
        agree(works[0](), peer(), 1e-4)
    ours, *theirs = seconds(*works)
    fastest, name = min(zip(theirs, ("QuaPy", "abstention"), strict=True))
    yield Result("BCTS and maximum likelihood, 100,000×10", f"{name}, the faster peer", ours, fastest, 10)


def against_pandas(options: Options) -> Iterator[Result]:
    probs, labels, prior = problem(1_000_000, 8)
    names = [f"digit{digit}" for digit in range(8)]
    with TemporaryDirectory() as folder:
        source, output = Path(folder, "in.csv"), Path(folder, "out.csv")
        pd.DataFrame(probs, columns=names).assign(label=labels).to_csv(source, index_label="id")
        shares = ",".join(f"{name}={share}" for name, share in zip(names, prior, strict=True))
        copying = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"
        ours, theirs = (
            partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)
            for arguments in (
                ["-m", "reshift", "adjust", source, "--prior", shares, "-o", output],
                ["-c", copying, source, output],
            )
        )
        ours()
        agree(pd.read_csv(output)[names], reshift.adjust(probs, prior), 1e-8)
        yield Result(
            "`reshift adjust`, CSV of 1,000,000×8", "pandas reading and writing", *seconds(ours, theirs, rounds=2), 1
        )
