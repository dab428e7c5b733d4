"""ARFF, the format of OpenML's datasets and predictions."""

import io
from itertools import islice

import arff
import pyarrow as pa

from reshift.core.errors import InputError
from reshift.storage.table import Table

CELLS_PER_BATCH = 1 << 19
NUMERIC = ("NUMERIC", "REAL", "INTEGER")


def parse_arff(content: bytes, source: str, encoding: str) -> Table:
    """Nominal columns come back as dictionaries, which keep the declared values and their order."""
    lines = io.TextIOWrapper(io.BytesIO(content.removeprefix(b"\xef\xbb\xbf")), encoding)
    try:
        parsed = arff.load(lines, encode_nominal=True, return_type=arff.DENSE_GEN)
        names, kinds = zip(*parsed["attributes"], strict=True)
        batches = []
        # In batches, since a Python object for every cell would take ten times the memory.
        while rows := list(islice(parsed["data"], max(CELLS_PER_BATCH // len(names), 1))):
            batches.append(pa.table(list(map(_column, zip(*rows, strict=True), kinds)), names))
    except (arff.ArffException, ValueError, TypeError, IndexError, OverflowError, pa.ArrowException) as error:
        raise InputError(f"{source} is not valid ARFF: {' '.join(_reason(error).split()):.200}") from None
    if not batches:
        raise InputError(f"{source} has no data rows")
    return Table(source, pa.concat_tables(batches))


def _reason(error: Exception) -> str:
    try:
        return str(error)
    except (TypeError, ValueError):
        # The parser builds its message with %, which fails when the offending value holds one.
        return f"{type(error).__name__} at line {getattr(error, 'line', '?')}"


def _column(values: tuple[object, ...], kind: str | list[str]) -> pa.Array:
    if isinstance(kind, list):
        return pa.DictionaryArray.from_arrays(pa.array(values, pa.int32()), pa.array(kind, pa.string()))
    return pa.array(values, pa.float64() if kind in NUMERIC else pa.string())
