"""Score one adjuster of the user's own on every task of the natural study."""

from pathlib import Path

import pandas as pd

from reshift.pipeline.scripting import run_script
from reshift.settings import Natural
from reshift.storage.natural import read_natural
from reshift.storage.results import write_results
from reshift.studies.entrants import entrant
from reshift.studies.entries import Entry
from reshift.studies.natural.scores import score_entrants


def main(predictions: list[Path], scores: Path, entries: list[Entry], natural: Natural, seed: int) -> None:
    own = [entrant(entry) for entry in entries]
    tables = [score_entrants(read_natural(path), own, natural, seed) for path in predictions]
    write_results(scores, pd.concat(tables, ignore_index=True))


run_script(main, globals()["snakemake"])
