"""Where the table stands in a delimited file, and what separates its cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from reshift.core.errors import InputError
from reshift.core.names import is_missing, plain
from reshift.tables.table import NUMBER, Layout

# In order of preference: a comma may also be a decimal mark.
SEPARATORS = "\t;|,"
SAMPLE_RECORDS = 200
FRACTION = re.compile(r"\s*(0?[.,]\d+|\d[.,]?\d*[eE]-\d+)\s*")
SHEET_ERROR = re.compile(r"\s*#[A-Z/0]+[!?]\s*")
# NumPy's savetxt writes this before a header.
COMMENT = "# "


@dataclass(frozen=True)
class Record:
    # Counted from 1, as a spreadsheet would show it.
    number: int
    start: int
    cells: list[str]
    lines: int = 1

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def numbers(self) -> list[float] | None:
        """Its cells, if each is a number. A separator may trail them."""
        cells = [cell.strip().replace(",", ".") for cell in self.cells]
        if len(cells) > 2 and not cells[-1]:
            cells.pop()
        return list(map(float, cells)) if all(re.match(NUMBER, cell) for cell in cells) else None


def find_start(text: str, source: str, layout: Layout) -> tuple[str, Record, bool]:
    """From the beginning of a file: its separator, its table's first record, and whether that is a header."""
    separator, fitting = _split(text, layout)
    if not fitting:
        raise InputError(f"{source} is empty{f' from row {layout.header_row} on' if layout.header_row else ''}")
    if layout.header_row and fitting[0].number != layout.header_row:
        raise InputError(f"{source}: row {layout.header_row} is not as wide as the rows below it (--header-row)")
    if layout.header_row is not None:
        return separator, fitting[0], layout.header_row > 0
    if layout.heading is not None:
        for record in fitting:
            if record.filled > 1 and plain(layout.heading) in map(plain, record.cells):
                return separator, record, True
    first = _header_among(fitting)
    return separator, first, _is_header(first, fitting, text, source)


def _records(text: str, separator: str, layout: Layout) -> Iterator[Record]:
    """The records that hold anything, from the header's row on if that is known."""
    stream = io.StringIO(text, newline="")
    reader = csv.reader(stream, delimiter=separator, quoting=csv.QUOTE_NONE if layout.quotes == "text" else 0)
    start = line = 0
    try:
        for number, cells in enumerate(reader, 1):
            record = Record(number, start, cells, reader.line_num - line)
            if record.filled and number >= (layout.header_row or 0):
                yield record
            start, line = stream.tell(), reader.line_num
    except csv.Error:
        # A cell past the csv module's size limit. The real parser judges the rest.
        return


def _sample(text: str, separator: str, layout: Layout) -> list[Record]:
    """The first records. Above a matrix of numbers, NumPy's comment mark is no part of the first name."""
    sample = list(islice(_records(text, separator, layout), SAMPLE_RECORDS))
    if not any(record.numbers for record in sample):
        return sample
    for place, record in enumerate(sample):
        if text.startswith(COMMENT, record.start):
            cells = separator.join(record.cells).removeprefix(COMMENT).split(separator)
            sample[place] = Record(record.number, record.start + len(COMMENT), cells)
    return sample


def _of_usual_width(sample: list[Record]) -> list[Record]:
    widths = Counter(len(record.cells) for record in sample if len(record.cells) > 1)
    return [record for record in sample if widths and len(record.cells) == widths.most_common(1)[0][0]]


def _split(text: str, layout: Layout) -> tuple[str, list[Record]]:
    """The separator under which records of one width cover the most lines, and those records."""
    if layout.separator is not None:
        sample = _sample(text, layout.separator, layout)
        return layout.separator, _of_usual_width(sample) or sample
    candidates = {}
    for separator in (each for each in SEPARATORS if each in text):
        sample = _sample(text, separator, layout)
        fitting = _of_usual_width(sample)
        # Under its header, one column of decimal commas looks like two columns of digits.
        one_column = sample[:1] != fitting[:1] and all(
            re.fullmatch(r"\s*[01],\d+([eE]-?\d+)?\s*", separator.join(record.cells)) for record in fitting
        )
        # One column may hold the character once, by chance.
        stray = len(fitting) < sum(len(record.cells) == 1 for record in sample[1:]) and len(fitting) < 2
        if fitting and not (one_column or stray):
            candidates[separator] = fitting
    if candidates:
        return max(candidates.items(), key=lambda each: sum(record.lines for record in each[1]))
    # Spaces also stand inside names, so they separate only where numbers show it.
    spaced = _of_usual_width(_sample(text, " ", layout))
    if (spaced and _holds_a_fraction(spaced[-1]) and spaced[-1].filled > 1) or any(each.numbers for each in spaced):
        return " ", spaced
    # There is one column, so any character that the text lacks will do.
    unused = next((each for each in ",;\t|" if each not in text), "\x1f")
    return unused, _sample(text, unused, layout)


def _header_among(fitting: list[Record]) -> Record:
    if len(fitting[0].cells) == 1:
        # One column's name stands just above its first number or gap.
        data = (place for place, record in enumerate(fitting) if record.numbers or is_missing(record.cells[0]))
        return fitting[max(next(data, 1) - 1, 0)]
    # A title saved by a spreadsheet is padded to full width, but fills few cells.
    usual = sorted(record.filled for record in fitting)[len(fitting) // 2]
    place = next(place for place, record in enumerate(fitting) if record.filled >= max(usual - 1, min(usual, 2)))
    # A title may also hold separators of its own. Then the next record is the one with the names.
    while place + 2 < len(fitting) and _is_all_names(fitting[place + 1], fitting[place + 2 :], usual):
        place += 1
    # An unnamed index beside one named column makes a header of one cell.
    return fitting[place - 1] if place and _holds_a_fraction(fitting[place]) else fitting[place]


def _is_all_names(record: Record, below: list[Record], usual: int) -> bool:
    """Whether nearly every cell is a word that its column does not repeat. Gaps and a sheet's errors are no names."""
    names = [cell.strip() for cell in record.cells if cell.strip()]
    if len(set(names)) < max(len(names), usual - 1) or not all(re.match(r"\W*[^\W\d]", name) for name in names):
        return False
    columns = list(zip(record.cells, zip(*(each.cells for each in below), strict=True), strict=True))
    if any(cell.strip() and cell in under for cell, under in columns):
        return False
    over_numbers = [cell for cell, under in columns if any(re.match(r"\W*\d", each) for each in under)]
    over_fractions = [cell for cell, under in columns if FRACTION.fullmatch(under[0])]
    return not all(is_missing(cell) or SHEET_ERROR.fullmatch(cell) for cell in over_fractions or over_numbers)


def _holds_a_fraction(record: Record) -> bool:
    return any(FRACTION.fullmatch(cell) for cell in record.cells)


def _is_header(first: Record, fitting: list[Record], text: str, source: str) -> bool:
    """Whether the table's first record names the columns. If not, the table is a plain matrix."""
    numbers, where = first.numbers, f"{source}: row {first.number}"
    titled = any(line.strip() and not line.startswith("#") for line in text[: first.start].splitlines())
    if (numbers is None or titled) and _holds_a_fraction(first):
        raise InputError(
            f"{where} holds numbers, but no row above it names every column; if there is no header, pass "
            "--header-row 0 (from R's write.table, pass row.names=FALSE)"
        )
    # Words are names, and so are numbers under a title or after NumPy's comment mark.
    if numbers is None or titled or text.endswith(COMMENT, 0, first.start):
        return True
    # Numbers that name classes are whole and distinct, and are not percentages.
    if not all(map(float.is_integer, numbers)) or len(set(numbers)) < len(numbers) or sum(numbers) == 100:
        return False
    if set(numbers) <= {0, 1} and fitting[-1].numbers and not text.startswith('"', first.start):
        # pandas heads an array 0,1 and writes 0.0 below. Where rows are bare digits, the first may be one of them.
        in_digits = [each for each in fitting if each.numbers and "".join(each.cells).replace(" ", "").isdigit()]
        if numbers != list(range(len(numbers))) or in_digits != [first]:
            raise InputError(
                f"{where} may be a header or a row of probabilities; pass --header-row {first.number} if it names "
                "the classes, or --header-row 0 if it is data"
            )
    return True
