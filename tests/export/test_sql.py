import subprocess
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest

from marketday.errors import UsageError
from marketday.export import query
from marketday.schema import REJECTED, ROW
from tests.support.store_changes import ChangingStore

RunSql = Callable[[str], pl.DataFrame]


@pytest.fixture
def file(quotes: pl.DataFrame, tmp_path: Path) -> Path:
    path = tmp_path / "date=2000-01-01" / "价格 [1].parquet"
    path.parent.mkdir()
    quotes.drop("source").write_parquet(path)
    return path


@pytest.fixture
def run_sql(file: Path) -> RunSql:
    prices = {"practice": [file], "farmer's": [file], "idle": []}
    rejected = pl.DataFrame([{"source": "practice", "reason": "unreadable"}], schema=REJECTED)
    return lambda sql: pl.concat(query(sql, prices, {"rejected": rejected}))


def test_prices_are_the_files_with_their_source(run_sql: RunSql, quotes: pl.DataFrame) -> None:
    result = run_sql("SELECT * FROM prices WHERE source = 'practice' ORDER BY date DESC")
    assert result.schema == ROW
    assert result.equals(quotes)
    assert run_sql("SELECT count(*) FROM prices JOIN rejected USING (source)").item() == 2


@pytest.mark.parametrize(("table", "schema"), [("prices", ROW), ("rejected", REJECTED)])
def test_empty_store_gives_one_empty_frame(table: str, schema: pl.Schema) -> None:
    (frame,) = query(f"FROM {table}", {}, {"rejected": REJECTED.to_frame()})
    assert (frame.height, frame.schema) == (0, schema)


def test_long_result_comes_in_ordered_batches_and_can_be_abandoned() -> None:
    frames = query("FROM range(10_000_000_000)", {}, {"rejected": REJECTED.to_frame()})
    start = pl.concat([next(frames), next(frames)]).to_series()
    assert start.to_list() == list(range(len(start)))


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("DESCRIBE prices", len(ROW)),
        ("SUMMARIZE prices", len(ROW)),
        ("SHOW TABLES", 2),
        ("PIVOT prices ON product USING count(*) GROUP BY source", 2),
        ("WITH p AS (FROM prices) PIVOT p ON source USING max(low) GROUP BY date", 2),
        ("/* 价格; */ (from prices) -- delete\n;", 4),
        ("SELECT unnest(flags) AS update, ('copy') FROM prices WHERE product != 'query('", 4),
    ],
)
def test_statements_that_only_read_are_allowed(run_sql: RunSql, sql: str, rows: int) -> None:
    assert run_sql(sql).height == rows


@pytest.mark.parametrize(
    "sql",
    [
        "",
        "SELECT 1; SELECT 2",
        "DELETE FROM prices",
        "DROP TABLE rejected",
        "CREATE TABLE t AS PIVOT prices ON source",
        "WITH gone AS (DELETE FROM rejected RETURNING *) FROM gone",
        "SET enable_external_access = true",
        "PRAGMA version",
        "ATTACH ':memory:' AS other",
        "LOAD json",
        "COPY prices TO '{file}'",
        "EXPLAIN ANALYZE COPY prices TO '{file}'",
        "WITH c AS (COPY rejected TO '{file}' (USE_TMP_FILE false)) SELECT 1",
        "WITH c AS (\u3000/* x */copy\u00a0rejected TO '{file}' (USE_TMP_FILE false)) SELECT 1",
        "FROM query('WITH c AS (COPY rejected TO ''{file}'' (USE_TMP_FILE false)) SELECT 1')",
        "FROM system.main.\"QUERY\" /* x */ ('SELECT 1')",
        "FROM enable_profiling(save_location = '{file}')",
        "FROM read_text('{other}')",
        "FROM '{other}'",
    ],
)
def test_anything_else_is_refused(run_sql: RunSql, file: Path, sql: str) -> None:
    other = file.with_name("other.csv")
    other.write_text("a\n1\n")
    before = file.read_bytes()
    with pytest.raises(UsageError):
        run_sql(sql.format(file=file, other=other))
    assert file.read_bytes() == before


def test_database_is_locked_down(run_sql: RunSql) -> None:
    settings = dict(run_sql("SELECT name, value FROM duckdb_settings()").rows())
    assert settings["lock_configuration"] == "true"
    assert settings["enable_external_access"] == "false"
    assert settings["autoinstall_known_extensions"] == "false"
    assert settings["autoload_known_extensions"] == "false"


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELEC 1", "SELEC"),
        ("SELECT prodcut FROM prices", "product"),
        ("SELECT if(range < 2_000_000, 1, error('late')) FROM range(2_000_001)", "late"),
    ],
)
def test_mistake_is_explained(run_sql: RunSql, sql: str, expected: str) -> None:
    with pytest.raises(UsageError, match=expected):
        run_sql(sql)


def test_repeated_column_names_are_numbered(run_sql: RunSql) -> None:
    result = run_sql('SELECT 1 a, 2 a, 3 a_1, 4 "A", 5 "*", 6 "^a""$"')
    assert result.to_dicts() == [{"a": 1, "a_2": 2, "a_1": 3, "A_3": 4, "*": 5, '^a"$': 6}]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("sum(9223372036854775807) FROM range(2)", Decimal(2**64 - 2)),
        ("INTERVAL 1 MONTH + INTERVAL 2 DAY", "1 month 2 days"),
        ("[INTERVAL 1 DAY]", "[1 day]"),
        ("TIMESTAMPTZ '2025-01-01 08:00+08'", datetime(2025, 1, 1, tzinfo=UTC)),
        ("DATE 'infinity'", None),
        ("'101'::BIT", "101"),
        ("union_value(a := 1)", "1"),
        ("1::VARIANT", "1"),
    ],
)
def test_unusual_types_come_through(run_sql: RunSql, expression: str, value: object) -> None:
    assert run_sql(f"SELECT {expression}").item() == value


@pytest.mark.slow
def test_pyarrow_is_not_needed_and_heavy_libraries_load_on_use(file: Path) -> None:
    script = """
import io, pathlib, sys
sys.modules["pyarrow"] = None
from marketday import export
assert not {"duckdb", "xlsxwriter"} & sys.modules.keys()
prices = {"practice": [pathlib.Path(sys.argv[1])]}
(frame,) = export.query("FROM prices", prices, {})
print(*(export.write([frame], frame.schema, format, io.BytesIO()) for format in export.FORMATS))
"""
    run = subprocess.run([sys.executable, "-c", script, file], capture_output=True, text=True)
    assert run.stdout.split() == ["2"] * 5, run.stderr


def test_single_column_does_not_end_a_load_by_psql():
    workspace = ChangingStore().publish("a", {1: [4]}).workspace
    workspace.export_query("SELECT unnest(['\\.', 'a']) AS name", "one.csv", verbatim=True)
    assert Path("one.csv").read_text().split() == ["name", '"\\."', '"a"']
