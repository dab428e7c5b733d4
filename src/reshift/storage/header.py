"""Where the table stands in a delimited file, and what separates its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from reshift.core.errors import InputError

# In order of preference: a comma may also be a decimal mark.
SEPARATORS = "\t;|,"
SAMPLE_RECORDS = 200
SAMPLE_CHARACTERS = 1 << 21
FRACTION = re.compile(r"\s*(0?[.,]\d+|\d[.,]?\d*[eE]-\d+)\s*")


@dataclass(frozen=True)
class Record:
    # Counted from 1, as a spreadsheet would show it.
    number: int
    start: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


def records(text: str, separator: str) -> Iterator[Record]:
    """The records that hold anything."""
    stream = io.StringIO(text, newline="")
    start = 0
    try:
        for number, cells in enumerate(csv.reader(stream, delimiter=separator), 1):
            record = Record(number, start, cells)
            if record.filled:
                yield record
            start = stream.tell()
    except csv.Error:
        # A cell past the csv module's size limit. The real parser judges the rest.
        return


def find_header(text: str, source: str) -> tuple[str, Record]:
    """The separator under which the most records have one width, and the first full record of that width."""
    head = text[:SAMPLE_CHARACTERS]
    best: tuple[str, list[Record]] | None = None
    for separator in (each for each in SEPARATORS if each in head):
        sample = list(islice(records(head, separator), SAMPLE_RECORDS))
        widths = Counter(len(record.cells) for record in sample if len(record.cells) > 1)
        if not widths:
            continue
        width = widths.most_common(1)[0][0]
        fitting = [record for record in sample if len(record.cells) == width]
        # Under its header, one column of decimal commas looks like two columns of digits.
        one_column = sample[0] not in fitting and all(
            re.fullmatch(r"\s*[01],\d+([eE]-?\d+)?\s*", separator.join(record.cells)) for record in fitting
        )
        stray = len(fitting) < sum(len(record.cells) == 1 for record in sample[1:]) and len(fitting) < 2
        if not (one_column or stray) and (best is None or len(fitting) > len(best[1])):
            best = separator, fitting

    if best is None:
        separator = next((each for each in ",;\t|" if each not in head), "\x1f")
        lines = list(islice(records(head, separator), SAMPLE_RECORDS))
        if not lines:
            raise InputError(f"{source} is empty")
        first_number = next((place for place, line in enumerate(lines) if _is_number(line.cells[0])), 1)
        header = lines[max(first_number - 1, 0)]
    else:
        separator, fitting = best
        header = _header_among(fitting)
    if _looks_like_data(header):
        raise InputError(
            f"{source}: row {header.number} holds numbers, but no row above it names every column "
            "(from R's write.table, pass row.names=FALSE)"
        )
    return separator, header


def _header_among(fitting: list[Record]) -> Record:
    # A title saved by a spreadsheet is padded to full width, but fills few cells.
    usual = sorted(record.filled for record in fitting)[len(fitting) // 2]
    place = next(place for place, record in enumerate(fitting) if record.filled >= max(usual - 1, min(usual, 2)))
    # A title may also hold separators of its own. Then the next record is the one with the names.
    while place + 2 < len(fitting) and _is_all_names(fitting[place + 1], usual):
        place += 1
    # An unnamed index beside one named column makes a header of one cell.
    return fitting[place - 1] if place and _looks_like_data(fitting[place]) else fitting[place]


def _is_all_names(record: Record, usual: int) -> bool:
    names = [cell.strip() for cell in record.cells if cell.strip()]
    return len(set(names)) == len(names) >= usual - 1 and all(re.match(r"\W*[^\W\d]", name) for name in names)


def _looks_like_data(record: Record) -> bool:
    return any(FRACTION.fullmatch(cell) for cell in record.cells)


def _is_number(cell: str) -> bool:
    return bool(FRACTION.fullmatch(cell) or re.fullmatch(r"\s*\d+([.,]\d*)?\s*", cell))
