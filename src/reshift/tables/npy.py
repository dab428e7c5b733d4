"""NumPy's .npy files, which hold a vector or a matrix and nothing else."""

import os
from collections.abc import Iterator
from tokenize import TokenError
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from reshift.core.checks import check_size
from reshift.core.errors import InputError, restating
from reshift.tables.table import Edits, Table, counted_from, rows_per_piece


def npy_pieces(file: BinaryIO, source: str) -> Iterator[Table]:
    file.seek(0)
    with restating(ValueError, EOFError, SyntaxError, TokenError, before=f"{source} is not a NumPy array of numbers: "):
        is_first_version = np.lib.format.read_magic(file) == (1, 0)
        read_header = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
        shape, by_column, kind = read_header(file)
    if len(shape) not in (1, 2) or kind.kind not in "biuf":
        advice = "save numbers with a row for each prediction, as array.reshape(-1, classes) does with the classes last"
        raise InputError(f"{source} holds {kind} in the shape {shape}; {advice}")
    offset, (rows, width) = file.tell(), (*shape, 1)[:2]
    check_size(0, width, source)

    def numbers(first: int, count: int) -> np.ndarray:
        file.seek(offset + first * kind.itemsize)
        content = file.read(count * kind.itemsize)
        if len(content) < count * kind.itemsize:
            raise InputError(f"{source} is not a NumPy array of numbers: it is cut short")
        return np.frombuffer(content, kind).astype(kind.newbyteorder("="), copy=False)

    step = rows_per_piece(width)
    for start in range(0, rows if width else 0, step):
        count = min(step, rows - start)
        if by_column:
            columns = [numbers(column * rows + start, count) for column in range(width)]
        else:
            columns = list(numbers(start * width, count * width).reshape(count, width).T)
        cells = pa.table({str(place): column for place, column in enumerate(columns)})
        yield Table(source, cells, row_number=counted_from(start + 1), has_header=False)


def write_npy(stream: BinaryIO, edits: Edits) -> None:
    rows = 0
    for piece, changes in edits:
        if len(changes) < len(piece.names) or not all(isinstance(each, np.ndarray) for each in changes.values()):
            raise InputError(f"{piece.source} has other columns than probabilities, which .npy would lose; write .csv")
        rows += len(piece)
        # NumPy pads the header, so that the count of rows can grow in place.
        stream.seek(0)
        shape = (rows, len(changes)) if len(changes) > 1 else (rows,)
        np.lib.format.write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False, "shape": shape})
        stream.seek(0, os.SEEK_END)
        stream.write(np.column_stack([changes[column] for column in sorted(changes)]).astype("<f8").tobytes())
