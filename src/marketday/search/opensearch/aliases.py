"""The indexes behind a prefix. The prefix is an alias, which a rebuild moves to a new index."""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from marketday.errors import MarketdayError
from marketday.search.index import FORMAT, UnusableIndex
from marketday.search.opensearch.connection import Cluster

MISSING = ("index_not_found_exception",)
_ABANDONED = 24 * 60 * 60
"""A younger index without the alias may be another machine's rebuild."""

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


def is_ready(cluster: Cluster) -> bool:
    """Whether there is an index. Raises if there is one that cannot be used."""
    formats = list(_current(cluster).values())
    if len(formats) > 1:
        raise UnusableIndex(cluster.url, "is an alias of several indexes")
    if formats and formats != [FORMAT]:
        raise UnusableIndex.of_format(cluster.url, formats[0])
    return bool(formats)


def create_first(cluster: Cluster) -> None:
    """Its name is fixed, so two first runs at once make one index."""
    first = f"{cluster.prefix}-0"
    body = _SCHEMA | {"aliases": {cluster.prefix: {}}}
    made = cluster.ask("PUT", f"/{first}", body, unless=["resource_already_exists_exception"])
    if not made and not is_ready(cluster):
        raise UnusableIndex(cluster.url, f'has lost its alias to "{first}"')


@contextmanager
def replacing(cluster: Cluster) -> Iterator[str]:
    """The name of an empty index, which takes the alias once it is filled."""
    _current(cluster)  # refuses another program's index before anything is sent
    new = f"{cluster.prefix}-{int(time.time())}-{secrets.token_hex(4)}"
    cluster.ask("PUT", f"/{new}", _SCHEMA)
    try:
        yield new
        cluster.ask("POST", f"/{new}/_refresh")
    except BaseException:
        with suppress(MarketdayError):
            cluster.ask("DELETE", f"/{new}")
        raise
    actions = [{"remove_index": {"index": old}} for old in _current(cluster)]
    actions.append({"add": {"index": new, "alias": cluster.prefix}})
    cluster.ask("POST", "/_aliases", {"actions": actions})
    _drop_abandoned(cluster)


def _drop_abandoned(cluster: Cluster) -> None:
    own = re.compile(rf"{re.escape(cluster.prefix)}-(\d+)(-[0-9a-f]{{8}})?")
    for name, index in cluster.ask("GET", f"/{cluster.prefix}-*").items():
        made = own.fullmatch(name)
        unused = not index["aliases"] and _format(index) is not None
        if made and unused and int(made[1]) < time.time() - _ABANDONED:
            cluster.ask("DELETE", f"/{name}", unless=MISSING)


def _current(cluster: Cluster) -> dict[str, object]:
    """The format of each index that the prefix stands for."""
    found = cluster.ask("GET", f"/{cluster.prefix}/_mapping", unless=MISSING) or {}
    formats = {name: _format(index) for name, index in found.items()}
    if None in formats.values() or cluster.prefix in formats:
        fault = "is an index that marketday did not make"
        raise cluster.failure(fault, "End the setting `search` in another prefix")
    return formats


def _format(index: object) -> object:
    for key in ("mappings", "_meta", "marketday"):
        index = index.get(key) if isinstance(index, dict) else None
    return index
