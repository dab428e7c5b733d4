"""The sources of data whose results stand side by side: the run's corpora, and the author's rows."""

import pandas as pd

CORPORA = {"rdatasets": "Rdatasets", "uci": "UCI", "benchmark": "Benchmarks", "own": "Your datasets"}
# The subsets of the author's rows.
SUBSETS = {
    "all": "All rows",
    "all varying": "All rows, no constant predictors",
    "sound": "Sound rows",
    "sound varying": "Sound rows, no constant predictors",
}
# In the others, labels often stand under the wrong class.
MAIN_SUBSET, AUTHORS = "sound", "Author's sound rows"
# All of its data, pooled. It is also the name of a run's only source.
THIS_RUN = "This run"


def by_source(ours: pd.DataFrame, authors: pd.DataFrame | None = None) -> dict[str, pd.DataFrame]:
    """Each source's rows by its name, from tables whose column `source` holds a corpus, a subset or "all"."""
    corpora = {name: ours[ours["source"] == key] for key, name in CORPORA.items() if key in set(ours["source"])}
    sources = corpora or {THIS_RUN: ours}
    return sources if authors is None else sources | {AUTHORS: authors[authors["source"] == MAIN_SUBSET]}
