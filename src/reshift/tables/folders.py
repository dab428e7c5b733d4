"""A folder of Parquet files with Hive partitions, as one table that is written back file for file."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import groupby, product
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from reshift.core.errors import InputError, one_line
from reshift.storage.atomic import new_folder, replacing
from reshift.tables.parquet import ParquetWriter, explaining_damage, parquet_pieces
from reshift.tables.table import Changes, Table, Write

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


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        places = [file.relative_to(path) for file in files_in(path)]
        inner = {path / parent for place in places for parent in place.parents}
        for folder, (log, kind) in product({path, *inner, *path.resolve().parents}, LOGS.items()):
            if any(folder.glob(log)):
                raise InputError(f"{path}: only its {kind} log says which files count; export it to plain Parquet")
        if not places:
            raise InputError(f"{path} is a folder with no Parquet files")
        try:
            self._partitions = {place: _partition_of(place) for place in places}
        except UnicodeDecodeError:
            raise InputError(f"{path}: the name of a partition is not UTF-8; rename it") from None
        schemas = [schema for schema, _ in groupby(map(self._schema_of, self._partitions))]
        try:
            stored = pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(f"{path}: its files disagree on a column's type ({one_line(error)})") from None
        keys = dict.fromkeys(key for partition in self._partitions.values() for key in partition)
        only_in_paths = [pa.field(key, pa.string()) for key in keys if key not in stored.names]
        self._schema = pa.schema([field.with_nullable(True) for field in (*stored, *only_in_paths)])

    def _schema_of(self, place: Path) -> pa.Schema:
        if not (self._path / place).is_file():
            raise InputError(f"{self._path / place} is a broken link, or no file; fetch it, or remove it")
        with (self._path / place).open("rb") as file:
            if file.read(4) != b"PAR1":
                raise InputError(f"{self._path / place} is not Parquet, and a folder must hold only Parquet files")
            with explaining_damage(str(self._path / place)):
                return pq.read_schema(file)

    def pieces(self) -> Iterator[Table]:
        for place, partition in self._partitions.items():
            with (self._path / place).open("rb") as file:
                for piece in parquet_pieces(file, str(self._path / place)):
                    yield self._widened(piece, place, partition)

    def _widened(self, piece: Table, place: Path, partition: dict[str, str | None]) -> Table:
        """With every column of the folder, in one order. Its own columns keep their types."""
        assert piece.part is not None
        own = set(piece.part.names)
        fields = [piece.cells.field(field.name) if field.name in own else field for field in self._schema]
        try:
            columns = [
                piece.cells[name] if name in own else _repeated(partition.get(name), field, len(piece))
                for name, field in zip(self._schema.names, fields, strict=True)
            ]
        except pa.ArrowException as error:
            problem = f"its partition does not fit the type that other files give that column ({one_line(error)})"
            raise InputError(f"{piece.source}: {problem}; give the column one type") from None
        cells = pa.Table.from_arrays(columns, schema=pa.schema(fields, piece.cells.schema.metadata))
        part = replace(piece.part, path=place, partition=list(partition))
        in_file = piece.row_number
        return Table(str(self._path), cells, row_number=lambda row: f"{in_file(row)} of {place}", part=part)


def _repeated(value: str | None, field: pa.Field, rows: int) -> pa.Array:
    return pa.nulls(rows, field.type) if value is None else pa.repeat(value, rows).cast(field.type)


@contextmanager
def writing_folder(path: Path, original: Path) -> Iterator[Write]:
    with new_folder(path) as draft, ExitStack() as current:
        writers: dict[Path, ParquetWriter] = {}

        def write(piece: Table, changes: Changes) -> None:
            assert piece.part is not None and piece.part.path is not None
            if fixed := {piece.cells.column_names[column] for column in changes}.intersection(piece.part.partition):
                raise InputError(f"{piece.source}: {min(fixed)!r} names a partition, so it cannot be rewritten")
            if piece.part.path not in writers:
                current.close()
                writers.clear()
                (draft / piece.part.path).parent.mkdir(parents=True, exist_ok=True)
                stream = current.enter_context(replacing(draft / piece.part.path))
                writers[piece.part.path] = current.enter_context(ParquetWriter(stream, as_part=True))
            writers[piece.part.path].write(piece, changes)

        yield write
        if (original / FINISHED).is_file():
            (draft / FINISHED).touch()
