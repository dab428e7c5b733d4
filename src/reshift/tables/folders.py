"""A folder of Parquet files with Hive partitions, as one table that is written back file for file."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from reshift.core.errors import InputError, one_line
from reshift.storage.atomic import new_folder, replacing
from reshift.tables.parquet import ParquetWriter, explaining_damage, parquet_pieces
from reshift.tables.table import Changes, Table, Write

# Such a table keeps its deleted rows in files that only its log tells from the others.
LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}
# Schedulers wait for this mark of a finished folder.
FINISHED = "_SUCCESS"
# Hadoop leaves such an empty file in a bucket for each folder.
MARKER = "_$folder$"


def files_in(folder: Path) -> list[Path]:
    """All but those under a name that starts with _ or a dot, which by custom hold no rows."""
    # With a schema given, no file is opened.
    found = ds.dataset(folder.absolute(), pa.schema([]), "parquet", ignore_prefixes=["."]).files
    files = [Path(name) for name in found if not name.endswith(MARKER)]
    hidden = {file: [part for part in file.relative_to(folder.absolute()).parts if part[0] == "_"] for file in files}
    # A partition such as _day=1 was set aside, unless all the files are in such partitions.
    return [file for file in files if not hidden[file]] or [
        file for file in files if all("=" in part for part in hidden[file])
    ]


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        for log, kind in LOGS.items():
            if any((each / log).is_dir() for each in (path, *path.resolve().parents)):
                raise InputError(f"{path} is a {kind} table, whose files may hold deleted rows; export it to Parquet")
        files = files_in(path)
        places = [file.relative_to(path.absolute()) for file in files]
        if not places:
            raise InputError(f"{path} is a folder with no Parquet files")
        keys = {part.partition("=")[0]: None for place in places for part in place.parent.parts if "=" in part}
        # As text, so that zip=01234 keeps its zero.
        partitioning = ds.partitioning(pa.schema([(unquote(key), pa.string()) for key in keys]), flavor="hive")
        try:
            dataset = ds.dataset(
                files,
                partitioning.schema,
                "parquet",
                partitioning=partitioning,
                partition_base_dir=path.absolute().as_posix(),
            )
            self._partitions = {
                Path(file.path).relative_to(path.absolute()): ds.get_partition_keys(file.partition_expression)
                for file in dataset.get_fragments()
            }
        except pa.ArrowException as error:
            raise InputError(f"{path}: the names of its partitions cannot be read ({one_line(error)})") from None
        schemas = [schema for schema, _ in groupby(map(self._schema_of, self._partitions))]
        try:
            stored = pa.unify_schemas(schemas, promote_options="permissive")
        except pa.ArrowException as error:
            raise InputError(f"{path}: its files disagree on a column's type ({one_line(error)})") from None
        only_in_paths = [field for field in partitioning.schema if field.name not in stored.names]
        self._schema = pa.schema([field.with_nullable(True) for field in (*stored, *only_in_paths)])

    def _schema_of(self, place: Path) -> pa.Schema:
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
        columns = [
            piece.cells[field.name] if field.name in own else _repeated(partition.get(field.name), field, len(piece))
            for field in fields
        ]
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
