"""Which of a browser's requests may have data, and which may be sent again."""

import re
from urllib.parse import parse_qsl, urlsplit

from marketday.infer_source.capture import words
from marketday.infer_source.capture.exchange import Exchange


def is_same_site(url: str, other: str) -> bool:
    """Whether both hosts belong to one domain, as api.example.gov.in and www.example.gov.in do."""
    return _domain(url) == _domain(other)


def may_have_data(exchange: Exchange) -> bool:
    kind = exchange.response.header("Content-Type") if exchange.response else ""
    path = urlsplit(exchange.request.url).path
    # Some sites publish their prices as a script, such as "prices.js".
    is_data_script = path.endswith(".js") and exchange.response and says_it_reads(exchange)
    is_static = words.STATIC_FILE.search(path) and not is_data_script
    is_preflight = exchange.request.method in ("OPTIONS", "HEAD")
    return not (is_static or is_preflight or words.STATIC_TYPE.match(kind))


def says_it_reads(exchange: Exchange) -> bool:
    return any(map(words.ONLY_READS.fullmatch, _all_words(exchange)))


def says_it_changes(exchange: Exchange) -> bool:
    """By its verb: "/cart/add" and "/savePrices" do, "/import/list" and "/getUpdate" do not."""
    path = re.sub(r"\.\w+$", "", urlsplit(exchange.request.url).path)
    last_step = [step for step in path.split("/") if words.words_in(step)][-1:]
    names = filter(None, map(words.words_in, [*last_step, *_actions(exchange)]))
    return exchange.request.method not in ("GET", "POST") or any(
        words.CHANGES_SOMETHING.fullmatch(word)
        for name in names
        if not words.READ_VERB.fullmatch(name[0])
        for word in (name[0], name[-1])
    )


def may_replay(exchange: Exchange, page: str) -> bool:
    """For a request whose reply is not known. No word of it may suggest a change."""
    method = exchange.request.method
    return (
        is_same_site(exchange.request.url, page)
        and may_have_data(exchange)
        and (method == "GET" or (method == "POST" and says_it_reads(exchange)))
        and not any(map(words.CHANGES_SOMETHING.fullmatch, _all_words(exchange)))
    )


def _all_words(exchange: Exchange) -> list[str]:
    return words.words_in(" ".join([urlsplit(exchange.request.url).path, *_actions(exchange)]))


def _actions(exchange: Exchange) -> list[str]:
    """The values of fields such as "action", and the kind of a GraphQL operation."""
    query, body = urlsplit(exchange.request.url).query, exchange.request.body.decode("latin-1")
    fields = [*parse_qsl(f"{query}&{body}"), *re.findall(r'"(\w+)"\s*:\s*"([^"]*)', body)]
    operations = re.findall(r'"query"\s*:\s*"(?:\s|\\n)*(\w+)', body)
    return [*(value for name, value in fields if words.ACTION_FIELD.fullmatch(name)), *operations]


def _domain(url: str) -> list[str]:
    labels = (urlsplit(url).hostname or "").split(".")
    if len(labels) < 3 or labels[-1].isdecimal():
        return labels
    is_under_country = len(labels[-1]) == 2 and words.SECOND_LEVEL_DOMAIN.fullmatch(labels[-2])
    return labels[-3:] if is_under_country else labels[-2:]
