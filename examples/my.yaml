# Enters the functions of my.py. Paths are relative to the folder in which you run.
output: results/example
scores:
  adjusters: [bga-brier, bga-log, ppa, "examples/my.py:shrink", "examples/my.py:match_mean"]
shifts:
  combinations: [prior, concept, covariate, "examples/my.py:thin_first"]
corpus:
  learners: [logistic, "examples/my.py:stump"]
label_shift:
  estimators: [em, bbse-soft, "examples/my.py:mean_prediction"]
figures:
  pairs: [[shrink, ppa]]
