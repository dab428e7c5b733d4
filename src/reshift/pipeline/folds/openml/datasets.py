"""An OpenML dataset file as labels and numeric features, in bounded memory."""

import logging
from array import array
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from reshift.core.arrays import Floats, Integers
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
log = logging.getLogger(__name__)


def parse_dataset(file: bytes | Path, name: str, target: str, ignore: Sequence[str] = ()) -> Dataset:
    """With no folds yet. Classes are the declared ones, under the names that the file gives them."""
    content = ArffFile(file, "the dataset")
    return _read(content, name, target, _numeric_columns(content, ignore))


def parse_labels(file: Path, name: str, target: str, ignore: Sequence[str]) -> Dataset:
    """With no features, but only if `parse_dataset` will succeed and keep within the limits."""
    content = ArffFile(file, "the dataset")
    if not content.is_sparse():
        rows, features = content.count_rows(), len(_numeric_columns(content, ignore))
        if rows * features > MAX_FEATURE_CELLS:
            raise InputError(
                f"the dataset is too large: {rows:,} rows of {features:,} numeric features "
                f"are over the limit of {MAX_FEATURE_CELLS:,} cells"
            )
    return _read(content, name, target, [])


def _numeric_columns(content: ArffFile, ignore: Sequence[str]) -> list[int]:
    return [
        column
        for column, (name, kind) in enumerate(zip(content.names, content.kinds, strict=True))
        if kind in NUMERIC and name.strip() not in ignore
    ]


def _read(content: ArffFile, name: str, target: str, features: list[int]) -> Dataset:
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
    rows = content.count_rows()
    if not rows:
        raise InputError("the dataset has no data rows")
    with content.explaining_faults():
        labels, values = (_read_sparse if content.is_sparse() else _read_dense)(content, rows, found[0], features)
    return Dataset(name, classes, labels, values, [])


def _labels(codes: list[int | None]) -> Integers:
    return pa.array(codes, pa.int32()).fill_null(NO_LABEL).to_numpy()


def _read_dense(content: ArffFile, rows: int, target: int, features: list[int]) -> tuple[Integers, Floats]:
    labels, values = [], np.empty((rows, len(features)), order="F")
    start = 0
    for batch in content.batches():
        labels.append(_labels([row[target] for row in batch]))
        if features:
            values[start : start + len(batch)] = np.array(batch, dtype=object)[:, features].astype(float)
        start += len(batch)
    return np.concatenate(labels), values


def _read_sparse(content: ArffFile, rows: int, target: int, features: list[int]) -> tuple[Integers, Floats]:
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
    return _labels(codes), _richest_columns(matrix)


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
