"""Names that every table of the study shares."""

# The columns that name a set.
IDENTITY = ["dataset", "model", "fold", "shifts", "rate"]
# Its figures and claims need these, so they always run.
THESIS_ADJUSTERS = ("bga-brier", "bga-log", "ppa")
# Adjusters become columns beside these, and "all" stands for every kind of shift.
RESERVED = [*IDENTITY, "set", "classes", "shift_size", "error", "before", "third", "all", "recalibration"]
