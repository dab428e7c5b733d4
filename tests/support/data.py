"""Made-up predictions and settings."""

from copy import deepcopy
from pathlib import Path

import numpy as np
import yaml
from hypothesis import strategies as st
from scipy.special import softmax

from reshift.pipeline import configuration
from reshift.pipeline.folds.stored import Dataset, Fold
from reshift.studies.listing import STUDIES
from reshift.studies.thesis.robustness.settings import Stressing

ROOT = Path(__file__).parents[2]
DEFAULTS = yaml.safe_load((ROOT / "config.yaml").read_text(encoding="utf-8"))


def config(**changes):
    values = deepcopy(DEFAULTS)
    for key, change in changes.items():
        values[key] = values[key] | change if isinstance(change, dict) else change
    return values


def settings(**changes):
    return configuration.check_config(config(**changes), STUDIES)


def load_settings(values, **options):
    return configuration.load_settings(values, STUDIES, **options)


def stressing(chosen):
    """What the robustness experiments take of the settings."""
    sections = {name: getattr(chosen, name) for name in Stressing.model_fields if name != "share_limits"}
    return Stressing(**sections, share_limits=chosen.scores.share_limits)


def classifier_output(rng, shares, rows, skill=2.0, trained_on=None):
    """Labels with these shares, and the exact posterior for classes that are as common as `trained_on`."""
    classes = len(shares)
    labels = rng.choice(classes, rows, p=shares)
    logits = skill * (skill * np.eye(classes)[labels] + rng.normal(size=(rows, classes)))
    return softmax(logits + np.log(np.ones(classes) if trained_on is None else trained_on), axis=1), labels


def dataset(name="toy", shares=(0.7, 0.3), rows=1200, folds=2, seed=0):
    rng = np.random.default_rng(seed)
    probs, labels = classifier_output(rng, shares, rows, 1.3, shares)
    features = np.column_stack([rng.normal(size=rows), rng.normal(size=rows) - 2.0 * labels])
    parts = [Fold("model", str(n), part, probs[part]) for n, part in enumerate(np.array_split(np.arange(rows), folds))]
    return Dataset(name, [f"c{n}" for n in range(len(shares))], labels, features, parts)


@st.composite
def problems(draw, most_rows=12):
    """Predictions, weights, and true posteriors whose weighted mean is the prior."""
    rows, classes = draw(st.integers(1, most_rows)), draw(st.integers(2, 5))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    probs, truth = (
        0.995 * rng.dirichlet(np.full(classes, draw(st.sampled_from([0.2, 1, 10]))), rows) + 0.005 / classes
        for _ in "pq"
    )
    weights = rng.uniform(0.1, 1, rows) if draw(st.booleans()) else np.ones(rows)
    weights /= weights.sum()
    return probs, weights, truth, weights @ truth
