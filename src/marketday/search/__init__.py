"""Full-text search of documents and bulletins, in an embedded SQLite index or in OpenSearch."""

from importlib import import_module
from typing import TYPE_CHECKING

from marketday.search.results import Article, ArticleInfo, Changes, Hit, Kind

if TYPE_CHECKING:
    from marketday.search.library import Library
else:

    def __getattr__(name: str) -> object:
        """`Library` is imported on first use, so that a worker does not import the store."""
        if name == "Library":
            return import_module("marketday.search.library").Library
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = ["Article", "ArticleInfo", "Changes", "Hit", "Kind", "Library"]
