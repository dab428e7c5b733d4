"""How good a model's decisions are on all the rows, from the labels of a random few."""

from typing import NamedTuple

import numpy as np

from reshift.core.arrays import Booleans, Floats, Integers, softmax
from reshift.core.calibrate.drawing import Population, draw_table, populations, with_interval
from reshift.core.calibrate.few_labels import FewLabels
from reshift.core.evaluate.quality import wilson_interval

METRICS = ("accuracy", "precision", "recall", "f1")
# Two classes' scores are cut into about this many bins, whose labels are drawn.
BINS = 24
CURVE_POINTS = 120
# How far the logits may move for the rows of one decision, and for those around one score.
BY_DECISION, BY_SCORE = 0.3, 0.3
# With more classes there are no moves by score, and a rare decision has few labels.
BY_LIKELIEST = 0.7
# The surest rows may have gone wrong unseen. So among flagged rows, the draws count for no more than so many labels.
BORROWED_LABELS = 5
# How much higher than needed the odds of a flagged row may be, in the test that a precision is reached.
BETTER_ODDS = np.array([[2], [4], [16]])

# The chosen threshold, some thresholds, and the 3 × thresholds × METRICS at those.
Curve = tuple[float, Floats, Floats]


class Assessed(NamedTuple):
    """Each has an entry for each group, or one if there are none. NaN stands for what is undefined."""

    # 3 × groups × METRICS: the estimates, and the low and high ends of their intervals.
    metrics: Floats
    # NaN with more than two classes, or if none reaches the precision.
    thresholds: Floats
    curves: list[Curve]


def assess_decisions(
    rows: FewLabels,
    groups: Integers | None = None,
    *,
    threshold: float = 0.5,
    precision: float | None = None,
    level: float = 0.95,
    with_curves: bool = False,
) -> Assessed:
    """Each group has some weight.

    Of two classes, a row is flagged if the second's probability is at least the threshold. A `precision` chooses that.
    """
    found, thresholds, curves = [], [], []
    for members, population in populations(rows, groups):
        if rows.classes > 2:
            found.append(_of_likeliest(population, rows.values[members].argmax(1), level))
            thresholds.append(np.nan)
            continue
        scores = softmax(rows.values[members])[:, 1] if rows.are_logits else rows.values[members, 1]
        ranking = _Ranking(population, scores, threshold if precision is None else 0, level)
        chosen = threshold if precision is None else ranking.lowest_reaching(precision)
        found.append(np.full((3, len(METRICS)), np.nan) if np.isnan(chosen) else ranking.at(np.array([chosen]))[:, 0])
        thresholds.append(chosen)
        if with_curves:
            curves.append(ranking.curve(chosen))
    return Assessed(np.stack(found, axis=1), np.array(thresholds), curves)


def _rates(hits: Floats, decided: Floats, actual: Floats) -> list[Floats]:
    """Precision, recall and F1, from the weights of a class's right decisions, of all its decisions and of its rows."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return [hits / decided, hits / actual, 2 * hits / (decided + actual)]


def _of_likeliest(population: Population, decisions: Integers, level: float) -> Floats:
    classes = np.arange(len(population.probs))[:, None]
    drawn = draw_table(population, decisions, lambda rows: [BY_LIKELIEST * (decisions[rows] == classes)], level).whole
    table = np.pad(drawn, [(0, 0), (0, len(classes) - drawn.shape[1]), (0, 0)])
    hits = np.einsum("dkk->dk", table)
    means = [np.nanmean(each, axis=1) for each in _rates(hits, table.sum(2), table.sum(1))]
    stack = np.column_stack([hits.sum(1) / table.sum((1, 2)), *means])
    estimate, low, high = with_interval(stack, level)
    # Random departures of many classes nearly all do harm, so the draws lie low. The truth may lie as far above.
    return np.array([estimate, low, np.maximum(high, 2 * estimate - low).clip(max=1)])


class _Ranking:
    """Two classes' rows from the highest score down. A sum's entry i is over the first i rows."""

    def __init__(self, population: Population, scores: Floats, threshold: float, level: float) -> None:
        order = (-scores).argsort()
        weights, labels = population.weights[order], population.labels[order]
        self.scores, self.level = scores[order], level
        self.weight = _sums(weights)
        # The numbers of rows that some threshold flags.
        self.cuts = np.flatnonzero(np.diff(self.scores, append=-1)) + 1

        # From 0 to 1, with room for the top few rows and for where the positives lie. Ties share the last one's.
        likely = _sums(weights * population.probs[1, order])
        places = self.weight / self.weight[-1] + likely / likely[-1]
        places += np.log1p(np.arange(len(places))) / np.log(len(places))
        place, below = np.empty(len(scores)), scores < threshold
        place[order] = np.repeat(places[self.cuts] / 3, np.diff(self.cuts, prepend=0))
        centres = np.linspace(0, 1, int(np.clip(1.5 * np.cbrt((labels >= 0).sum()), 4, 24)))

        def directions(rows: Integers) -> list[Floats]:
            bumps = BY_SCORE * np.exp(-(((place[rows] - centres[:, None]) * len(centres)) ** 2) / 2)
            return [BY_DECISION * np.array([below[rows], ~below[rows]]), *bumps]

        # A stack of the unlabelled positives down to each bin's end. Drawing takes the most memory, so it comes first.
        bins = (BINS * place).astype(int) + below
        self.drawn_positives = _sums(draw_table(population, bins, directions, level).missing[..., 1])
        self.known_positives = _sums(weights * (labels == 1))
        self.unlabelled = _sums(weights * (labels < 0))
        self.bin_ends = self.unlabelled[_sums(np.bincount(bins)).astype(int)]
        # The share of positives among the labels, and how many labels of equal weight those are worth.
        says = np.where(labels >= 0, population.reach[order], 0)
        self.labelled_share = _sums(says * (labels == 1)) / _sums(says).clip(1e-300)
        self.label_counts = _sums(says) ** 2 / _sums(says**2).clip(1e-300)

    def at(self, thresholds: Floats) -> Floats:
        """3 × thresholds × METRICS."""
        flagged = np.searchsorted(-self.scores, -thresholds, side="right")
        drawn = self._between_bins(self.drawn_positives, flagged)
        hits, actual = self.known_positives[flagged] + drawn, self.known_positives[-1] + self.drawn_positives[:, -1:]
        estimate, low, high = with_interval(self._metrics(hits, actual, flagged), self.level)
        lost = (drawn[0] - self._fewest_positives(drawn[0], flagged)).clip(0)
        return np.array([estimate, np.fmin(low, self._metrics(hits[0] - lost, actual[0] - lost, flagged)), high])

    def _metrics(self, hits: Floats, actual: Floats, flagged: Integers) -> Floats:
        decided = self.weight[flagged]
        accuracy = 1 - (decided + actual - 2 * hits) / self.weight[-1]
        return np.stack([accuracy, *_rates(hits, decided, actual)], axis=-1).clip(0, 1)

    def _fewest_positives(self, expected: Floats, flagged: Integers) -> Floats:
        """Among the flagged rows that have no label, going by those that have one."""
        unlabelled, labels = self.unlabelled[flagged], self.label_counts[flagged]
        positives = labels * self.labelled_share[flagged] + BORROWED_LABELS * expected / unlabelled.clip(1e-300)
        labels = labels + BORROWED_LABELS
        return unlabelled * wilson_interval(positives / labels, labels, self.level)[0].clip(0)

    def lowest_reaching(self, precision: float) -> float:
        """The lowest score at which the whole interval of the precision is that high and labels show it, or NaN."""
        needed = (precision - 1e-12) * self.weight[self.cuts] - self.known_positives[self.cuts]
        passing = self._between_bins(with_interval(self.drawn_positives, self.level)[1], self.cuts) >= needed
        flagged, needed = self.cuts[passing], needed[passing]
        for score in self.scores[flagged[(needed <= 0) | self._labels_show(needed, flagged)][::-1] - 1]:
            if self.at(np.array([score]))[1, 0, METRICS.index("precision")] >= precision - 1e-12:
                return float(score)
        return np.nan

    def _labels_show(self, needed: Floats, flagged: Integers) -> Booleans:
        """Whether the flagged rows' own labels show so many positives among the other flagged rows.

        Of many thresholds, an interval would pass one by luck. A likelihood ratio errs no more often than the level
        allows, however many are tried (Ville's inequality).
        """
        share = (needed.clip(0) / self.unlabelled[flagged].clip(1e-300)).clip(max=1)
        per_label = self.labelled_share[flagged] * np.log(BETTER_ODDS) - np.log1p(share * (BETTER_ODDS - 1))
        return np.exp((self.label_counts[flagged] * per_label).clip(max=100)).mean(0) >= 1 / (1 - self.level)

    def curve(self, chosen: float) -> Curve:
        evenly = np.linspace(self.scores[-1], self.scores[0], CURVE_POINTS // 2)
        by_rank = self.scores[np.linspace(0, len(self.scores) - 1, CURVE_POINTS // 2).astype(int)]
        thresholds = np.unique([0, *evenly, *by_rank, np.nan_to_num(chosen)])
        return chosen, thresholds, self.at(thresholds)

    def _between_bins(self, sums: Floats, flagged: Integers) -> Floats:
        """Sums down to some rows, from those down to each bin's end."""
        weight = self.unlabelled[flagged]
        end = np.searchsorted(self.bin_ends, weight).clip(1)
        part = (weight - self.bin_ends[end - 1]) / np.maximum(np.diff(self.bin_ends)[end - 1], 1e-300)
        return (1 - part) * sums[..., end - 1] + part * sums[..., end]


def _sums(values: Floats) -> Floats:
    """Running sums along the last axis, from 0."""
    return np.concatenate([np.zeros((*values.shape[:-1], 1)), values.cumsum(-1)], axis=-1)
