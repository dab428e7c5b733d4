"""Names that every table of the study shares."""

# The columns that name a set.
IDENTITY = ["dataset", "model", "fold", "shifts", "rate"]
# Its figures and claims need these, so they always run.
THESIS_ADJUSTERS = ("bga-brier", "bga-log", "ppa")
# The claims are judged against PPA as the thesis describes it, and as its author later coded it.
PPA_VARIANTS = ("ppa", "ppa-mean")
JUDGED_ADJUSTERS = ("bga-brier", "bga-log", *PPA_VARIANTS)
# The parts that the headline gives for each source of data.
MAIN_PARTS = ("I-brier", "F2", "G", "C-brier", "E2-brier")
# Adjusters become columns beside these, and "all" stands for every kind of shift.
RESERVED = [*IDENTITY, "set", "classes", "shift_size", "error", "before", "third", "all", "recalibration"]
