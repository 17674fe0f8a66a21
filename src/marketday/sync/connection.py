"""Connects to PostgreSQL, and turns its errors into messages that never have the password."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from marketday.errors import MarketdayError, UsageError

# Or Python would print psycopg's warnings, which only repeat a lost connection's error.
logging.getLogger("psycopg").addHandler(logging.NullHandler())

# An "@" anywhere else means that libpq would take a part of the password for the host or the port.
_URL = re.compile(r"postgres(?:ql)?://(?:[^@/]*@)?[^@\x00]*")
_CONNECT_SECONDS = 10
_DEFAULTS = {
    "fallback_application_name": "marketday",
    # A server that vanishes is noticed after a minute, and not after the system's two hours.
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
}
_PREAMBLE = re.compile(r".*(?:failed: |FATAL: +|fe_sendauth: )")
_FIXES: dict[type[psycopg.Error], str] = {
    errors.LockNotAvailable: "Another session has kept the table locked. End it, or try later",
    errors.InsufficientPrivilege: "Connect as the table's owner, or grant that right",
    errors.DiskFull: "Free some space on the server",
}


@contextmanager
def transaction(url: str) -> Iterator[tuple[psycopg.Connection, str]]:
    """A connection, and the database's name for messages. It commits if the block succeeds."""
    parameters = _parameters(url)
    database = _describe(parameters)
    try:
        connection = psycopg.connect(**parameters, prepare_threshold=None)  # for PgBouncer
    except (psycopg.Error, UnicodeError) as error:
        raise MarketdayError(
            f"Cannot connect to {database}: {_cause(error)}. Check the address, that the server "
            "is up, and the password in PGPASSWORD."
        ) from None
    try:
        with connection:
            _require_utf8(connection, database)
            # A run that has waited for another must see what that one committed.
            connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
            yield connection, database
    except psycopg.Error as error:
        fix = _FIXES.get(type(error), "Run the command again when that is solved")
        raise MarketdayError(
            f"Cannot sync to {database}: {_cause(error)}. {fix}. No day was written in part."
        ) from None


def _parameters(url: str) -> dict[str, Any]:
    timeout = os.environ.get("PGCONNECT_TIMEOUT") or _CONNECT_SECONDS
    if _URL.fullmatch(url):
        with suppress(psycopg.Error, UnicodeError):  # libpq's message would quote the URL
            given = conninfo_to_dict(url)
            return {**_DEFAULTS, "connect_timeout": timeout, **given, "client_encoding": "UTF8"}
    raise UsageError(
        "The database's address is not valid. Write it as postgresql://user@host:5432/database, "
        "and put the password in the variable PGPASSWORD."
    )


def _describe(parameters: dict[str, Any]) -> str:
    parts = {"user": "{}@", "host": "{}", "port": ":{}", "dbname": "/{}"}
    given = (form.format(parameters[name]) for name, form in parts.items() if name in parameters)
    return f"postgresql://{''.join(given)}"


def _cause(error: Exception) -> str:
    return _PREAMBLE.sub("", str(error).partition("\n")[0]).rstrip(".")


def _require_utf8(connection: psycopg.Connection, database: str) -> None:
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise MarketdayError(
            f"{database} has the encoding {encoding}, which cannot hold every name. Use a database "
            "made with: CREATE DATABASE marketday ENCODING 'UTF8' TEMPLATE template0"
        )
