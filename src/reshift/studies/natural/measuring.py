"""How well a few random labels measure a target, over many draws of those labels."""

from itertools import cycle, islice

import pandas as pd

from reshift.core.seeds import random_stream
from reshift.studies.natural.assessing import assessed, old_calibration
from reshift.studies.natural.counting import counted
from reshift.studies.natural.data.stored import NaturalDataset
from reshift.studies.natural.names import NATURAL
from reshift.studies.natural.settings import Natural
from reshift.studies.natural.situation import TARGET
from reshift.studies.natural.targets import targets_of

# With fewer labels the rivals' intervals are no test, and with more, every way does about as well.
MIN_LABELS, MAX_LABELS = 30, 100
TYPES: dict[str, type] = dict.fromkeys([*TARGET, "quantity", "method"], str) | {"labelled": int, "draw": int}
TYPES |= dict.fromkeys(["error", "width", "covered"], float)


def measure(dataset: NaturalDataset, settings: Natural, seed: int) -> pd.DataFrame:
    """The draws go round the targets in a random order, and round each target's learners."""
    rng = random_stream(seed, "measuring", dataset.name)
    turns = rng.permutation(dataset.targets).tolist()
    targets = [each for each in targets_of(dataset, settings, seed) if each.shift == NATURAL]
    targets.sort(key=lambda each: turns.index(each.name))
    calibrated = {each.model.learner: old_calibration(each.model) for each in targets[: len(dataset.probs)]}
    rows = []
    for known in (count for count in settings.labelled_rows if MIN_LABELS <= count <= MAX_LABELS):
        large = [each for each in targets if len(each.rows) - known >= settings.min_scored_rows]
        for draw, target in enumerate(islice(cycle(large), settings.label_draws)):
            order = random_stream(seed, "measuring", dataset.name, known, draw).permutation(target.rows)
            probs, labels = target.model.columns.T[order], dataset.labels[order]
            old = calibrated[target.model.learner][order]
            found = [*counted(probs, labels, known), *assessed(probs, labels, known, old)]
            rows += [target.identity | {"labelled": known, "draw": draw} | row for row in found]
    return pd.DataFrame(rows, columns=list(TYPES)).astype(TYPES)
