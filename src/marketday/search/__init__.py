"""Full-text search of documents and bulletins, in an embedded SQLite index or in OpenSearch."""

from marketday.search.library import Library
from marketday.search.results import Article, ArticleInfo, Changes, Hit, Kind

__all__ = ["Article", "ArticleInfo", "Changes", "Hit", "Kind", "Library"]
