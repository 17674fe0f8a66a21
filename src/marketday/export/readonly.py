"""Refuses SQL that could do more than read.

DuckDB's sandbox is not enough. It can overwrite any file that it may read. Also, a statement that
it classifies as a SELECT can contain a COPY, in a WITH clause or as text for a table function.
"""

from itertools import pairwise
from typing import TYPE_CHECKING, Final

from marketday.errors import UsageError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

READ_KEYWORDS: Final = frozenset(
    {"select", "from", "with", "values", "table", "describe", "desc", "summarize", "show"}
    | {"pivot", "pivot_wider", "unpivot", "pivot_longer"}
)
WRITE_KEYWORDS: Final = frozenset({"copy", "delete", "insert", "merge", "truncate", "update"})
ALLOWED_TABLE_FUNCTIONS: Final = frozenset(
    {"generate_series", "json_each", "json_tree", "range", "repeat", "unnest"}
    | {"duckdb_columns", "duckdb_functions", "duckdb_settings", "pg_timezone_names"}
)
_READ_ONLY: Final = 'A query can only read the tables "prices", "quotes" and "rejected"'


def require_read_only(sql: str, database: "DuckDBPyConnection") -> None:
    statements = database.extract_statements(sql)
    if len(statements) != 1:
        raise UsageError(f"Give one SQL statement, such as a SELECT. Found {len(statements)}.")
    words = _tokens(statements[0].query)
    first = next(word for word in words if word != "(")
    if first not in READ_KEYWORDS:
        raise UsageError(f"{_READ_ONLY}, so {first.upper()} is not allowed. Use SELECT.")
    forbidden = _table_functions(database) - ALLOWED_TABLE_FUNCTIONS
    for word, following in pairwise(words):
        if word in ("(", ")") and following in WRITE_KEYWORDS:
            raise UsageError(f"{_READ_ONLY}, so {following.upper()} is not allowed. Use SELECT.")
        if following == "(" and (name := word.strip("\"'`")) in forbidden:
            raise UsageError(f"{_READ_ONLY}, so {name}() is not allowed.")


def _tokens(sql: str) -> list[str]:
    """The tokens in lower case, without comments."""
    import duckdb

    source = sql.encode()  # DuckDB counts bytes
    tokens = [*duckdb.tokenize(sql), (len(source), duckdb.token_type.comment)]
    words = (
        source[start:end].decode().strip().lower()
        for (start, kind), (end, _) in pairwise(tokens)
        if kind != duckdb.token_type.comment
    )
    return list(words)


def _table_functions(database: "DuckDBPyConnection") -> set[str]:
    listed = "SELECT function_name FROM duckdb_functions() WHERE function_type = 'table'"
    return {name for (name,) in database.execute(listed).fetchall()}
