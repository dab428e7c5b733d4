"""The columns that name a set, in every table of the study."""

IDENTITY = ["dataset", "model", "fold", "shifts", "rate"]
