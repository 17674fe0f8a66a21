"""An entry as a row of the embedded index."""

import hashlib
import json
from functools import lru_cache

from marketday.search.entries import IndexEntry
from marketday.search.index import ARTICLE_FIELDS

STORED_COLUMNS = ("collection", "key", "fingerprint", "path", "visibility", *ARTICLE_FIELDS)
SEARCHED_COLUMNS = ("title_terms", "body_terms", "facets")

Row = dict[str, str]


def as_row(entry: IndexEntry) -> Row:
    fields = entry.fields(with_hash=False)
    facets = [facet_term(name, fields[name]) for name in ("section", "visibility")]
    facets += [facet_term(name, one) for name in ("tags", "identifiers") for one in fields[name]]
    fields |= {"tags": json.dumps(fields["tags"]), "facets": " ".join(facets)}
    return {name: fields[name] for name in (*STORED_COLUMNS, *SEARCHED_COLUMNS)}


@lru_cache(maxsize=1024)
def facet_term(field: str, value: str) -> str:
    """Encode an exact value as a term that no word can produce, so that a filter needs no join."""
    return "_" + hashlib.blake2b(f"{field}={value}".encode(), digest_size=10).hexdigest()
