"""Tells apart the series that one list mixes: two markets, or daily prices and weekly averages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import combinations, takewhile

from marketday.clean import find_dates, weekdays_in
from marketday.crawler.documents.merge import have_other_prices
from marketday.crawler.documents.titles import distinguishing_words, shape
from marketday.extract.layout import Pick
from marketday.extract.link_list import Link
from marketday.fields import FieldName
from marketday.infer_layout import Guess, header_words, picks
from marketday.infer_layout.titles import meanings_in
from marketday.infer_source.documents.layouts import read
from marketday.infer_source.probe import ProbedPage
from marketday.ingest.pages import ParsedPage
from marketday.urls import path_and_query

_TOKEN = re.compile(r"\d+|(?<=\d)[年月日号]|[^\W\d]+|\S")
_CHINESE_MARKET = r"([^\W\d年月日]+?市[场場])"
_TRADES = {"retail", "wholesale"}
_ANCHOR_TOKENS = 2
_UNNAMED = "Unnamed"
"""Stands for the market of a title that names none. A value cannot be empty."""


def summaries(links: Sequence[Link]) -> list[Link]:
    """In a list of daily issues, the entries for a week or a month. Their averages are no day's."""
    daily = Counter(shape(link.text) for link in links if _period(link) == "day")
    longer = [link for link in links if _period(link) in ("week", "month")]
    is_daily = daily and max(daily.values()) > len(longer)
    return [link for link in longer if is_daily and shape(link.text) not in daily]


def title_pattern(text: str) -> str:
    """Matches the same title with another date."""
    return r"\s*".join(_as_patterns(text))


def with_series_from_links(guess: Guess, pages: Sequence[ProbedPage]) -> Guess:
    """If issues of one day have other prices for the same products, their titles say why."""
    by_day: defaultdict[date, list[tuple[ProbedPage, ParsedPage]]] = defaultdict(list)
    for page in pages:
        if parsed := read(page, guess.layout):
            by_day[max(parsed.days)].append((page, parsed))
    rivals = (
        (one.document.response.context, other.document.response.context)
        for day, issues in by_day.items()
        for (one, first), (other, second) in combinations(issues, 2)
        if have_other_prices(first, second, day)
    )
    for one, other in rivals:
        name = "link_text" if one["link_text"] != other["link_text"] else "link_row"
        if not header_words.has("correction", f"{one[name]} {other[name]}"):
            return _with_field(guess, one, other)
    return guess


def _with_field(guess: Guess, one: Mapping[str, str], other: Mapping[str, str]) -> Guess:
    layout = guess.layout
    problem = f"{_name(one)} and {_name(other)} have other prices for the same products"
    for placeholder, find_pattern in _PLACEHOLDERS.items():
        first, second = one[placeholder], other[placeholder]
        is_trade = meanings_in(first) & _TRADES != meanings_in(second) & _TRADES
        field: FieldName = "spec" if is_trade or "market" in layout.columns else "market"
        if field not in layout.columns and (pattern := find_pattern(first, second)):
            text = f"{{{placeholder}}}"
            warning = f"{problem}, so the part in which they differ is taken as the {field}."
            if _UNNAMED in pattern:
                text += f" | {_UNNAMED}"
                warning += f' Without it, that is "{_UNNAMED}": replace this in values.{field}.'
            values = {**layout.values, field: Pick(text=text, pattern=pattern)}
            layout = layout.model_copy(update={"values": values})
            return replace(guess, layout=layout, warnings=[*guess.warnings, warning])
    is_one_entry = one["link_url"] == other["link_url"]
    fix = "Let documents.attachments select only" if is_one_entry else "Let documents.skip match"
    warning = f"{problem}. {fix} one of them, or a crawl may hold days back."
    return replace(guess, warnings=[*guess.warnings, warning])


def _name(context: Mapping[str, str]) -> str:
    url = context.get("file_url", context["link_url"])
    return f'"{context["link_text"]}" ({path_and_query(url)})'


def _differing_heading(one: str, other: str) -> str:
    """A pattern for a row's heading or column, each of which ends with "|", or for its own text."""
    (*first, own), (*second, other_own) = one.split("|"), other.split("|")
    for number, texts in enumerate(zip(first, second, strict=False)):
        if shape(texts[0]) != shape(texts[1]):
            return "^" + r"[^|]*\|" * number + "([^|]+)"
    pattern = _differing_part(own.strip(), other_own.strip())
    return (
        re.sub(r"^\^", lambda _: r"^(?:.*\|)?", pattern) if shape(own) != shape(other_own) else ""
    )


def _differing_part(one: str, other: str) -> str:
    """A pattern that captures it. An attachment's text follows its entry's, after " | "."""
    if len({*re.findall(_CHINESE_MARKET, one)[:1], *re.findall(_CHINESE_MARKET, other)[:1]}) > 1:
        return _CHINESE_MARKET
    for number, texts in enumerate(zip(one.split(" | "), other.split(" | "), strict=False)):
        first, second = map(_TOKEN.findall, texts)
        start, end = _shared(first, second), _shared(first[::-1], second[::-1])
        if start + end < min(len(first), len(second)):
            parts = [*_as_patterns(texts[0])]
            after = parts[len(parts) - end :][:_ANCHOR_TOKENS] or [r"(?:\||$)"]
            return r"\s*".join([r"\|" if number else "^", *parts[:start], "([^|]+?)", *after])
        if pattern := _added_name(
            max(first, second, key=len)[start:][: abs(len(first) - len(second))]
        ):
            return pattern
    return ""


def _added_name(tokens: Sequence[str]) -> str:
    """For a title that only adds a market. Any other addition may mark a correction."""
    words = [token for token in tokens if token.isalnum()]
    is_series = meanings_in(" ".join(words)) & {"market", *_TRADES}
    return "(" + r"\W*".join(map(re.escape, words)) + f"|{_UNNAMED})" if is_series else ""


def _differing_word(one: str, other: str) -> str:
    words = distinguishing_words(one, other)
    return f"({'|'.join(words)})" if words and all(map(str.isascii, words)) else ""


_PLACEHOLDERS = {
    "link_text": _differing_part,
    "link_row": _differing_heading,
    "link_url": _differing_word,
}


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    return len([*takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))])


def _as_patterns(text: str) -> Iterator[str]:
    dates = [range(found.start, found.end) for found in find_dates(text)]
    for token in _TOKEN.finditer(text):
        is_in_date = any(token.start() in span for span in dates) or weekdays_in(f"{token[0]} 0")
        is_name = is_in_date and len(token[0]) > 1 and token[0].isalpha()
        yield r"[^\W\d]+" if is_name else picks.literal(token[0])


def _period(link: Link) -> str | None:
    periods = [found.period for found in find_dates(link.text)]
    return "week" if header_words.has("weekly", link.text) else next(iter(periods), None)
