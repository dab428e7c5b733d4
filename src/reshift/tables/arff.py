"""ARFF, the format of OpenML's datasets and predictions.

liac-arff reads the values. It rejects much that Weka writes and reads (dates, ranges, tabs, comments that end a line),
so it is given each line in a plain form.
"""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import arff
import pyarrow as pa

from reshift.core.checks import MAX_CELLS
from reshift.core.errors import InputError, one_line
from reshift.tables.table import Table

CELLS_PER_BATCH = 1 << 19
MAX_LINE = 20_000_000
NUMERIC = ("NUMERIC", "REAL", "INTEGER")

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# A % within a word, as in 10%, begins no comment.
BEFORE_COMMENT = re.compile(rf"(?:{QUOTED}|[^%]|(?<=[^\s}}'\"])%)*+")
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
PLAIN_TYPE = re.compile(r"(numeric|real|integer|string|date)\b", re.IGNORECASE)
# liac-arff's own pattern takes exponential time on a list that does not match.
NOMINAL_TYPE = re.compile(rf"\{{(?:\s*+(?:{QUOTED}|[^\s,{{}}]*+)\s*+(?:,|\}}$))++(?<=\}})")
# Weka escapes these within quotes.
ESCAPE = re.compile(r"""\\([\\'"%tnr])""")
CONTROLS = {"t": "\t", "n": "\n", "r": "\r"}
UNDECODED = re.compile("[\udc80-\udcff]")


class ArffError(InputError):
    """The text is not a whole ARFF file."""


class ArffFile:
    """A file that is read row by row, as often as needed, and never held whole."""

    def __init__(self, file: bytes | Path, source: str, encoding: str = "utf-8") -> None:
        self._file, self.source, self._encoding = file, source, encoding
        self.names: list[str] = []
        self._last_line = 0
        self._header = self._plain_header()
        with self.explaining_faults():
            declared = arff.load(self._header)["attributes"]
        # One of NUMERIC, "STRING", or a nominal attribute's values.
        self.kinds: list[str | list[str]] = [kind for _, kind in declared]

    def count_rows(self) -> int:
        return sum(map(bool, self._data_lines()))

    def is_sparse(self) -> bool:
        return all(line.startswith("{") for line in self._data_lines() if line)

    def batches(self) -> Iterator[list[list[Any]]]:
        """Whole rows. A nominal value is its place among the declared ones, and a missing value is None."""
        rows = self._rows(arff.DENSE_GEN)
        while batch := list(islice(rows, max(CELLS_PER_BATCH // len(self.names), 1))):
            yield batch

    def sparse_rows(self) -> Iterator[dict[int, Any]]:
        """The values that a sparse file spells out, by column. The others are 0."""
        return self._rows(arff.LOD_GEN)

    def table(self, max_cells: int = MAX_CELLS) -> Table:
        """Nominal columns come back as dictionaries, which keep the declared values and their order."""
        rows = self.count_rows()
        if not rows:
            raise ArffError(f"{self.source} has no data rows")
        if rows * len(self.names) > max_cells:
            raise InputError(
                f"{self.source} is too large: {rows:,} rows of {len(self.names):,} columns "
                f"are over the limit of {max_cells:,} cells"
            )
        # In batches, since a Python object for every cell would take ten times the memory.
        with self.explaining_faults():
            parts = [
                pa.table(list(map(_column, zip(*batch, strict=True), self.kinds)), self.names)
                for batch in self.batches()
            ]
        return Table(self.source, pa.concat_tables(parts))

    @contextmanager
    def explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (arff.ArffException, ValueError, TypeError, IndexError, OverflowError, pa.ArrowException) as error:
            raise self._invalid(_reason(error, self._last_line)) from None

    def _invalid(self, reason: str) -> ArffError:
        return ArffError(f"{self.source} is not valid ARFF: {one_line(reason)}")

    def _lines(self) -> Iterator[str]:
        """Every line, without its comment, so that line numbers hold."""
        stream = io.BytesIO(self._file) if isinstance(self._file, bytes) else self._file.open("rb")
        with io.TextIOWrapper(stream, self._encoding, errors="surrogateescape") as text:
            if stream.read(3) != b"\xef\xbb\xbf":
                stream.seek(0)
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), 1):
                self._last_line = number
                if len(line) == MAX_LINE:
                    raise InputError(f"{self.source}: line {number} is over the limit of {MAX_LINE:,} characters")
                if not line.isascii() and UNDECODED.search(line):
                    raise InputError(f"{self.source}: line {number} holds bytes that are not {self._encoding.upper()}")
                if "%" in line and (kept := BEFORE_COMMENT.match(line)):
                    line = kept[0]
                yield line.strip()

    def _data_lines(self) -> Iterator[str]:
        return islice(self._lines(), len(self._header), None)

    def _plain_header(self) -> list[str]:
        header: list[str] = []
        for line in self._lines():
            keyword = line[:10].lower()
            if keyword.startswith("@data"):
                return [*header, "@data"]
            if keyword.startswith("@attribute"):
                header.append(self._plain_attribute(line))
            else:
                header.append("@relation unused" if keyword.startswith("@relation") else "")
        raise self._invalid("it has no @data line")

    def _plain_attribute(self, line: str) -> str:
        """Notes the attribute's name, and declares it under its position."""
        declared = ATTRIBUTE.fullmatch(line)
        name, kind = declared.groups() if declared else ("", "")
        if plain := PLAIN_TYPE.match(kind):
            # To Weka an integer is any number, but liac-arff would cut off its fraction.
            kind = plain[1].lower().replace("date", "string").replace("integer", "numeric")
        elif not NOMINAL_TYPE.fullmatch(kind):
            raise self._invalid(f"line {self._last_line} declares no type that can be read: {line!r:.80}")
        self.names.append(_unquoted(name))
        return f"@attribute column{len(self.names)} {kind}"

    def _rows(self, layout: int) -> Iterator[Any]:
        lines = chain(self._header, self._data_lines())
        with self.explaining_faults():
            yield from arff.load(lines, encode_nominal=True, return_type=layout)["data"]


def _unquoted(name: str) -> str:
    if not re.fullmatch(QUOTED, name):
        return name
    return ESCAPE.sub(lambda escape: CONTROLS.get(escape[1], escape[1]), name[1:-1])


def _reason(error: Exception, last_line: int) -> str:
    # The parser knows the line of a fault only in the header.
    if getattr(error, "line", 0) < 0:
        error.line = last_line  # type: ignore[attr-defined]
    try:
        return str(error)
    except (TypeError, ValueError):
        # The parser builds its message with %, which fails when the offending value holds one.
        return f"{type(error).__name__} at line {last_line}"


def _column(values: tuple[object, ...], kind: str | list[str]) -> pa.Array:
    if isinstance(kind, list):
        return pa.DictionaryArray.from_arrays(pa.array(values, pa.int32()), pa.array(kind, pa.string()))
    return pa.array(values, pa.float64() if kind in NUMERIC else pa.string())
