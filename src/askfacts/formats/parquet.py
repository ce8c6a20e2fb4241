"""Parquet files."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from askfacts.facts import InputError
from askfacts.formats.content import Table
from askfacts.formats.headers import unique_headers
from askfacts.formats.limits import check_cell_count, check_expanded
from askfacts.formats.records import Flattener
from askfacts.formats.source import Source

# Small, because one long text in a dictionary is expanded for every row of a batch.
_BATCH_ROWS = 128


def read_parquet(source: Source) -> list[Table]:
    where = str(source)
    try:
        # Given bytes, the library cannot be led to other files.
        file = pq.ParquetFile(pa.BufferReader(source.bytes()))
        about = file.metadata
        groups = [about.row_group(index) for index in range(about.num_row_groups)]
        chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
        check_cell_count(where, sum(chunk.num_values for chunk in chunks))
        packed = source.path.stat().st_size
        check_expanded(where, sum(chunk.total_uncompressed_size for chunk in chunks), packed)
        columns: list[list[Any]] = [[] for _ in file.schema_arrow.names]
        expanded = 0
        for batch in file.iter_batches(_BATCH_ROWS):
            # Repeated values pack very well; only what long ones add is counted.
            expanded += max(0, batch.nbytes - 64 * batch.num_rows * batch.num_columns)
            check_expanded(where, expanded, packed)
            for column, array in zip(columns, batch.columns, strict=True):
                column += _values(array)
    except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        cause = " ".join(str(error).split())[:100]
        raise InputError(f"{source}: not readable as Parquet ({cause}); save it again") from None
    fields = dict(zip(unique_headers(file.schema_arrow.names), columns, strict=True))
    index = fields.get("__index_level_0__")  # where pandas keeps the row numbers of a subset
    if index and all(isinstance(label, int) for label in index):
        del fields["__index_level_0__"]
    flattener = Flattener(where)
    flattener.add(source.stem, fields, range(1, about.num_rows + 1))
    return flattener.tables


def _values(array: Any) -> list[Any]:
    if pa.types.is_float32(array.type):  # widened directly, 0.1 would be 0.10000000149
        array = array.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_timestamp(array.type):
        array = array.cast(pa.timestamp("us", array.type.tz), safe=False)
    return list(array.to_pylist(maps_as_pydicts="strict"))
