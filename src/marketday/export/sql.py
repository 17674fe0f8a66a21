"""Read-only DuckDB SQL over the prices.

DuckDB's own bridge to Polars needs pyarrow, which the basic install does not have. So DuckDB
reads the Parquet files itself, and frames are passed as Arrow C streams.
"""

import glob
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Final

import polars as pl

from marketday.errors import StoreError, UsageError
from marketday.export.readonly import require_read_only
from marketday.read.quotes import QUOTE
from marketday.schema import ROW
from marketday.store import UNREADABLE
from marketday.store.migrations import ADDED_COLUMNS

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation
    from duckdb.sqltypes import DuckDBPyType

SETTINGS: Final = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
NESTED_TYPES: Final = ("array", "list", "map", "struct")
DATE_TYPES: Final = ("date", "timestamp", "timestamp with time zone")
# Polars lacks these types, or would get their raw bytes.
SHOWN_AS_TEXT: Final = frozenset(
    {"bignum", "bit", "blob", "geometry", "interval", "time with time zone", "type", "uhugeint"}
    | {"union", "variant"}
)
_FILE_ERROR: Final = re.compile(r"parquet|TProtocolException|ZSTD", re.IGNORECASE)
_REPAIR_ADVICE: Final = (
    "A data file seems damaged or missing. `marketday mend` rebuilds it from the archive."
)

_QUOTES_VIEW: Final = """
    CREATE VIEW quotes AS
    WITH named AS (
        SELECT prices.* REPLACE (coalesce(name, market, source) AS market)
        FROM prices LEFT JOIN market_aliases ON alias = coalesce(market, source)
    ), placed AS (
        SELECT named.* REPLACE (if(fix.market IS NULL, named.region, known_region) AS region)
        FROM named LEFT JOIN market_regions fix
            ON fix.market = named.market AND fix.region IS NOT DISTINCT FROM named.region
    )
    SELECT {columns} FROM (
        SELECT placed.*, provisional_days.date IS NULL AS final
        FROM placed
        LEFT JOIN provisional_days USING (source, date)
        ANTI JOIN outranked_rows ON {is_outranked}
    )
"""


def query(
    sql: str, prices: Mapping[str, Sequence[Path]], tables: Mapping[str, pl.DataFrame]
) -> Iterator[pl.DataFrame]:
    """The result of one SELECT-like statement, in at least one frame.

    `prices` gives each source's Parquet files, which lack the `source` column. The view `quotes`
    is defined if `tables` has the tables that it needs. Nothing runs, and no error is raised, until
    the first frame is requested.
    """
    import duckdb

    if re.search("[\ud800-\udfff]", sql):
        raise UsageError("The query is not UTF-8. Set the terminal to that encoding.")
    files = {source: [str(path.resolve()) for path in paths] for source, paths in prices.items()}
    with (
        TemporaryDirectory(prefix="marketday-") as spill,
        duckdb.connect(config={**SETTINGS, "temp_directory": spill}) as database,
    ):
        try:
            _define_tables(database, files, tables)
        except (duckdb.Error, OSError, *UNREADABLE) as error:
            raise StoreError(f"The prices cannot be read. {error}\n{_REPAIR_ADVICE}") from error
        _restrict_access(database, [path for paths in files.values() for path in paths])
        try:
            require_read_only(sql, database)
            yield from _frames(_cast_for_polars(database.sql(sql)))
        except (duckdb.Error, pl.exceptions.ComputeError) as error:
            reason = str(error).removeprefix("got external error: ")
            if _FILE_ERROR.search(reason) and not _FILE_ERROR.search(sql):
                raise StoreError(
                    f"The prices cannot be read. {reason}\n{_REPAIR_ADVICE}"
                ) from error
            raise UsageError(f"The query failed. {reason}") from error


@dataclass(frozen=True)
class _ArrowStream:
    """Hides that a frame is from Polars, so that DuckDB does not import pyarrow."""

    frame: pl.DataFrame

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.frame.__arrow_c_stream__(requested_schema)


def _define_tables(
    database: "DuckDBPyConnection",
    files: Mapping[str, list[str]],
    tables: Mapping[str, pl.DataFrame],
) -> None:
    for name, frame in {"no_prices": pl.DataFrame(schema=ROW), **tables}.items():
        database.register("stream", _ArrowStream(frame))
        database.execute(f"CREATE TABLE {name} AS FROM stream")
        database.unregister("stream")
    types = dict(zip(ROW, database.table("no_prices").types, strict=True))
    scans = [scan for source, paths in files.items() for scan in _scans(source, paths, types)]
    if scans:
        database.execute(f"DROP TABLE no_prices; CREATE VIEW prices AS {' UNION ALL '.join(scans)}")
    else:
        database.execute("ALTER TABLE no_prices RENAME TO prices")
    if "outranked_rows" in tables:
        is_outranked = " AND ".join(
            f"placed.{name} IS NOT DISTINCT FROM outranked_rows.{name}"
            for name in map(_identifier, tables["outranked_rows"].columns)
        )
        columns = ", ".join(map(_identifier, QUOTE))
        database.execute(_QUOTES_VIEW.format(columns=columns, is_outranked=is_outranked))


def _scans(source: str, paths: list[str], types: Mapping[str, "DuckDBPyType"]) -> Iterator[str]:
    """A SELECT for each format among a source's files, with null for the columns that it lacks.

    DuckDB's `union_by_name` would also turn a column of a damaged file into nulls, with no error.
    """
    by_missing = defaultdict(list)
    for path in paths:
        file = pl.scan_parquet(path, hive_partitioning=False, glob=False)
        by_missing[tuple(c for c in ADDED_COLUMNS if c not in file.collect_schema())].append(path)
    for missing, group in by_missing.items():
        values = {name: _identifier(name) for name in ROW} | {"source": _literal(source)}
        values |= {name: f"NULL::{types[name]}" for name in missing}
        columns = ", ".join(f"{value} AS {_identifier(name)}" for name, value in values.items())
        listed = ", ".join(_literal(_as_glob(path)) for path in group)
        yield f"SELECT {columns} FROM read_parquet([{listed}], hive_partitioning = false)"


def _restrict_access(database: "DuckDBPyConnection", readable: list[str]) -> None:
    readable = [*{*readable, *map(_as_glob, readable)}]
    database.execute(f"""
        SET enable_progress_bar = false;
        SET allowed_paths = [{", ".join(map(_literal, readable))}];
        SET enable_external_access = false;
        SET lock_configuration = true;
        BEGIN TRANSACTION READ ONLY;
    """)


def _cast_for_polars(result: "DuckDBPyRelation") -> "DuckDBPyRelation":
    columns = []
    names = _unique_names(result.columns)
    for number, (name, dtype) in enumerate(zip(names, result.types, strict=True), start=1):
        value = f"#{number}"
        if _needs_text(dtype):
            value = f"{value}::VARCHAR"
        elif dtype.id in DATE_TYPES:
            value = f"CASE WHEN isfinite({value}) THEN {value} END"
        columns.append(f"{value} AS {_identifier(name)}")
    return result.project(", ".join(columns))


def _needs_text(dtype: "DuckDBPyType") -> bool:
    if dtype.id in NESTED_TYPES:
        return any(_needs_text(c) for _, c in dtype.children if isinstance(c, type(dtype)))
    return dtype.id in SHOWN_AS_TEXT


def _unique_names(names: list[str]) -> list[str]:
    """Number repeated names: a, a_1, a_2. Like SQL, this ignores case."""
    given = {name.lower() for name in names}
    chosen: dict[str, str] = {}
    for name in names:
        candidate, number = name, 0
        while candidate.lower() in chosen or (number and candidate.lower() in given):
            number += 1
            candidate = f"{name}_{number}"
        chosen[candidate.lower()] = candidate
    return list(chosen.values())


def _frames(result: "DuckDBPyRelation") -> Iterator[pl.DataFrame]:
    stream = pl.scan_arrow_c_stream(result)
    batches = iter(stream.collect_batches())
    yield next(batches, pl.DataFrame(schema=stream.collect_schema()))
    yield from batches


def _as_glob(path: str) -> str:
    """DuckDB reads a path as a pattern. One with a backslash in a name only works unescaped."""
    return path if "\\" in Path(path).as_posix() else glob.escape(path)


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
