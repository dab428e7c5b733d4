"""Rows with Gaussian features, and the predictions that are right for equal class shares."""

from typing import NamedTuple

import numpy as np

from reshift.core.arrays import softmax


class Drawn(NamedTuple):
    features: np.ndarray
    labels: np.ndarray
    probs: np.ndarray


class World:
    def __init__(self, seed, classes=3, features=4, distance=2.0):
        self.rng = np.random.default_rng(seed)
        self.centres = self.rng.normal(size=(classes, features)) * distance / np.sqrt(features)

    def draw(self, rows, shares=None, move=0.0):
        """`move` is added to the first feature of every class, which no change of shares can mimic."""
        classes, features = self.centres.shape
        if shares is None:
            labels = self.rng.permutation(rows) % classes
        else:
            labels = self.rng.choice(classes, rows, p=np.array(shares) / np.sum(shares))
        points = self.centres[labels] + self.rng.normal(size=(rows, features))
        points[:, 0] += move
        return Drawn(points, labels, softmax(points @ self.centres.T - (self.centres**2).sum(1) / 2))
