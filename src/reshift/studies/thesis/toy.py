"""The thesis's Tables 2 and 3, computed from their inputs, and checks of what it prints."""

import numpy as np
import pandas as pd

from reshift.core.adjust.adjusters import METHODS, Task
from reshift.core.arrays import Floats
from reshift.core.bregman.divergences import Divergence
from reshift.core.bregman.generators import BRIER, DIVERGENCES

# Heiser 2018, Table 3: the share of each x, its score and its true posterior, for the positive class.
WEIGHTS = np.array([0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.2, 0.2])
SCORES = np.array([0.1, 0.1, 0.2, 0.2, 0.5, 0.5, 0.5, 0.95])
POSTERIOR = np.array([0.1, 0.3, 0.4, 0.4, 0.5, 0.7, 0.7, 0.85])
PRINTED_LOSSES = {"S": 0.2175, "additive": 0.2075, "BGA": 0.2031, "C": 0.1965, "Q": 0.1915}


def _both(positive: Floats) -> Floats:
    return np.column_stack([1 - positive, positive])


def _adjusted(method: str, divergence: Divergence = BRIER) -> Floats:
    task = Task(_both(SCORES), WEIGHTS @ _both(POSTERIOR), weights=WEIGHTS)
    return METHODS[method].adjust(task, divergence)[:, 1]


def _expected_brier(positive: Floats) -> float:
    by_label = [BRIER.loss(_both(positive).T, np.full(len(positive), label)) for label in (0, 1)]
    return float(WEIGHTS @ (_both(POSTERIOR).T * by_label).sum(0))


def table_3() -> pd.DataFrame:
    """Table 2 is the same without the column BGA."""
    same_score = (SCORES[:, None] == SCORES) * WEIGHTS
    columns = {
        "S": SCORES,
        "additive": _adjusted("additive"),
        "BGA": _adjusted("bga"),
        "C": same_score @ POSTERIOR / same_score.sum(1),
        "Q": POSTERIOR,
    }
    rows = [*(f"x = {x:03b}" for x in range(8)), "expected value", "expected half Brier", "printed half Brier"]
    summarised = {
        name: [*values, WEIGHTS @ values, _expected_brier(values) / 2, PRINTED_LOSSES[name]]
        for name, values in columns.items()
    }
    return pd.DataFrame({"row": rows, "P(x)": [*WEIGHTS, None, None, None], **summarised}).round(6)


def errata() -> pd.DataFrame:
    """Statements of the thesis that are wrong as printed, each with computed evidence or the reason."""
    table = table_3().set_index("row")
    gap = (table.loc["expected half Brier"] - table.loc["printed half Brier"]).abs().max()
    saito = _adjusted("uga", DIVERGENCES["itakura-saito"])
    bga = _adjusted("bga")
    moved = WEIGHTS @ BRIER.between(_both(SCORES).T, _both(bga).T)
    gain = _expected_brier(SCORES) - _expected_brier(bga)
    rows = [
        (
            "Tables 2 and 3",
            "The last row is the expected Brier score.",
            f"It is half the Brier score of section 3.2: S scores {_expected_brier(SCORES):.4f}. Halved, the "
            f"computed row differs from the printed one by {gap:.5f} at most.",
        ),
        (
            "Definition 3",
            "PPA's numerator holds P(X|Y).",
            "It must hold P(Y|X). Only then is the denominator the sum of the numerators, so that a row sums to 1.",
        ),
        (
            "Section 4.2",
            "UGA under Itakura-Saito can leave [0, 1].",
            "The generator −log x is infinite at 0, so entries stay positive, and they sum to 1. On Table 3 they "
            f"run from {saito.min():.4f} to {saito.max():.4f}, where additive adjustment reaches "
            f"{_adjusted('additive').max():.4f}.",
        ),
        (
            "Theorems 17 and 18",
            "UGA is coherent for every Bregman divergence.",
            "The proof needs the optimum to lie inside the generator's domain. For Σx³ on x ≥ 0 it can lie on the "
            "edge, where only Theorem 22's inequality holds.",
        ),
        (
            "Proof of Theorem 22",
            "The extra term is ⟨a − q, ∇d⟩.",
            f"Proposition 9 and Lemma 21 give ⟨q − a, ∇d⟩. On Table 3 the gain is {gain:.5f} and the divergence moved "
            f"is {moved:.5f}, so the term is {gain - moved:+.5f}; the printed sign would contradict the theorem.",
        ),
        (
            "Figure 5",
            "The text gives 40% positives, and the caption 60%.",
            "They cannot both hold. The figure here follows the caption.",
        ),
    ]
    return pd.DataFrame(rows, columns=["where", "printed", "correction"])
