"""All entrants ranked, for each loss, kind of shift and error; every pair of them; and each on each dataset."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Booleans, Floats
from reshift.core.evaluate.bootstrap import Bootstrap, interval
from reshift.core.evaluate.losses import HARM
from reshift.studies.thesis.contest import Contest
from reshift.studies.thesis.reductions import LOSS_NAMES, adjusters_in, reductions

ALL = "all"
COLUMNS = [
    *("loss", "shifts", "error", "rank", "adjuster", "mean", "median", "harmed"),
    *("lead_over_ppa", "low", "high", "points", "failed", "datasets"),
    *("mean_low", "mean_high", "mean_rank", "tied_with_next"),
]
PAIR_COLUMNS = [
    *("loss", "adjuster", "rival", "lead", "low", "high", "datasets_won", "datasets_lost", "datasets_tied"),
    *("share_of_points_won", "p_value", "told_apart"),
]
DATASET_COLUMNS = ["loss", "dataset", "adjuster", "rank", "mean", "median", "harmed", "points", "failed"]


class Standings:
    """The statistics are of the reduction in loss."""

    def __init__(self, points: pd.DataFrame, resamples: int, seed: int) -> None:
        self._adjusters, self._datasets = adjusters_in(points), sorted(points["dataset"].unique())
        self._bootstrap = Bootstrap(self._datasets, resamples, seed)
        self._paired = {loss: reductions(points, loss) for loss in LOSS_NAMES}
        self._whole = {
            loss: Contest(
                np.ascontiguousarray(paired[self._adjusters].to_numpy(float).T),
                pd.Index(self._datasets).get_indexer(pd.Index(paired["dataset"])),
                len(self._datasets),
                resamples,
                seed,
            )
            for loss, paired in self._paired.items()
            if len(paired)
        }

    def leaderboard(self) -> pd.DataFrame:
        """`shifts` and `error` are text, since either may be "all"."""
        rows = []
        for loss, whole in self._whole.items():
            errors = list(_levels(self._paired[loss]["error"]))
            for shifts, of_shift in _levels(self._paired[loss]["shifts"]):
                for error, of_error in errors:
                    if len(chosen := np.flatnonzero(of_shift & of_error)):
                        place = {"loss": loss, "shifts": shifts, "error": error}
                        rows += [place | row for row in self._ranked(whole.on(chosen))]
        return pd.DataFrame(rows, columns=COLUMNS)

    def _ranked(self, contest: Contest) -> Iterator[dict[str, Any]]:
        tied = {higher: not contest.told_apart(higher, lower) for higher, lower in pairwise(contest.order)}
        ppa = contest.gains[self._adjusters.index("ppa")]
        for entrant in contest.order:
            own = contest.gains[entrant]
            mean, lead = (interval(self._bootstrap.mean_at(contest.places, values)) for values in (own, own - ppa))
            yield _described(own) | {
                "rank": contest.ranks[entrant],
                "adjuster": self._adjusters[entrant],
                "lead_over_ppa": lead["estimate"],
                "low": lead["low"],
                "high": lead["high"],
                "datasets": np.count_nonzero(np.bincount(contest.places[~np.isnan(own)])),
                "mean_low": mean["low"],
                "mean_high": mean["high"],
                "mean_rank": contest.dataset_ranks[entrant].mean(),
                "tied_with_next": tied.get(entrant, False),
            }

    def comparisons(self) -> pd.DataFrame:
        """Over all shifts and errors. The higher-ranked entrant is the `adjuster`."""
        rows = []
        for loss, contest in self._whole.items():
            for (higher, lower), p_value in contest.p_values.items():
                leads = contest.credited[higher] - contest.credited[lower]
                by_dataset = contest.means[higher] - contest.means[lower]
                won, lost = (int(np.sum(side < HARM)) for side in (-by_dataset, by_dataset))
                names = self._adjusters[higher], self._adjusters[lower]
                lead = interval(self._bootstrap.mean_at(contest.places, leads)).values()
                tally = won, lost, len(by_dataset) - won - lost, np.mean(-leads < HARM)
                rows.append((loss, *names, *lead, *tally, p_value, contest.told_apart(higher, lower)))
        return pd.DataFrame(rows, columns=PAIR_COLUMNS)

    def by_dataset(self) -> pd.DataFrame:
        """Over all shifts and errors."""
        rows = []
        for loss, contest in self._whole.items():
            for place, ranks in zip(np.flatnonzero(contest.sizes), contest.dataset_ranks.T, strict=True):
                gains = contest.gains[:, contest.places == place]
                rows += [
                    {"loss": loss, "dataset": self._datasets[place], "adjuster": name, "rank": rank} | _described(own)
                    for name, rank, own in zip(self._adjusters, ranks, gains, strict=True)
                ]
        return pd.DataFrame(rows, columns=DATASET_COLUMNS)


def _levels(column: pd.Series) -> Iterator[tuple[str, Booleans]]:
    yield ALL, np.ones(len(column), bool)
    codes, levels = pd.factorize(column, sort=True)
    for code, level in enumerate(levels):
        yield (level if isinstance(level, str) else f"{level:g}"), codes == code


def _described(gains: Floats) -> dict[str, Any]:
    """Without the points at which the entrant failed."""
    done = gains[~np.isnan(gains)]
    statistics = {"mean": done.mean(), "median": np.median(done), "harmed": np.mean(done < HARM)} if len(done) else {}
    return statistics | {"points": len(done), "failed": len(gains) - len(done)}


def times_for_a_set(times: pd.DataFrame) -> pd.DataFrame:
    """From the jobs' totals: the processor time that each entrant takes to adjust one set to one estimate."""
    totals = times.groupby("adjuster", sort=False)[["points", "seconds"]].sum().reset_index()
    return totals.assign(milliseconds_a_set=1000 * totals["seconds"] / totals["points"].replace(0, np.nan))
