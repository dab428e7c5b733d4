"""Names that every table of the study shares."""

from typing import Literal

# The columns that name a set.
IDENTITY = ["dataset", "model", "fold", "shifts", "rate"]
# The two experiments, by the name of their columns; and the BGA that matches each.
LOSS_NAMES = {"brier": "Brier score", "log_loss": "log loss"}
MATCHING = {"brier": "bga-brier", "log_loss": "bga-log"}
# Its figures and claims need these, so they always run.
THESIS_ADJUSTERS = ("bga-brier", "bga-log", "ppa")
# The claims are judged against PPA as the thesis describes it, and as its author later coded it.
PPA_VARIANTS = ("ppa", "ppa-mean")
JUDGED_ADJUSTERS = ("bga-brier", "bga-log", *PPA_VARIANTS)
# The thesis's figures select sets by their kind of shift, and divide them by its size.
Selection = Literal["all", "prior", "non-prior"]
THIRDS = ("least shifted", "middle", "most shifted")
# Adjusters become columns beside these, and "all" stands for every kind of shift.
RESERVED = [*IDENTITY, "set", "classes", "shift_size", "error", "before", "third", "all", "recalibration"]
