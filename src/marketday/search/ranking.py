"""Ranks hits. Those whose title matches the whole query come first."""

from collections.abc import Iterable
from itertools import accumulate

from marketday.search.index import SearchBackend
from marketday.search.products import OtherProducts
from marketday.search.query import SearchQuery
from marketday.search.results import Article
from marketday.search.tokenizer import GAP, terms

_RESCORED = 200
"""How many of the best results are read to see whether they name the product itself."""

_Scored = tuple[float, Article]


def ranked(
    backend: SearchBackend, query: SearchQuery, other_products: OtherProducts, limit: int
) -> list[_Scored]:
    """A document in which a clause matches only inside the names of `other_products` goes last."""
    found = _best(backend, query, max(limit, _RESCORED) if other_products else limit)
    if other_products:
        found[:_RESCORED] = sorted(found[:_RESCORED], key=lambda f: _tier(f, other_products))
    scores = accumulate((score for score, _ in found), min)  # so that they follow the order
    return [(score, article) for score, (_, article) in zip(scores, found, strict=True)][:limit]


def _best(backend: SearchBackend, query: SearchQuery, limit: int) -> list[_Scored]:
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
        (floor + score / tier[0][0], article)
        for floor, tier in ((1, title_matches), (0, others[: limit - len(title_matches)]))
        for score, article in tier
    ]


def _tier(found: _Scored, other_products: OtherProducts) -> int:
    """0 for a true match in the title, 1 for one elsewhere, and 2 for none."""
    score, article = found
    if score > 1 and not _is_false_match(article.title, other_products):
        return 0
    text = "\n\n".join([article.title, article.markdown, *article.tags])
    return 2 if _is_false_match(text, other_products) else 1


def _is_false_match(text: str, other_products: OtherProducts) -> bool:
    words = _padded(terms(text))
    for clause, longer_names in other_products.items():
        rest = words
        for name in longer_names:
            rest = rest.replace(_padded(name), _padded([GAP]))
        if rest != words and not any(_padded(phrase) in rest for phrase in clause):
            return True
    return False


def _padded(words: Iterable[str]) -> str:
    """Each term has its own space on both sides, so a phrase is a substring of whole terms."""
    return f" {'  '.join(words)} "
