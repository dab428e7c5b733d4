seed: 2018
source: corpus
output: null
corpus:
  datasets: null
  learners: [logistic, naive_bayes, boosting, forest, tree]
  folds: 10
  min_class_rows: 50
  max_rows: 20000
openml:
  server: https://www.openml.org/api/v1/xml
  min_rows: 2000
  max_rows: 1000000
  max_classes: 8
  folds: 1500
  order: spread
  runs: null
  manifest: null
  skip_datasets: []
  attempts_per_dataset: 20
  min_agreement: 0.9
  parallel_requests: 2
  timeout: 120
  tries: 3
files:
  folder: null
  label: label
  fold: null
  features: []
  encoding: utf-8
predictions: {clip: 1.0e-05, old_shares: labels, empty_class: drop}
shifts:
  combinations: [covariate, prior, concept, covariate+prior, covariate+concept, prior+concept,
    covariate+prior+concept]
  rates: [0.1, 0.3, 0.5, 0.7]
  order: [covariate, prior, concept]
  majority_share: 0.5
  tied_majority: first
  min_distinct_values: 11
  missing_feature: mean
  correlation: absolute
  covariate_end: rich
  relabel: uniform
filters:
  min_rows: 200
  min_shift: 0.02
  shift_measure: sum
  brier: [0.02, 0.5]
  log_loss: [0.02, 0.8]
scores:
  errors: [0, 0.01, 0.02, 0.04, 0.06, 0.08]
  share_limits: [0.001, 0.999]
  log_floor: 1.0e-05
  solver: newton
analysis: {non_prior: other, thirds: per_figure}
claims: {resamples: 2000}
label_shift:
  datasets: [digits]
  folder: null
  address: https://zenodo.org/record/{record}/files/{name}?download=1
  models: 10
  repeats: 10
  fits: authors
  calibrations: [none, ts, nbvs, bcts, vs, matrix]
  estimators: [em, bbse-hard, bbse-soft, rlls-hard, rlls-soft, mlls-cm]
  network:
    split: [1000, 2000, 2000]
    hidden_units: 256
    epochs: 100
  designs:
    digits:
      sizes: [2000, 1000, 500]
      shifts:
        dirichlet: [0.1, 1, 10]
        tweak-one: [0.01, 0.9]
      headline: [dirichlet]
    mnist:
      sizes: [2000, 4000, 8000]
      shifts:
        dirichlet: [0.1, 1, 5, 10]
        tweak-one: [0.01, 0.9]
      headline: [dirichlet]
    cifar10:
      sizes: [2000, 4000, 8000]
      shifts:
        dirichlet: [0.1, 1, 5, 10]
        tweak-one: [0.01, 0.9]
      headline: [dirichlet]
    cifar100:
      sizes: [7000, 8500, 10000]
      shifts:
        dirichlet-as-coded: [0.1, 1, 10]
        dirichlet: [0.1, 1, 10]
      headline: [dirichlet-as-coded, dirichlet]
    retinopathy:
      sizes: [1500, 1000, 500]
      shifts:
        healthy-as-coded: [0.5, 0.9]
        healthy: [0.5, 0.9]
      headline: [healthy-as-coded, healthy]
robustness:
  sets_per_dataset: 12
  tolerances: [0.02, 0.04, 0.08]
  errors: [-0.12, -0.08, -0.04, -0.02, 0, 0.02, 0.04, 0.08, 0.12]
  random_errors: [0.02, 0.04, 0.08, 0.12]
  validation_share: 0.5
  estimate_tolerance: 0.04
  labelled_rows: [10, 30, 100, 300, 1000]
  standard_errors: 1
