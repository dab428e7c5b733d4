"""Running a query in ZetaSQL, the open-source engine of BigQuery's language."""

from functools import cache
from unittest.mock import patch

import pyarrow as pa
import wasmtime
from zetasql import types
from zetasql.api import CatalogBuilder, TableBuilder, Value
from zetasql.core import ZetaSqlLocalService

KINDS = {
    pa.bool_(): (types.TypeKind.TYPE_BOOL, Value.bool),
    pa.int64(): (types.TypeKind.TYPE_INT64, Value.int64),
    pa.float64(): (types.TypeKind.TYPE_DOUBLE, Value.double),
    pa.string(): (types.TypeKind.TYPE_STRING, Value.string),
}


@cache
def service():
    """The engine is WebAssembly, which takes a minute to compile. So wasmtime keeps the result in the user's cache."""
    config = wasmtime.Config()
    config.cache = True
    with patch("zetasql.core.wasm_client.Config", lambda: config):
        return ZetaSqlLocalService.get_instance()


def _row(values, kinds):
    cells = [
        types.Value() if value is None else make(value).to_proto()
        for value, (_, make) in zip(values, kinds, strict=True)
    ]
    return types.TableData.Row(cell=cells)


def _plain(cell):
    proto = cell.to_proto()
    field = proto.WhichOneof("value")
    return field and getattr(proto, field)


def in_bigquery(query, name, table):
    for place, column in enumerate(table.schema):
        if pa.types.is_timestamp(column.type):
            # The package cannot pass a timestamp in or out, so it travels as text.
            table = table.set_column(place, column.name, table[place].cast(pa.string()))
            typed, printed = (
                f"SELECT * REPLACE (CAST({column.name} AS {kind}) AS {column.name})" for kind in ("TIMESTAMP", "STRING")
            )
            query = f"WITH {name} AS ({typed} FROM {name}) {printed} FROM ({query})"
    kinds, described = [KINDS[each] for each in table.schema.types], TableBuilder(name)
    for column, (kind, _) in zip(table.column_names, kinds, strict=True):
        described.add_column(column, kind)
    # First, since the language options would start it without the cache.
    engine = service()
    language = types.LanguageOptions.maximum_features()
    language.product_mode = types.ProductMode.PRODUCT_EXTERNAL
    functions = types.ZetaSQLBuiltinFunctionOptions(language_options=language)
    rows = [_row(row.values(), kinds) for row in table.to_pylist()]
    response = engine.evaluate_query(
        sql=query,
        options=types.AnalyzerOptions(language_options=language),
        simple_catalog=CatalogBuilder("test").add_table(described.build()).with_builtin_functions(functions).build(),
        table_content={name: types.TableContent(table_data=types.TableData(row=rows))},
    )
    names = [column.name for column in response.prepared.columns]
    return names, [list(map(_plain, row.cell)) for row in response.content.table_data.row]
