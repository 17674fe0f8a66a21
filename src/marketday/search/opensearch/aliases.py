"""Creates and replaces indexes. The prefix is an alias, which a rebuild moves to a new index."""

import logging
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from marketday.errors import MarketdayError
from marketday.search.index import FORMAT, UnusableIndex
from marketday.search.opensearch.connection import OpenSearchConnection

log = logging.getLogger(__name__)

_NOT_FOUND = ("index_not_found_exception",)
_ABANDONED_AFTER = 24 * 60 * 60
"""Seconds. A newer index without the alias may be a rebuild that another machine is running."""

_KEYWORDS = ("doc_id", "url", "section", "tags", "identifiers", "visibility", "content_hash")
_TERMS = {"type": "text", "analyzer": "whitespace"}
_SCHEMA = {
    "settings": {"number_of_shards": 1, "auto_expand_replicas": "0-1"},
    "mappings": {
        "dynamic": "strict",
        "_meta": {"marketday": FORMAT},
        "properties": {
            **{name: {"type": "keyword"} for name in _KEYWORDS},
            **{name: {"type": "keyword"} for name in ("collection", "key", "fingerprint", "path")},
            "title": {"type": "text"},
            "body": {"type": "text"},
            "revision": {"type": "long"},
            "modified": {"type": "date", "format": "strict_date"},
            "markdown": {"type": "text", "index": False},
            "title_terms": _TERMS,
            "body_terms": _TERMS,
        },
    },
}


def is_ready(connection: OpenSearchConnection) -> bool:
    """Whether the index exists. Raises if it exists but cannot be used."""
    formats = list(_aliased_formats(connection).values())
    if len(formats) > 1:
        raise UnusableIndex(connection.url, "is an alias of several indexes")
    if formats and formats != [FORMAT]:
        raise UnusableIndex.of_format(connection.url, formats[0])
    return bool(formats)


def create_first_index(connection: OpenSearchConnection) -> None:
    """The first index has a fixed name, so two concurrent first runs create only one."""
    first = f"{connection.prefix}-0"
    body = _SCHEMA | {"aliases": {connection.prefix: {}}}
    made = connection.request(
        "PUT", f"/{first}", body, ignore=["resource_already_exists_exception"]
    )
    if not made and not is_ready(connection):
        raise UnusableIndex(connection.url, f'has lost its alias to "{first}"')


@contextmanager
def replace_index(connection: OpenSearchConnection) -> Iterator[str]:
    """Yield the name of an empty index, and move the alias to it once it is filled."""
    _aliased_formats(connection)  # refuses another program's index before anything is sent
    new = f"{connection.prefix}-{int(time.time())}-{secrets.token_hex(4)}"
    connection.request("PUT", f"/{new}", _SCHEMA)
    try:
        yield new
        connection.request("POST", f"/{new}/_refresh")
    except BaseException:
        with suppress(MarketdayError):
            connection.request("DELETE", f"/{new}")
        raise
    actions = [{"remove_index": {"index": old}} for old in _aliased_formats(connection)]
    actions.append({"add": {"index": new, "alias": connection.prefix}})
    connection.request("POST", "/_aliases", {"actions": actions})
    log.info("Moved the alias %s to the index %s", connection.prefix, new)
    _drop_abandoned(connection)


def _drop_abandoned(connection: OpenSearchConnection) -> None:
    own = re.compile(rf"{re.escape(connection.prefix)}-(\d+)(-[0-9a-f]{{8}})?")
    for name, index in connection.request("GET", f"/{connection.prefix}-*").items():
        made = own.fullmatch(name)
        unused = not index["aliases"] and _format_version(index) is not None
        if made and unused and int(made[1]) < time.time() - _ABANDONED_AFTER:
            log.info("Deleting the index %s, left by an interrupted rebuild", name)
            connection.request("DELETE", f"/{name}", ignore=_NOT_FOUND)


def _aliased_formats(connection: OpenSearchConnection) -> dict[str, object]:
    """The format version of each index that the alias points to."""
    found = connection.request("GET", f"/{connection.prefix}/_mapping", ignore=_NOT_FOUND) or {}
    formats = {name: _format_version(index) for name, index in found.items()}
    if None in formats.values() or connection.prefix in formats:
        fault = "is an index that marketday did not create"
        raise connection.error(fault, "Use another prefix in the `search` setting")
    return formats


def _format_version(index: object) -> object:
    for key in ("mappings", "_meta", "marketday"):
        index = index.get(key) if isinstance(index, dict) else None
    return index
