"""An OpenML dataset file as labels and numeric features, in bounded memory."""

import logging
from array import array
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from reshift.core.arrays import Floats
from reshift.core.errors import InputError
from reshift.core.names import NameIndex
from reshift.pipeline.folds.stored import Dataset
from reshift.tables.arff import NUMERIC, ArffFile

NO_LABEL = -1
# The job that shifts a dataset holds its features three times over, and must stay under 2 GB.
MAX_FEATURE_CELLS = 60_000_000
MAX_SPARSE_VALUES = 30_000_000
# A sparse file's features may fill this many cells, or as many as the values that it spells out.
SPARSE_CELLS = 8_000_000
# Each row's place among the declared classes, if it has one.
Codes = list[int | None]
log = logging.getLogger(__name__)


def parse_dataset(
    file: bytes | Path, name: str, target: str, ignore: Sequence[str] = (), *, labels_only: bool = False
) -> Dataset:
    """With no folds yet. `labels_only` leaves out the features, but refuses a dataset that has too many."""
    content = ArffFile(file, "the dataset")
    column, classes = _target(content, target)
    numeric = [place for place, kind in enumerate(content.kinds) if kind in NUMERIC]
    features = [place for place in numeric if content.names[place].strip() not in ignore]
    rows, is_sparse = content.count_rows(), content.is_sparse()
    if not rows:
        raise InputError("the dataset has no data rows")
    if labels_only and not is_sparse and rows * len(features) > MAX_FEATURE_CELLS:
        raise InputError(
            f"the dataset is too large: {rows:,} rows of {len(features):,} numeric features "
            f"are over the limit of {MAX_FEATURE_CELLS:,} cells"
        )
    read = _read_sparse if is_sparse else _read_dense
    with content.explaining_faults():
        codes, values = read(content, rows, column, [] if labels_only else features)
    return Dataset(name, classes, pa.array(codes, pa.int32()).fill_null(NO_LABEL).to_numpy(), values, [])


def _target(content: ArffFile, target: str) -> tuple[int, list[str]]:
    """Its column, and the declared classes under the names that the file gives them."""
    index = NameIndex(each.strip() for each in content.names)
    found = index.matches(target)
    if len(found) != 1:
        raise InputError(f"the dataset has no single column {target!r}, the task's target; {index.advice(target)}")
    classes = content.kinds[found[0]]
    if not isinstance(classes, list):
        raise InputError(f"the target {target!r} is not nominal")
    if len(classes) > np.iinfo(np.int16).max:
        raise InputError(f"the target {target!r} declares {len(classes):,} classes")
    if None in classes:
        raise InputError(f"the target {target!r} declares a class with no name")
    return found[0], classes


def _read_dense(content: ArffFile, rows: int, target: int, features: list[int]) -> tuple[Codes, Floats]:
    codes: Codes = []
    values = np.empty((rows, len(features)), order="F")
    for batch in content.batches():
        if features:
            values[len(codes) : len(codes) + len(batch)] = np.array(batch, dtype=object)[:, features].astype(float)
        codes += [row[target] for row in batch]
    return codes, values


def _read_sparse(content: ArffFile, rows: int, target: int, features: list[int]) -> tuple[Codes, Floats]:
    place = {column: position for position, column in enumerate(features)}
    codes, values, columns, row_ends = [], array("d"), array("i"), array("i", [0])
    spelled_out = 0
    for row in content.sparse_rows():
        spelled_out += len(row)
        if spelled_out > MAX_SPARSE_VALUES:
            raise InputError(f"the dataset is too large: over the limit of {MAX_SPARSE_VALUES:,} sparse values")
        codes.append(row.get(target, 0))
        for column in row.keys() & place.keys():
            values.append(np.nan if row[column] is None else row[column])
            columns.append(place[column])
        row_ends.append(len(values))
    matrix = csr_array((values, columns, row_ends), shape=(rows, len(features)))
    return codes, _richest_columns(matrix)


def _richest_columns(matrix: csr_array) -> Floats:
    """As many columns as there is room for, in their order. Covariate shift needs those with many distinct values."""
    rows, count = matrix.shape
    room = max(SPARSE_CELLS, matrix.nnz) // rows
    by_column = matrix.tocsc()
    if count <= room:
        return by_column.toarray()
    distinct = np.array([len(np.unique(values)) for values in np.split(by_column.data, by_column.indptr[1:-1])])
    # A column that spells out one value or none holds at most two, and is a flag rather than a measurement.
    richest = np.argsort(-distinct, kind="stable")[: min(room, int((distinct > 1).sum()))]
    log.info("kept the %d of %d sparse features that have the most distinct values", len(richest), count)
    return by_column[:, np.sort(richest)].toarray()
