# Every rule on a few small datasets, in about a minute. Too little data for the verdicts to mean anything.
output: results/quick
corpus:
  datasets: [Ecdat/Benefits, modeldata/hpc_data, mlmRev/Hsb82, uci/abalone]
  learners: [logistic, naive_bayes]
  folds: 3
openml:
  folds: 30
claims:
  verdicts: false
  resamples: 200
label_shift:
  models: 2
  repeats: 3
  network: {hidden_units: 32, epochs: 40}
  designs:
    digits: {sizes: [500]}
robustness:
  sets_per_dataset: 3
  labelled_rows: [10, 100]
natural:
  tasks: [computers, monica]
  learners: [logistic]
  labelled_rows: [10, 100]
  label_draws: 10
