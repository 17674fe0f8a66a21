"""The OpenSearch back end, for a team. It indexes the same terms as the embedded one."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from marketday.search.entries import IndexEntry, prepared
from marketday.search.index import ARTICLE_FIELDS, DOCUMENTS, TITLE_WEIGHT, as_article
from marketday.search.opensearch import aliases
from marketday.search.opensearch.connection import OpenSearchConnection, describe_error
from marketday.search.query import Clause, SearchQuery
from marketday.search.results import Article

_MAX_FAILURES_LISTED = 10
_MAX_KEY_LENGTH = 100
_PUBLIC = {"term": {"visibility": "public"}}
_NEWEST = ({"modified": "desc"}, "doc_id")

_KeyedAction = tuple[str, dict[str, Any]]
"""An entry's key, for messages, and a bulk action for that entry."""


class OpenSearchBackend:
    def __init__(self, address: str) -> None:
        self._connection = OpenSearchConnection(address)
        self._alias = self._connection.prefix

    def exists(self) -> bool:
        return aliases.is_ready(self._connection)

    def write_lock(self) -> AbstractContextManager[object]:
        """Machines share no lock. Each write is atomic, and the next run fixes any mix of two."""
        return nullcontext()

    def fingerprints(self, collection: str) -> dict[str, str]:
        if not self.exists():
            return {}
        self._refresh()  # the last writes of a killed run may not be visible yet
        query = {
            "query": {"term": {"collection": collection}},
            "stored_fields": "_none_",
            "docvalue_fields": ["key", "fingerprint"],
        }
        hits = self._connection.scan(query)
        return {hit["fields"]["key"][0]: hit["fields"]["fingerprint"][0] for hit in hits}

    def apply(
        self, collection: str, entries: Iterable[IndexEntry], removed: Collection[str]
    ) -> None:
        if not self.exists():
            aliases.create_first_index(self._connection)
        self._send(self._alias, prepared(_index_action, entries))
        self._send(self._alias, (_delete_action(collection, key) for key in removed))
        self._refresh()

    def replace(self, entries: Iterable[IndexEntry]) -> None:
        with aliases.replace_index(self._connection) as new:
            self._send(new, prepared(_index_action, entries))

    def find(
        self, query: SearchQuery, limit: int, *, in_title: bool
    ) -> list[tuple[float, Article]]:
        order = ("_score", *_NEWEST) if query.clauses else _NEWEST
        return self._search(_conditions(query, in_title), order, limit)

    def count(self, query: SearchQuery) -> int:
        if not self.exists():
            return 0
        body = {"query": {"bool": _conditions(query, in_title=False)}, "size": 0}
        return int(self._request_page(body, count=True)["total"]["value"])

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
        body = {
            "query": {"bool": conditions},
            "sort": [*order],
            "size": limit,
            "_source": ARTICLE_FIELDS,
        }
        hits = self._request_page(body, count=False)["hits"]
        return [(hit["_score"] or 1, as_article(hit["_source"])) for hit in hits]

    def _request_page(self, body: dict[str, Any], *, count: bool) -> Any:
        page = self._connection.request(
            "POST", f"/{self._alias}/_search", body, track_total_hits=str(count).lower()
        )
        if page["timed_out"] or page["_shards"]["failed"]:
            raise self._connection.partial_results()
        return page["hits"]

    def _send(self, index: str, keyed_actions: Iterable[_KeyedAction]) -> None:
        """Send all the actions, and then raise if any of them failed."""
        key_by_id: dict[str, str] = {}

        def actions() -> Iterator[dict[str, Any]]:
            for key, action in keyed_actions:
                key_by_id[action["_id"]] = key
                yield action

        failures = [
            f"{key_by_id[result['_id']]}: {describe_error(result['error'])}"
            for result in self._connection.bulk(index, actions())
        ]
        if failures:
            listed = "\n".join(failures[:_MAX_FAILURES_LISTED])
            problem = f"rejected {len(failures):,} of the changes:\n{listed}"
            raise self._connection.error(problem, "Nothing is lost. Fix the cause")

    def _refresh(self) -> None:
        self._connection.request("POST", f"/{self._alias}/_refresh")


def _conditions(query: SearchQuery, in_title: bool) -> dict[str, Any]:
    exact = [("collection", query.collection), *query.filters]
    filters = [{"term": {field: value}} for field, value in exact]
    return {
        "must": [_clause_query(clause, in_title) for clause in query.clauses],
        "filter": filters if query.internal else [*filters, _PUBLIC],
        "must_not": [{"terms": {"key": query.excluded}}] if query.excluded else [],
    }


def _clause_query(clause: Clause, in_title: bool) -> dict[str, Any]:
    weights = {"title_terms": TITLE_WEIGHT} | ({} if in_title else {"body_terms": 1})
    choices = [
        {"match_phrase": {field: {"query": " ".join(phrase), "boost": weight}}}
        for phrase in clause
        for field, weight in weights.items()
    ]
    return {"bool": {"should": choices}}


def _index_action(entry: IndexEntry) -> _KeyedAction:
    fields = entry.fields(with_hash=True)
    return entry.key, {"_id": _document_id(entry.collection, entry.key), "_source": fields}


def _delete_action(collection: str, key: str) -> _KeyedAction:
    return key, {"_op_type": "delete", "_id": _document_id(collection, key)}


def _document_id(collection: str, key: str) -> str:
    """A long key is hashed, because an id can have at most 512 bytes."""
    short = key if len(key) <= _MAX_KEY_LENGTH else f"#{hashlib.sha256(key.encode()).hexdigest()}"
    return f"{collection}:{short}"
