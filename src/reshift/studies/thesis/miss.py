"""When BGA harms: when the given shares are further from the true ones than the model's mean prediction was.

Adding one vector to every row, so that their mean is the given shares, lowers Brier score by exactly
miss² − error². BGA-Brier is that adjuster wherever no probability meets 0 or 1.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from reshift.core.evaluate.bootstrap import Bootstrap, interval
from reshift.core.evaluate.losses import HARM, reduction

# Bands of the error's distance over the miss. Each holds its upper edge, and the first holds 0 too.
EDGES = (0, 0.25, 0.5, 0.65, 0.8, 1, 1.25, 1.5, 2, 4, np.inf)
COLUMNS = ["source", "band", "above", "up_to", "points", "harmed", "datasets", "estimate", "low", "high"]


def harm_by_miss(points: pd.DataFrame, sources: Mapping[str, Sequence[str]], resamples: int, seed: int) -> pd.DataFrame:
    """The share of points at which BGA-Brier raises Brier score, on each side of the line and in each band.

    For all the points, and for the datasets of each source.
    """
    own = points[(points["adjuster"] == "bga-brier") & points["kept_brier"].astype(bool)]
    distance, miss = own["error_distance"].to_numpy(float), own["miss"].to_numpy(float)
    with np.errstate(divide="ignore", invalid="ignore"):
        # Rounded, so that noise cannot carry an error that equals the miss across the line.
        ratios = np.where(distance > 0, distance / miss, 0).round(9)
    cases = own[["dataset"]].assign(ratio=ratios, harmed=reduction(own["brier_before"], own["brier"]) < HARM)
    bands = [("within", 0, 1), ("beyond", 1, np.inf), *(("band", *edges) for edges in pairwise(EDGES))]
    scopes = {"all": cases} | {source: cases[cases["dataset"].isin(names)] for source, names in sources.items()}
    rows = []
    for source, scope in scopes.items():
        for band, above, up_to in bands:
            inside = scope[scope["ratio"].between(above, up_to, "right" if above else "both")]
            if len(inside):
                datasets, harmed = inside["dataset"], inside["harmed"]
                share = interval(Bootstrap(datasets.unique(), resamples, seed).mean(datasets, harmed))
                rows.append(
                    (source, band, above, up_to, len(inside), harmed.sum(), datasets.nunique(), *share.values())
                )
    return pd.DataFrame(rows, columns=COLUMNS)
