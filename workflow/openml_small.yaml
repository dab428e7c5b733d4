# A first study of OpenML's runs, on 100 small datasets. It is sized for about a quarter of an hour.
source: openml
output: results/openml_small
openml:
  max_rows: 10000
  folds: 100
  attempts_per_dataset: 8
