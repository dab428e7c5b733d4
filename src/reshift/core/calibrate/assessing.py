"""How good a model's decisions are on all the rows, from the labels of a random few."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reshift.core.arrays import Booleans, Floats, Integers, softmax
from reshift.core.calibrate.drawing import Population, draw_table, populations, with_interval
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


class Curve(NamedTuple):
    thresholds: Floats
    # 3 × thresholds × METRICS: the estimates, and the low and high ends of their intervals.
    metrics: Floats


class Assessed(NamedTuple):
    """Each has an entry for each group, or one if there are none. NaN stands for what is undefined."""

    # G × METRICS.
    estimate: Floats
    low: Floats
    high: Floats
    # NaN with more than two classes, or if none reaches the precision.
    thresholds: Floats
    curves: list[Curve]


def assess_decisions(
    values: Floats,
    labels: Integers,
    weights: Floats | None = None,
    codes: Integers | None = None,
    *,
    threshold: float = 0.5,
    precision: float | None = None,
    level: float = 0.95,
    logits: bool = False,
    with_curves: bool = False,
) -> Assessed:
    """From n×k predictions, and labels that are −1 where they are not known. Each group has some weight.

    Of two classes, a row is flagged if the second's probability is at least the threshold. A `precision` chooses that.
    """
    found, thresholds, curves = [], [], []
    for rows, population in populations(values, labels, weights, codes, logits=logits):
        if values.shape[1] > 2:
            found.append(_of_likeliest(population, values[rows].argmax(1), level))
            thresholds.append(np.nan)
            continue
        scores = softmax(values[rows])[:, 1] if logits else values[rows, 1]
        ranking = _Ranking.of(population, scores, threshold if precision is None else None, level)
        chosen = threshold if precision is None else ranking.lowest_reaching(precision)
        found.append(np.full((3, len(METRICS)), np.nan) if np.isnan(chosen) else ranking.at(np.array([chosen]))[:, 0])
        thresholds.append(chosen)
        if with_curves:
            curves.append(ranking.curve(chosen))
    estimate, low, high = np.stack(found, axis=1)
    return Assessed(estimate, low, high, np.array(thresholds), curves)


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


@dataclass(frozen=True)
class _Ranking:
    """Two classes' rows from the highest score down. A sum's entry i is over the first i rows."""

    scores: Floats
    weight: Floats
    known_positives: Floats
    unlabelled: Floats
    # The share of positives among the labels, and how many labels of equal weight those are worth.
    labelled_share: Floats
    label_counts: Floats
    # The unlabelled weight down to each bin's end, and a stack of the positives in it.
    bin_ends: Floats
    drawn_positives: Floats
    level: float

    @staticmethod
    def of(population: Population, scores: Floats, threshold: float | None, level: float) -> "_Ranking":
        order = (-scores).argsort()
        ranked, weights, labels = scores[order], population.weights[order], population.labels[order]
        weight, likely = _sums(weights), _sums(weights * population.probs[1, order])
        # From 0 to 1, with room for the top few rows and for where the positives lie. Ties share the last one's.
        places = weight / weight[-1] + likely / likely[-1] + np.log1p(np.arange(len(weight))) / np.log(len(weight))
        last_ties = np.flatnonzero(np.diff(ranked, append=-1)) + 1
        place = np.empty(len(scores))
        place[order] = np.repeat(places[last_ties] / 3, np.diff(last_ties, prepend=0))
        below = scores < (threshold or 0)
        centres = np.linspace(0, 1, int(np.clip(1.5 * np.cbrt((labels >= 0).sum()), 4, 24)))

        def directions(rows: Integers) -> list[Floats]:
            bumps = BY_SCORE * np.exp(-(((place[rows] - centres[:, None]) * len(centres)) ** 2) / 2)
            return [BY_DECISION * np.array([below[rows], ~below[rows]]), *bumps]

        bins = (BINS * place).astype(int) + below
        table = draw_table(population, bins, directions, level).missing
        unlabelled = _sums(weights * (labels < 0))
        bin_ends = unlabelled[_sums(np.bincount(bins)).astype(int)]
        says = np.where(labels >= 0, population.reach[order], 0)
        said = _sums(says)
        return _Ranking(
            scores=ranked,
            weight=weight,
            known_positives=_sums(weights * (labels == 1)),
            unlabelled=unlabelled,
            labelled_share=_sums(says * (labels == 1)) / said.clip(1e-300),
            label_counts=said**2 / _sums(says**2).clip(1e-300),
            bin_ends=bin_ends,
            drawn_positives=_sums(table[..., 1]),
            level=level,
        )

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
        flagged = np.flatnonzero(np.diff(self.scores, append=-1)) + 1
        needed = (precision - 1e-12) * self.weight[flagged] - self.known_positives[flagged]
        passing = self._between_bins(with_interval(self.drawn_positives, self.level)[1], flagged) >= needed
        flagged, needed = flagged[passing], needed[passing]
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
        return Curve(thresholds, self.at(thresholds))

    def _between_bins(self, sums: Floats, flagged: Integers) -> Floats:
        """Sums down to some rows, from those down to each bin's end."""
        weight = self.unlabelled[flagged]
        end = np.searchsorted(self.bin_ends, weight).clip(1)
        part = (weight - self.bin_ends[end - 1]) / np.maximum(np.diff(self.bin_ends)[end - 1], 1e-300)
        return (1 - part) * sums[..., end - 1] + part * sums[..., end]


def _sums(values: Floats) -> Floats:
    """Running sums along the last axis, from 0."""
    return np.concatenate([np.zeros((*values.shape[:-1], 1)), values.cumsum(-1)], axis=-1)
