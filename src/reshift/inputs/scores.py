"""Whether a model's numbers are what they are read as."""

import numpy as np

from reshift.core.arrays import Floats
from reshift.core.checks import check_logits, check_probs
from reshift.core.errors import warn
from reshift.inputs.classes import Classes
from reshift.inputs.words import words


def checked(values: Floats, what: str, *, logits: bool) -> Floats:
    return (check_logits if logits else check_probs)(values, what)


def warn_of_misreadings(values: Floats, classes: Classes, *, logits: bool) -> None:
    """The warnings name no argument or file, so that Python and the command give the same."""
    if logits and not classes.one_column and values[:99].min() >= 0 and np.allclose(values[:99].sum(1), 1):
        warn("the predictions are read as logits, but look like probabilities")
    if not logits and classes.heading is not None and _may_be_top_score(classes.heading, values[:, 1]):
        warn_of_top_score(classes.heading)


def warn_of_top_score(heading: object) -> None:
    warn(
        f"{heading!r} is never below 0.5, so it may be the score of each row's predicted label, as PyCaret and "
        "Hugging Face give it. If it is one class's probability, name it after that class, or pass --same-class"
    )


def _may_be_top_score(heading: object, scores: Floats) -> bool:
    # The vaguer the name, the more rows it takes.
    enough = {"prediction score": 3, "confidence": 3, "score": 20}.get(" ".join(words(heading)))
    return enough is not None and len(scores) >= enough and not (scores < 0.5).any()
