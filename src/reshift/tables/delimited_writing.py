"""Writing CSV and its relatives. Cells that were read from such a file come back byte for byte."""

import codecs
import csv
import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from reshift.core.arrays import Floats
from reshift.storage.formulas import FORMULA_START, GUARD, NEGATIVE_NUMBER
from reshift.tables.table import QUOTED, Changes, Dialect, Table, any_match, unquoted
from reshift.tables.values import as_text, changed_column, value_as_text


class DelimitedWriter:
    def __init__(self, stream: BinaryIO, head: Table, suffix: str) -> None:
        dialect = head.dialect or Dialect()
        # A .csv file may use any separator, but one that was read as .tsv is being converted.
        converted = suffix == ".csv" and dialect.separator in "\t " and ".csv" not in Path(head.source.lower()).suffixes
        separator = "\t" if suffix == ".tsv" else "," if converted else dialect.separator
        self._stream, self._head, self._dialect = stream, head, replace(dialect, separator=separator)
        self._was_delimited = head.dialect is not None and not dialect.from_workbook
        self._same_separator = dialect.separator == separator
        self._encoder = codecs.getincrementalencoder(dialect.encoding)()
        self._started = False
        self._decimal_mark = ""

    def write(self, piece: Table, changes: Changes) -> None:
        if not self._started:
            self._started = True
            self._write_header(piece)
        if not len(piece):
            return
        self._decimal_mark = self._decimal_mark or self._decimal_mark_in(piece, changes)
        self._write(self._rows(list(self._columns(piece, changes))))

    def _write_header(self, piece: Table) -> None:
        self._stream.write(self._encoder.encode(self._preamble()))
        if piece.has_header or piece.dialect is None:
            names, known = piece.cells.column_names, self._head.cells.num_columns
            row = pa.concat_arrays(
                [self._kept(pa.array(names[:known], pa.string())), self._new_text(pa.array(names[known:], pa.string()))]
            )
            self._write((self._dialect.separator.join(row.to_pylist()) + self._dialect.newline).encode())

    def _preamble(self) -> str:
        if not self._dialect.from_workbook:
            return self._dialect.preamble
        titles = csv.reader(io.StringIO(self._dialect.preamble, newline=""))
        rows = [self._new_text(pa.array(row, pa.string())).to_pylist() for row in titles]
        return "".join(self._dialect.separator.join(row) + self._dialect.newline for row in rows)

    def _write(self, utf8: bytes | memoryview) -> None:
        is_utf8 = codecs.lookup(self._dialect.encoding).name == "utf-8"
        self._stream.write(utf8 if is_utf8 else self._encoder.encode(str(utf8, "utf-8")))

    def _decimal_mark_in(self, piece: Table, changes: Changes) -> str:
        """By the columns of numbers that are replaced or, if those hold only whole numbers, by the others."""
        if piece.dialect is None:
            return "."
        own = [piece.cells[column] for column, new in changes.items() if isinstance(new, np.ndarray)]
        if any(any_match(cells, "[.,]") for cells in own) or "," in (piece.dialect.separator, self._dialect.separator):
            return "," if any(any_match(cells, ",") for cells in own) else "."
        return "," if any(any_match(cells, r"^-?\d+,(\d\d?|\d{4,})$") for cells in piece.cells.columns) else "."

    def _columns(self, piece: Table, changes: Changes) -> Iterator[pa.Array]:
        """Neighbouring columns of new numbers come as one, which is much faster, if they need no further care."""

        def needs_care(place: int) -> bool:
            new = changes.get(place)
            if not isinstance(new, np.ndarray) or self._decimal_mark != "." or np.isnan(new).any():
                return True
            return piece.dialect is not None and any(_may_hold(old, QUOTED) for old in piece.cells[place].chunks)

        for careful, places in groupby(range(piece.cells.num_columns), needs_care):
            if careful:
                yield from (self._column(piece.cells[place], changes.get(place)) for place in places)
            else:
                yield _shortest([np.asarray(changes[place]) for place in places], self._dialect.separator)

    def _column(self, cells: pa.ChunkedArray, new: Any) -> pa.Array:
        old = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
        if new is None:
            return self._kept(old)
        if isinstance(new, np.ndarray):
            written, gaps = self._numbers(new, old), np.isnan(new)
        elif self._head.dialect is None:
            return self._kept(changed_column(cells, new))
        else:
            new = pa.array(map(value_as_text, new), pa.string()) if isinstance(new, list) else new
            written, gaps = self._new_text(as_text(new)), new.is_null().to_numpy(zero_copy_only=False)
        return pc.if_else(gaps, self._kept(old), written) if gaps.any() else written

    def _kept(self, cells: pa.Array) -> pa.Array:
        if self._head.dialect is None:
            is_number = pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)
            return as_text(cells).fill_null("") if is_number else self._new_text(as_text(cells))
        cells = cells.fill_null("") if cells.null_count else cells
        if not self._was_delimited:
            return self._new_text(unquoted(cells))
        if self._same_separator and not _may_hold(cells, QUOTED):
            return cells
        quoted = pc.starts_with(cells, QUOTED)
        return _in_quotes(unquoted(cells), quoted if self._same_separator else pc.or_(quoted, self._need_quotes(cells)))

    def _new_text(self, text: pa.Array) -> pa.Array:
        text = _guarded(text.fill_null(""))
        return _in_quotes(text, self._need_quotes(text))

    def _need_quotes(self, text: pa.Array) -> pa.Array:
        return pc.match_substring_regex(text, f'[\\x{{{ord(self._dialect.separator):x}}}"\r\n]')

    def _numbers(self, numbers: Floats, old: pa.Array) -> pa.Array:
        written = _shortest([numbers], self._dialect.separator)
        if self._head.dialect is None:
            return written
        if self._decimal_mark != ".":
            written = pc.replace_substring(written, ".", self._decimal_mark)
        if self._decimal_mark == self._dialect.separator:
            return _in_quotes(written, pc.or_(pc.starts_with(old, QUOTED), self._need_quotes(written)))
        return _in_quotes(written, pc.starts_with(old, QUOTED)) if _may_hold(old, QUOTED) else written

    def _rows(self, columns: list[pa.Array]) -> memoryview:
        # A second join would copy everything again, so each row ends in a separator that is then overwritten.
        first, rest = self._dialect.newline[0], self._dialect.newline[1:]
        rows = pc.binary_join_element_wise(*columns, rest, self._dialect.separator)
        _, offsets, content = rows.buffers()
        ends = np.frombuffer(offsets, np.int32, len(rows) + 1)[1:]
        np.frombuffer(content, np.uint8)[ends - len(self._dialect.newline)] = ord(first)
        return _content(rows)


def _shortest(columns: list[Floats], separator: str) -> pa.Array:
    """Each row's numbers in the shortest text that reads back as them. orjson is three times as fast as Arrow."""
    numbers = np.stack(columns, 1, dtype=float).ravel()
    listed = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)
    if (numbers == np.floor(numbers)).any():
        listed = listed.replace(b".0,", b",").replace(b".0]", b"]")
    commas = np.flatnonzero(np.frombuffer(listed, np.uint8) == ord(","))
    if separator != "," and len(columns) > 1:
        listed = listed.replace(b",", separator.encode())
    # Each row is cut out with the bracket or comma before it.
    edges = np.concatenate([[0], commas[len(columns) - 1 :: len(columns)], [len(listed) - 1]], dtype=np.int32)
    rows = pa.Array.from_buffers(pa.binary(), len(edges) - 1, [None, pa.py_buffer(edges), pa.py_buffer(listed)])
    return pc.binary_slice(rows, 1, len(listed)).view(pa.string())


def _content(text: pa.Array) -> memoryview:
    """The cells end to end."""
    _, offsets, content = text.buffers()
    edges = np.frombuffer(offsets, np.int32)
    return memoryview(content or b"")[edges[text.offset] : edges[text.offset + len(text)]]


def _may_hold(text: pa.Array, character: str) -> bool:
    return bool((np.frombuffer(_content(text), np.uint8) == ord(character)).any())


def _in_quotes(text: pa.Array, chosen: pa.Array) -> pa.Array:
    if not chosen.true_count:
        return text
    escaped = pc.replace_substring(text, '"', '""') if _may_hold(text, '"') else text
    return pc.if_else(chosen, pc.binary_join_element_wise('"', escaped, '"', ""), text)


def _guarded(text: pa.Array) -> pa.Array:
    formulas = pc.match_substring_regex(text, FORMULA_START)
    if not formulas.true_count:
        return text
    formulas = pc.and_not(formulas, pc.match_substring_regex(text, NEGATIVE_NUMBER))
    return pc.if_else(formulas, pc.binary_join_element_wise(GUARD, text, ""), text)
