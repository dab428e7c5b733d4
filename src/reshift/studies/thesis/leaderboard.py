"""All entrants ranked, for each loss, kind of shift and error; every pair of them; and each on each dataset."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, pairwise, product
from typing import Any

import numpy as np
import pandas as pd

from reshift.core.arrays import Booleans, Floats, Integers
from reshift.core.evaluate.losses import HARM
from reshift.core.evaluate.quality import LEVEL
from reshift.core.seeds import random_stream
from reshift.pipeline.bootstrap import Bootstrap, interval
from reshift.studies.thesis.reductions import adjusters_in, reductions

ALL = "all"
SIGNIFICANCE = round(1 - LEVEL, 12)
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


class Contest:
    """Entrants × points of gains, with NaN where an entrant failed. `places` numbers each point's dataset."""

    def __init__(self, gains: Floats, places: Integers) -> None:
        self.gains, self.places = gains, places
        # A failed point gains nothing, so that no method can rise by failing where gains are small.
        self.credited = np.where(np.isnan(gains), 0, gains)
        self.datasets, self.sizes = np.unique(places, return_counts=True)
        self.means = np.array([np.bincount(places, own)[self.datasets] for own in self.credited]) / self.sizes
        # By the mean over all points. One that always failed is last.
        overall = np.where(np.isnan(gains).all(1), -np.inf, self.credited.mean(1).round(9))
        self.ranks = 1 + (overall > overall[:, None]).sum(1)
        self.order = list(self.ranks.argsort(kind="stable"))
        # Within a dataset, equals share the mean of their ranks.
        beaten = self.means[:, None] - self.means < HARM
        self.dataset_ranks = 1 + (len(gains) - 1 + beaten.sum(1) - beaten.sum(0)) / 2

    def p_values(self, resamples: int, seed: int) -> dict[tuple[int, int], float]:
        """For each pair, with the higher-ranked first: the chance that some pair of equals shows so large a lead.

        Between equals, a dataset's lead is as likely to have either sign. So the signs are flipped at random, and
        each pair is held against the largest standardised lead of all the pairs (Westfall and Young's max-T test).
        """
        pairs = list(combinations(self.order, 2))
        first, second = np.array(pairs).T
        leads = self.means[first] - self.means[second]
        leads = np.where(np.abs(leads) < -HARM, 0, leads) * self.sizes
        leads /= np.maximum(np.linalg.norm(leads, axis=1, keepdims=True), 1e-300)
        # In portions, since a large sweep has thousands of pairs.
        portions = np.array_split(_signs(len(self.sizes), resamples, seed), 1 + resamples * len(pairs) // 2**22)
        largest = np.sort(np.concatenate([np.abs(each @ leads.T).max(1) for each in portions]))
        as_large = resamples - largest.searchsorted(np.abs(leads.sum(1)) - 1e-9)
        return dict(zip(pairs, (1 + as_large) / (1 + resamples), strict=True))


@lru_cache(16)
def _signs(datasets: int, resamples: int, seed: int) -> Floats:
    return random_stream(seed, "signs").choice([-1.0, 1.0], (resamples, datasets))


class Standings:
    """The statistics are of the reduction in loss."""

    def __init__(self, points: pd.DataFrame, resamples: int, seed: int) -> None:
        self._adjusters = adjusters_in(points)
        self._datasets = sorted(points["dataset"].unique())
        self._resampling = resamples, seed
        self._bootstrap = Bootstrap(self._datasets, resamples, seed)
        self._paired = dict(iter(reductions(points).groupby("judged by")))
        self._whole = {
            loss: Contest(paired[self._adjusters].to_numpy(float).T, self._bootstrap.places(paired["dataset"]))
            for loss, paired in self._paired.items()
        }

    def leaderboard(self) -> pd.DataFrame:
        """`shifts` and `error` are text, since either may be "all"."""
        rows = []
        for loss, whole in self._whole.items():
            paired = self._paired[loss]
            for (shifts, of_shift), (error, of_error) in product(_levels(paired["shifts"]), _levels(paired["error"])):
                if len(chosen := np.flatnonzero(of_shift & of_error)):
                    contest = Contest(whole.gains.take(chosen, axis=1), whole.places[chosen])
                    rows += [{"loss": loss, "shifts": shifts, "error": error} | row for row in self._ranked(contest)]
        return pd.DataFrame(rows, columns=COLUMNS)

    def _ranked(self, contest: Contest) -> Iterator[dict[str, Any]]:
        p_values = contest.p_values(*self._resampling)
        ppa = contest.gains[self._adjusters.index("ppa")]
        tied = {higher for higher, lower in pairwise(contest.order) if p_values[higher, lower] > SIGNIFICANCE}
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
                "tied_with_next": entrant in tied,
            }

    def comparisons(self) -> pd.DataFrame:
        """Over all shifts and errors. The higher-ranked entrant is the `adjuster`."""
        rows = []
        for loss, contest in self._whole.items():
            for (higher, lower), p_value in contest.p_values(*self._resampling).items():
                leads = contest.credited[higher] - contest.credited[lower]
                by_dataset = contest.means[higher] - contest.means[lower]
                won, lost = (int(np.sum(side < HARM)) for side in (-by_dataset, by_dataset))
                names = self._adjusters[higher], self._adjusters[lower]
                lead = interval(self._bootstrap.mean_at(contest.places, leads)).values()
                tally = won, lost, len(by_dataset) - won - lost, np.mean(-leads < HARM)
                rows.append((loss, *names, *lead, *tally, p_value, p_value <= SIGNIFICANCE))
        return pd.DataFrame(rows, columns=PAIR_COLUMNS)

    def by_dataset(self) -> pd.DataFrame:
        """Over all shifts and errors."""
        rows = [
            {"loss": loss, "dataset": self._datasets[place], "adjuster": name, "rank": rank} | _described(own)
            for loss, contest in self._whole.items()
            for place, ranks in zip(contest.datasets, contest.dataset_ranks.T, strict=True)
            for name, rank, own in zip(self._adjusters, ranks, contest.gains[:, contest.places == place], strict=True)
        ]
        return pd.DataFrame(rows, columns=DATASET_COLUMNS)


def rows_of(leaderboard: pd.DataFrame, shifts: str = ALL, *, by_error: bool = False) -> pd.DataFrame:
    """For one kind of shift: over all errors, or for each."""
    return leaderboard[(leaderboard["shifts"] == shifts) & ((leaderboard["error"] != ALL) == by_error)]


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
