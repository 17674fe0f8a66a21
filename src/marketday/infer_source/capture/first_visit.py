"""Opens public pages as a new visitor, for the cookies and tokens that a request needs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from yarl import URL

from marketday.extract import Document
from marketday.extract.encoding import AUTO
from marketday.extract.layout import Pick
from marketday.extract.table_spec import TableSpec
from marketday.infer_source.capture import safety, words
from marketday.infer_source.capture.exchange import Capture, Exchange
from marketday.infer_source.capture.parts import Part, Place, without_secrets
from marketday.infer_source.capture.replies import Reader
from marketday.messages import Request
from marketday.paginators.indicators import phrases
from marketday.paginators.indicators.metadata import NamedValue, named_values
from marketday.sources import Step, secret_fields
from marketday.urls import normalise, origin

_MAX_PAGES = 3
_NAME = re.compile(r"[\w$:.-]+", re.ASCII)
_STRING = r"""["']?\s*[=:,]\s*["']([\w.~+/=:-]{8,})["']"""
_ASSIGNMENT = re.compile(rf"(?<![\w-])([A-Za-z_][\w-]*+){_STRING}")


@dataclass(frozen=True, slots=True)
class Visit:
    """What some pages gave. The default is no visit."""

    steps: tuple[Step, ...] = ()
    cookies: Mapping[str, str] = field(default_factory=dict, repr=False)
    tokens: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The values that were found, by the variable that they replace."""
    placeholders: Mapping[str, str] = field(default_factory=dict)
    """The name that the steps give to each of `tokens`."""

    def gives(self, part: Part) -> bool:
        is_set = part.place is Place.COOKIE and part.name in self.cookies
        return is_set or part.variable in self.tokens

    def applied_to(self, parts: Sequence[Part]) -> list[Part]:
        """The parts with the new tokens, and without the cookies that the pages have set."""
        return [
            replace(part, value=self.tokens.get(part.variable or "", part.value))
            for part in parts
            if not (part.place is Place.COOKIE and self.gives(part))
        ]


def routes(capture: Capture, chosen: Exchange, parts: Sequence[Part]) -> list[tuple[str, ...]]:
    """The URLs to open, in order, for each attempt. The likeliest attempt comes first."""
    url, referrer = chosen.request.url, chosen.header("referer")
    pages = [normalise(referrer, referrer), capture.page, f"{origin(url)}/"]
    safe = (p for p in pages if p and p != url and not safety.says_it_changes(Exchange(Request(p))))
    on_site = [*dict.fromkeys(without_secrets(p) for p in safe if safety.is_same_site(p, url))]
    issuers = [*dict.fromkeys(_issuers(capture, chosen, parts))][:_MAX_PAGES]
    both = [(page, issuer) for page in on_site[:1] for issuer in issuers if issuer != page]
    return [*dict.fromkeys([*zip(on_site[:1]), *zip(issuers), *both, *zip(on_site[1:])])]


def visit(route: Sequence[str], url: str, parts: Sequence[Part], reader: Reader) -> Visit:
    """Open the route's pages, for a request to `url`. Raises PageError if one cannot be read."""
    client, steps = reader.new_client(url), []
    tokens: dict[str, str] = {}
    placeholders: dict[str, str] = {}
    wanted = {p.variable: p for p in parts if p.variable and p.place is not Place.COOKIE}
    for page in route:
        document, take = Document(reader.fetch(client, Request(page)), AUTO), {}
        values = [*_token_like_values(document)]
        for variable, part in wanted.items():
            if variable not in tokens and (found := _likeliest(values, part)):
                name = f"token{len(tokens) + 1}" if tokens else "token"
                tokens[variable], placeholders[variable], take[name] = found.text, name, found.pick
        steps.append(Step(url=page, take=take))
    cookies = client.cookies.filter_cookies(URL(url, encoded=True))
    return Visit(tuple(steps), {n: c.value for n, c in cookies.items()}, tokens, placeholders)


def _issuers(capture: Capture, chosen: Exchange, parts: Sequence[Part]) -> Iterator[str]:
    """The earlier requests that gave the browser one of its secrets. None has any input."""
    secrets = [
        part.value for part in parts if part.variable and secret_fields.looks_random(part.value)
    ]
    for earlier in capture.exchanges[: capture.exchanges.index(chosen)]:
        url, response = without_secrets(earlier.request.url), earlier.response
        is_plain = earlier.request.method == "GET" and not urlsplit(url).query
        if response and is_plain and safety.may_replay(earlier, chosen.request.url):
            given = response.header("Set-Cookie") + response.body.decode(errors="replace")
            yield from [url] * any(secret in given for secret in secrets)


def _token_like_values(document: Document) -> Iterator[NamedValue]:
    if document.text.lstrip().startswith("{"):
        found = named_values(document, TableSpec(format="json", at="*.*.*.*.*.*"))
    else:
        found = [*_in_html(document)]
    return (
        v for v in found if secret_fields.looks_random(v.text) and document.pick(v.pick) == v.text
    )


def _in_html(document: Document) -> Iterator[NamedValue]:
    for tag, attribute in (("input", "value"), ("meta", "content")):
        for node in document.html.css(f"{tag}[name][{attribute}]"):
            if _NAME.fullmatch(name := node.attributes["name"] or ""):
                pick = Pick(css=f'{tag}[name="{name}"]', attribute=attribute)
                yield NamedValue(name, node.attributes[attribute] or "", pick)
    for name, text in _ASSIGNMENT.findall(document.text):
        if secret_fields.is_api_key(name, text) or words.TOKEN.search(name):
            yield NamedValue(name, text, Pick(pattern=rf"(?<![\w-]){re.escape(name)}{_STRING}"))


def _likeliest(values: Sequence[NamedValue], part: Part) -> NamedValue | None:
    """A new visit usually gets a new token, so it is also looked for by its name."""
    name = phrases.letters_only(part.name).removeprefix("x")
    is_token = words.TOKEN.search(part.name)
    likely = [
        *(value for value in values if value.text == part.value),
        *(v for v in values if name and phrases.letters_only(v.name).removeprefix("x") == name),
        *(value for value in values if is_token and words.TOKEN.search(value.name)),
    ]
    return next(iter(likely), None)
