"""A folder of Parquet files with Hive partitions, as one table that is written back file for file."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, product
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from reshift.core.errors import InputError, one_line, restating
from reshift.storage.atomic import replacing
from reshift.tables.parquet import explaining_damage, parquet_pieces, write_parquet
from reshift.tables.table import Changes, Edits, Pieces, Table

# Only such a table's log says which of its files count: the others hold deleted or unfinished rows.
LOGS = {
    "_delta_log": "Delta Lake",
    ".hoodie": "Hudi",
    "_spark_metadata": "Spark streaming",
    "metadata/*.metadata.json*": "Iceberg",
}
# Schedulers wait for this mark of a finished folder.
FINISHED = "_SUCCESS"
# Hadoop leaves such an empty file in a bucket for each folder.
MARKER = "_$folder$"
NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def files_in(folder: Path) -> list[Path]:
    """All but those under a name that starts with _ or a dot, which by custom hold no rows."""

    def fail(error: OSError) -> None:
        raise error

    files = []
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        folders[:] = [name for name in folders if name[0] not in "._" or (name[0] == "_" and "=" in name)]
        files += [Path(parent, name) for name in names if name[0] not in "._" and not name.endswith(MARKER)]
    # A partition such as _day=1 was set aside, unless all the files are in such partitions.
    shown = [file for file in files if all(part[0] != "_" for part in file.relative_to(folder).parts)]
    return sorted(shown or files, key=Path.as_posix)


def _partition_of(place: Path) -> dict[str, str | None]:
    """As text, so that zip=01234 keeps its zero."""
    pairs = (part.split("=", 1) for part in place.parent.parts if "=" in part)
    return {unquote(key): None if value == NO_VALUE else unquote(value, errors="strict") for key, value in pairs}


def folder_pieces(path: Path) -> Pieces:
    places = [file.relative_to(path) for file in files_in(path)]
    inner = {path / parent for place in places for parent in place.parents}
    for folder, (log, kind) in product({path, *inner, *path.resolve().parents}, LOGS.items()):
        if any(folder.glob(log)):
            raise InputError(f"{path}: only its {kind} log says which files count; export it to plain Parquet")
    if not places:
        raise InputError(f"{path} is a folder with no Parquet files")
    try:
        keys = dict.fromkeys(key for place in places for key in _partition_of(place))
        schemas = [schema for schema, _ in groupby(_schema_of(path / place) for place in places)]
        stored = pa.unify_schemas(schemas, promote_options="permissive")
    except UnicodeDecodeError:
        raise InputError(f"{path}: the name of a partition is not UTF-8; rename it") from None
    except pa.ArrowException as error:
        raise InputError(f"{path}: its files disagree on a column's type ({one_line(error)})") from None
    only_in_paths = [pa.field(key, pa.string()) for key in keys if key not in stored.names]
    schema = pa.schema([field.with_nullable(True) for field in (*stored, *only_in_paths)])

    def pieces() -> Iterator[Table]:
        for place in places:
            with (path / place).open("rb") as file:
                for piece in parquet_pieces(file, str(path / place)):
                    yield _widened(piece, schema, path, place)

    return pieces


def _schema_of(path: Path) -> pa.Schema:
    if not path.is_file():
        raise InputError(f"{path} is a broken link, or no file; fetch it, or remove it")
    with path.open("rb") as file, explaining_damage(str(path)):
        if file.read(4) != b"PAR1":
            raise InputError(f"{path} is not Parquet, and a folder must hold only Parquet files")
        return pq.read_schema(file)


def _widened(piece: Table, schema: pa.Schema, folder: Path, place: Path) -> Table:
    """With every column of the folder, in one order. Its own columns keep their types."""
    assert piece.part is not None
    own, partition = set(piece.part.names), _partition_of(place)
    fields = [piece.cells.field(field.name) if field.name in own else field for field in schema]
    problem = f"{piece.source}: its partition does not fit the type that other files give that column"
    with restating(pa.ArrowException, before=f"{problem} (", after="); give the column one type"):
        columns = [
            piece.cells[field.name] if field.name in own else _repeated(partition.get(field.name), field, len(piece))
            for field in fields
        ]
    cells = pa.Table.from_arrays(columns, schema=pa.schema(fields, piece.cells.schema.metadata))
    part, in_file = replace(piece.part, path=place), piece.row_number
    return Table(str(folder), cells, row_number=lambda row: f"{in_file(row)} of {place}", part=part)


def _repeated(value: str | None, field: pa.Field, rows: int) -> pa.Array:
    return pa.nulls(rows, field.type) if value is None else pa.repeat(value, rows).cast(field.type)


def write_folder(folder: Path, original: Path, edits: Edits) -> None:
    def place_of(edit: tuple[Table, Changes]) -> Path:
        piece, changes = edit
        assert piece.part is not None and piece.part.path is not None
        if fixed := {piece.cells.field(column).name for column in changes} & _partition_of(piece.part.path).keys():
            raise InputError(f"{piece.source}: {min(fixed)!r} names a partition, so it cannot be rewritten")
        return folder / piece.part.path

    for path, own in groupby(edits, place_of):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as stream:
            write_parquet(stream, own, as_part=True)
    if (original / FINISHED).is_file():
        (folder / FINISHED).touch()
