"""A rough price of a selection, from the sizes in the task list."""

import math
from collections.abc import Sequence

from reshift.pipeline.fetching.download import MAX_BYTES, readable_size
from reshift.pipeline.folds.openml.replies import ListedTask

BYTES_PER_CELL = 8
# Guesses, for what the list does not tell.
FEATURES, SPARSE_DENSITY, FOLDS_PER_RUN = 20, 0.02, 10
# Many runs turn out to be unusable, above all those with predictions of only 0 and 1.
DOWNLOADS_PER_USABLE_RUN = 2
# Beside a confidence for each class: repeat, fold, row, prediction and truth.
OTHER_PREDICTION_COLUMNS = 5


def dataset_bytes(task: ListedTask) -> float:
    cells = task.rows * (task.features or FEATURES) * (SPARSE_DENSITY if task.sparse else 1)
    return min(cells * BYTES_PER_CELL, MAX_BYTES)


def describe_cost(tasks: Sequence[ListedTask], folds: int) -> str:
    """Of one task for each dataset, when the folds are shared evenly among them."""
    runs = math.ceil(folds / len(tasks) / FOLDS_PER_RUN) * DOWNLOADS_PER_USABLE_RUN
    prediction_cells = sum(task.rows * (max(task.classes, 2) + OTHER_PREDICTION_COLUMNS) for task in tasks)
    size = sum(map(dataset_bytes, tasks)) + runs * prediction_cells * BYTES_PER_CELL
    return (
        f"OpenML: {folds:,} folds mean about {len(tasks):,} dataset{'s' * (len(tasks) > 1)}, "
        f"{sum(task.rows for task in tasks):,} rows and roughly {readable_size(size)} in all; "
        "a lower openml.max_rows makes it less"
    )
