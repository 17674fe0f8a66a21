"""What the library returns."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from marketday.documents import plain_text
from marketday.search.index import Index
from marketday.search.query import Query
from marketday.search.snippets import snippet


@dataclass(frozen=True, slots=True)
class Changes:
    added: int
    updated: int
    deleted: int
    unchanged: int


@dataclass(frozen=True, slots=True)
class ArticleInfo:
    doc_id: str
    title: str
    url: str
    section: str
    tags: tuple[str, ...]
    modified: date


@dataclass(frozen=True, slots=True)
class Article(ArticleInfo):
    markdown: str


@dataclass(frozen=True, slots=True)
class Hit:
    doc_id: str
    title: str
    url: str
    score: float
    """Up to 2 where the title matches the whole query, and else up to 1."""
    snippet: str
    """Plain text, on one line."""
    highlights: tuple[tuple[int, int], ...]
    """Where in the snippet each match starts and ends."""
    section: str
    modified: date

    def marked(self, before: str, after: str, escape: Callable[[str], str]) -> str:
        """The escaped snippet, with each match between two marks."""
        parts, done = [], 0
        for start, end in self.highlights:
            parts += [escape(self.snippet[done:start]), before]
            parts += [escape(self.snippet[start:end]), after]
            done = end
        return "".join([*parts, escape(self.snippet[done:])])


def hits(index: Index, query: Query, limit: int) -> list[Hit]:
    """No weight for titles would be enough, since BM25 also rewards shortness and rare synonyms."""
    titled = index.find(query, limit, in_title=True) if query.clauses else []
    others = []
    if len(titled) < limit:
        taken = {article for _, article in titled}
        others = [pair for pair in index.find(query, limit, in_title=False) if pair[1] not in taken]
    # Raw scores mean nothing across queries or back ends, so each is a share of its tier's best.
    return [
        _hit(article, floor + score / tier[0][0], query)
        for floor, tier in ((1, titled), (0, others[: limit - len(titled)]))
        for score, article in tier
    ]


def _hit(article: Article, score: float, query: Query) -> Hit:
    text, highlights = snippet(plain_text(article.markdown), query.clauses)
    return Hit(
        doc_id=article.doc_id,
        title=article.title,
        url=article.url,
        score=round(score, 4),
        snippet=text,
        highlights=highlights,
        section=article.section,
        modified=article.modified,
    )
