"""The order of hits: those whose title matches the whole query come first."""

from marketday.documents import plain_text
from marketday.search.index import Index
from marketday.search.query import Query
from marketday.search.results import Article, Hit
from marketday.search.snippets import snippet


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
