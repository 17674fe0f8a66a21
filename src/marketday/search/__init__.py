"""Full-text search of documents and bulletins, in an embedded SQLite index or in OpenSearch."""

from typing import TYPE_CHECKING

from marketday import lazy
from marketday.search.results import Article, ArticleInfo, Changes, Hit, Kind

if TYPE_CHECKING:
    from marketday.search.library import Library
else:  # so that a worker does not import the store
    __getattr__ = lazy.attributes(__name__, {"library": ("Library",)})

__all__ = ["Article", "ArticleInfo", "Changes", "Hit", "Kind", "Library"]
