"""The back end for a team: OpenSearch, which is given the same terms as the embedded index."""

import hashlib
import json
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

from marketday.search.index import DOCUMENTS, SHOWN, TITLE_WEIGHT, Entry, as_article
from marketday.search.opensearch import aliases
from marketday.search.opensearch.connection import Cluster, reason
from marketday.search.query import Clause, Query
from marketday.search.results import Article

_BYTES = 2**21
_PAUSES = (0, 1, 4, 10)
"""Seconds before each try of the items that a busy server has turned away."""
_NAMED = 10
_MAX_KEY_LENGTH = 100


class Item(NamedTuple):
    key: str
    lines: bytes


def put(entry: Entry) -> Item:
    action = {"index": {"_id": _id(entry.collection, entry.key)}}
    return Item(entry.key, _line(action) + _line(entry.fields()))


def delete(collection: str, key: str) -> Item:
    return Item(key, _line({"delete": {"_id": _id(collection, key)}}))


def send(cluster: Cluster, target: str, items: Iterable[Item]) -> None:
    """Send all, and then raise if any was refused."""
    refused = [line for batch in _batches(items) for line in _refused(cluster, target, batch)]
    if refused:
        fault = f"refused {len(refused):,} of the changes:\n" + "\n".join(refused[:_NAMED])
        raise cluster.failure(fault, "Nothing is lost. Remove the cause")


def _refused(cluster: Cluster, target: str, batch: Sequence[Item]) -> Iterator[str]:
    # Were the alias deleted meanwhile, a plain request would make an index without a schema.
    guard = {"require_alias": "true"} if target == cluster.prefix else {}
    for pause in _PAUSES:
        time.sleep(pause)
        body = b"".join(item.lines for item in batch)
        fates = cluster.ask("POST", f"/{target}/_bulk", body, unless=(), **guard)["items"]
        again = []
        for item, fate in zip(batch, fates, strict=True):
            (outcome,) = fate.values()
            if outcome["status"] == 429 and pause != _PAUSES[-1]:
                again.append(item)
            elif "error" in outcome:
                yield f"{item.key}: {reason(outcome['error'])}"
        if not (batch := again):
            return


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        if (size := size + len(item.lines)) >= _BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _id(collection: str, key: str) -> str:
    """An id may have 512 bytes at most."""
    short = key if len(key) <= _MAX_KEY_LENGTH else f"#{hashlib.sha256(key.encode()).hexdigest()}"
    return f"{collection}:{short}"


def _line(value: Mapping[str, Any]) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode() + b"\n"


_PAGE = 10_000
_SCROLL = "2m"
_PUBLIC = {"term": {"visibility": "public"}}
_NEWEST = ({"modified": "desc"}, "doc_id")


class OpenSearch:
    def __init__(self, address: str) -> None:
        self._cluster = Cluster(address)
        self._alias = self._cluster.prefix

    def exists(self) -> bool:
        return aliases.is_ready(self._cluster)

    def turn(self) -> AbstractContextManager[object]:
        """Machines share no lock. Each write is whole, and the next run evens out any mix."""
        return nullcontext()

    def fingerprints(self, collection: str) -> dict[str, str]:
        if not self.exists():
            return {}
        self._refresh()  # a killed run's last writes may not show yet
        body = {
            "query": {"term": {"collection": collection}},
            "size": _PAGE,
            "sort": ["_doc"],
            "stored_fields": "_none_",
            "docvalue_fields": ["key", "fingerprint"],
        }
        found: dict[str, str] = {}
        page = self._cluster.ask("POST", f"/{self._alias}/_search", body, scroll=_SCROLL)
        while hits := self._hits(page):
            found |= {hit["fields"]["key"][0]: hit["fields"]["fingerprint"][0] for hit in hits}
            more = {"scroll_id": page["_scroll_id"], "scroll": _SCROLL}
            page = self._cluster.ask("POST", "/_search/scroll", more)
        self._cluster.ask("DELETE", "/_search/scroll", {"scroll_id": page["_scroll_id"]})
        return found

    def apply(self, collection: str, entries: Iterable[Entry], gone: Collection[str]) -> None:
        if not self.exists():
            aliases.create_first(self._cluster)
        send(self._cluster, self._alias, map(put, entries))
        send(self._cluster, self._alias, (delete(collection, key) for key in gone))
        self._refresh()

    def replace(self, entries: Iterable[Entry]) -> None:
        with aliases.replacing(self._cluster) as new:
            send(self._cluster, new, map(put, entries))

    def find(self, query: Query, limit: int, *, in_title: bool) -> list[tuple[float, Article]]:
        filters = [{"term": {field: value}} for field, value in query.facets]
        filters += [] if query.internal else [_PUBLIC]
        needed = [_any_of(clause, in_title) for clause in query.clauses]
        order = ("_score", *_NEWEST) if needed else _NEWEST
        return self._search({"must": needed, "filter": filters}, order, limit)

    def article(self, path: str) -> Article | None:
        found = self._search({"filter": [{"term": {"path": path}}, _PUBLIC]}, ["collection"], 1)
        return found[0][1] if found else None

    def newest(self, limit: int) -> list[Article]:
        filters = [{"term": {"collection": DOCUMENTS}}, _PUBLIC]
        return [article for _, article in self._search({"filter": filters}, _NEWEST, limit)]

    def _search(
        self, conditions: dict[str, Any], order: Iterable[object], limit: int
    ) -> list[tuple[float, Article]]:
        if not self.exists():
            return []
        body = {"query": {"bool": conditions}, "sort": [*order], "size": limit, "_source": SHOWN}
        page = self._cluster.ask("POST", f"/{self._alias}/_search", body, track_total_hits="false")
        return [(hit["_score"] or 1, as_article(hit["_source"])) for hit in self._hits(page)]

    def _hits(self, page: dict[str, Any]) -> list[Any]:
        if page["timed_out"] or page["_shards"]["failed"]:
            raise self._cluster.failure("answered only in part", "Check the cluster's health")
        return list(page["hits"]["hits"])

    def _refresh(self) -> None:
        self._cluster.ask("POST", f"/{self._alias}/_refresh")


def _any_of(clause: Clause, in_title: bool) -> dict[str, Any]:
    weights = {"title_terms": TITLE_WEIGHT} | ({} if in_title else {"body_terms": 1})
    choices = [
        {"match_phrase": {field: {"query": " ".join(phrase), "boost": weight}}}
        for phrase in clause
        for field, weight in weights.items()
    ]
    return {"bool": {"should": choices}}
