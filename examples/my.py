"""One function of each kind that the pipeline takes from a user. To try them all:

reshift run --quick --configfile examples/my.yaml
"""

import numpy as np


def shrink(probs, prior, source_prior):
    """An adjuster: PPA, trusting the new shares only by half."""
    adjusted = probs * (prior + source_prior) / source_prior
    return adjusted / adjusted.sum(axis=1, keepdims=True)


def match_mean(probs, prior, source_prior, valid_probs, valid_labels):
    """An adjuster that needs held-out rows: PPA from the model's own mean prediction on them."""
    adjusted = probs * prior / valid_probs.mean(axis=0)
    return adjusted / adjusted.sum(axis=1, keepdims=True)


def thin_first(labels, features, rate, rng):
    """A shift: drop some rows of the first class. −1 drops a row, and another class relabels it."""
    return np.where((labels == 0) & (rng.random(len(labels)) < rate), -1, labels)


def stump(seed):
    """A learner: anything with fit and predict_proba."""
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(max_depth=2, random_state=seed)


def mean_prediction(valid_probs, valid_labels, target_probs):
    """An estimator of the new class shares."""
    return target_probs.mean(axis=0)
