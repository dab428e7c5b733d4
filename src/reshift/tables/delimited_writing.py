"""Writing CSV and its relatives. Cells that were read from such a file come back byte for byte."""

import codecs
import csv
import io
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from reshift.core.arrays import Floats
from reshift.storage.formulas import FORMULA_START, GUARD, NEGATIVE_NUMBER
from reshift.tables.table import QUOTED, Changes, Dialect, Edits, Table, any_match, unquoted
from reshift.tables.values import as_text, changed_column, value_as_text


class DelimitedWriter:
    def __init__(self, head: Table, suffix: str) -> None:
        self._head, self._dialect = head, head.dialect or Dialect()
        old = self._dialect.separator
        # A .csv file may use any separator, but one that was read as .tsv is being converted.
        converted = suffix == ".csv" and old in "\t " and ".csv" not in Path(head.source.lower()).suffixes
        self._separator = "\t" if suffix == ".tsv" else "," if converted else old
        self._decimal_mark = "" if head.dialect else "."

    def write(self, stream: BinaryIO, edits: Edits) -> None:
        encode = codecs.getincrementalencoder(self._dialect.encoding)().encode
        is_utf8 = codecs.lookup(self._dialect.encoding).name == "utf-8"
        write = stream.write if is_utf8 else lambda rows: stream.write(encode(str(rows, "utf-8")))
        for place, (piece, changes) in enumerate(edits):
            if not place:
                stream.write(encode(self._titles() + self._header(piece)))
            if len(piece):
                self._decimal_mark = self._decimal_mark or self._decimal_mark_in(piece, changes)
                write(self._rows(piece, changes))

    def _rows(self, piece: Table, changes: Changes) -> pa.Buffer:
        *columns, last = self._columns(piece, changes)
        last = pc.binary_join_element_wise(last, self._dialect.newline, "")
        # A new array holds its cells end to end. To join them would copy them all again.
        return pc.binary_join_element_wise(*columns, last, self._separator).buffers()[2]

    def _titles(self) -> str:
        if not self._dialect.from_workbook:
            return self._dialect.preamble
        return "".join(self._line([], row) for row in csv.reader(io.StringIO(self._dialect.preamble, newline="")))

    def _header(self, piece: Table) -> str:
        names, known = piece.cells.column_names, self._head.cells.num_columns
        return self._line(names[:known], names[known:]) if piece.has_header or piece.dialect is None else ""

    def _line(self, kept: list[str], new: list[str]) -> str:
        cells = pa.concat_arrays([self._kept(pa.array(kept, pa.string())), self._new_text(pa.array(new, pa.string()))])
        return self._separator.join(cells.to_pylist()) + self._dialect.newline

    def _decimal_mark_in(self, piece: Table, changes: Changes) -> str:
        """By the columns of numbers that are replaced or, if those hold only whole numbers, by the others."""
        own = [piece.cells[column] for column, new in changes.items() if isinstance(new, np.ndarray)]
        if any(any_match(cells, "[.,]") for cells in own) or "," in (self._dialect.separator, self._separator):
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
                yield _shortest([np.asarray(changes[place]) for place in places], self._separator)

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
        text = as_text(cells).fill_null("")
        if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
            return text
        if self._head.dialect is None or self._dialect.from_workbook:
            return self._new_text(unquoted(text) if self._dialect.from_workbook else text)
        if self._separator != self._dialect.separator:
            return _in_quotes(unquoted(text), pc.or_(pc.starts_with(text, QUOTED), self._need_quotes(text)))
        return _in_quotes(unquoted(text), pc.starts_with(text, QUOTED)) if _may_hold(text, QUOTED) else text

    def _new_text(self, text: pa.Array) -> pa.Array:
        text = _guarded(text.fill_null(""))
        return _in_quotes(text, self._need_quotes(text))

    def _need_quotes(self, text: pa.Array) -> pa.Array:
        return pc.match_substring_regex(text, f'[\\x{{{ord(self._separator):x}}}"\r\n]')

    def _numbers(self, numbers: Floats, old: pa.Array) -> pa.Array:
        written = _shortest([numbers], self._separator)
        if self._head.dialect is None:
            return written
        if self._decimal_mark != ".":
            written = pc.replace_substring(written, ".", self._decimal_mark)
        quoted = pc.starts_with(old, QUOTED)
        if self._decimal_mark == self._separator:
            quoted = pc.or_(quoted, self._need_quotes(written))
        return _in_quotes(written, quoted)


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


def _may_hold(text: pa.Array, character: str) -> bool:
    """A quick look at all the cells end to end, and at any that a slice left out."""
    return bool((np.frombuffer(text.buffers()[2] or b"", np.uint8) == ord(character)).any())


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
