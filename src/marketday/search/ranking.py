"""Ranks hits. Those whose title matches the whole query come first."""

from marketday.documents import plain_text
from marketday.search.index import SearchBackend
from marketday.search.query import SearchQuery
from marketday.search.results import Article, Hit
from marketday.search.snippets import make_snippet


def ranked_hits(backend: SearchBackend, query: SearchQuery, limit: int) -> list[Hit]:
    """Title matches are a separate tier, because no title weight would always put them first.

    BM25 also rewards short documents and rare synonyms.
    """
    title_matches = backend.find(query, limit, in_title=True) if query.clauses else []
    others = []
    if len(title_matches) < limit:
        taken = {article for _, article in title_matches}
        others = [
            pair for pair in backend.find(query, limit, in_title=False) if pair[1] not in taken
        ]
    # Raw scores differ between queries and back ends, so each is divided by the best in its tier.
    return [
        _make_hit(article, floor + score / tier[0][0], query)
        for floor, tier in ((1, title_matches), (0, others[: limit - len(title_matches)]))
        for score, article in tier
    ]


def _make_hit(article: Article, score: float, query: SearchQuery) -> Hit:
    text, highlights = make_snippet(plain_text(article.markdown), query.clauses)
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
