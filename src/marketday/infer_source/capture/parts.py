"""The parts of a captured request that the site may not need: headers, cookies and tokens."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Self, TypeVar
from urllib.parse import unquote, urlsplit

from marketday.config import template
from marketday.infer_source import api_keys
from marketday.infer_source.capture import words
from marketday.infer_source.capture.exchange import Exchange
from marketday.infer_source.capture.request_template import literal_template
from marketday.infer_source.request_fields import Field, edited, fields_of, with_values
from marketday.paginators.indicators import phrases
from marketday.sources import RequestTemplate, secret_fields
from marketday.urls import without_parameters

_HEADER_NAME = re.compile(r"[\w.!#$%&'*+^`|~-]+", re.ASCII)
_JAVA_SESSION = re.compile("(;jsessionid=)([^/;?]+)()", re.IGNORECASE)
_SCHEME = re.compile(r"(?:Bearer|Basic|Token) +(?=\S)", re.IGNORECASE)

AnyRequest = TypeVar("AnyRequest", bound=RequestTemplate)


class Place(StrEnum):
    HEADER = "header"
    COOKIE = "cookie"
    PARAMETER = "parameter"


@dataclass(frozen=True, slots=True)
class Part:
    place: Place
    name: str
    value: str = field(repr=False)
    variable: str | None = None
    """The environment variable for its value. None if the value is no secret."""
    prefix: str = ""
    """What is sent before the value, such as "Bearer " or a cookie's "name="."""
    parameter: Field | None = field(default=None, repr=False)
    suffix: str = ""
    may_be_public: bool = False
    """Only the look of its value suggests a secret."""

    def __str__(self) -> str:
        return f'the {self.place} "{self.name}"'

    @property
    def written(self) -> str:
        return (
            self.prefix + (f"${{{self.variable}}}" if self.variable else self.value) + self.suffix
        )


@dataclass(frozen=True, slots=True)
class SplitRequest:
    """A request, and the parts that can be left out of it."""

    literal: RequestTemplate = field(repr=False)
    parts: Sequence[Part]

    @classmethod
    def of(cls, exchange: Exchange) -> Self:
        literal = literal_template(exchange)
        in_headers = [*_headers(exchange), *_cookies(exchange)]
        parts = [*in_headers, *_parameters(literal, in_headers)]
        return cls(literal, [*_with_distinct_variables(parts, literal.url)])

    def keeping(self, kept: Collection[Part]) -> RequestTemplate:
        """The request with only these parts, and with variables in place of secrets."""
        texts = {part.parameter: "" for part in self.parts if part.parameter}
        dropped = texts.keys() - {part.parameter for part in kept}
        texts |= {part.parameter: part.written for part in kept if part.parameter}
        request = _without_fields(with_values(self.literal, texts), dropped)
        return edited(request, headers=headers_of(kept))


def headers_of(parts: Collection[Part]) -> dict[str, str]:
    headers = {part.name: part.written for part in parts if part.place is Place.HEADER}
    cookies = "; ".join(part.written for part in parts if part.place is Place.COOKIE)
    return headers | ({"Cookie": cookies} if cookies else {})


def secret_values(parts: Collection[Part]) -> dict[str, str]:
    return {part.variable: part.value for part in parts if part.variable}


def without_secrets(url: str) -> str:
    """A page's URL without its tokens and cache busters, so that it can be written down."""
    request = RequestTemplate.model_construct(
        url=api_keys.PATH_SESSION.sub("", url.partition("#")[0])
    )
    names = [part.name for part in _parameters(request, ()) if not part.may_be_public]
    return without_parameters(request.url, [*names, "jsessionid"])


def _headers(exchange: Exchange) -> Iterator[Part]:
    seen = {"cookie"}
    for name, value in exchange.request.headers:
        is_valid = _HEADER_NAME.fullmatch(name) and value.strip() and value.isprintable()
        if not is_valid or name.lower() in seen or words.BROWSER_HEADER.fullmatch(name):
            continue
        seen.add(name.lower())
        if words.PUBLIC_HEADER.fullmatch(name) and "{" not in value:
            public = without_secrets(value) if name.lower() == "referer" else value
            yield Part(Place.HEADER, name.title(), public)
        else:
            prefix = scheme[0] if (scheme := _SCHEME.match(value)) else ""
            yield Part(Place.HEADER, name, value.removeprefix(prefix), name, prefix)


def _cookies(exchange: Exchange) -> Iterator[Part]:
    # HTTP/2 may send each cookie in a header of its own.
    lines = [value for name, value in exchange.request.headers if name.lower() == "cookie"]
    lines += [f"JSESSIONID={found[2]}" for found in _JAVA_SESSION.finditer(exchange.request.url)]
    cookies = (text.strip().partition("=") for text in ";".join(lines).split(";"))
    for name, value in {name: value for name, _, value in cookies}.items():
        if name and value and (name + value).isprintable() and "{" not in name:
            yield Part(Place.COOKIE, name, value, f"cookie {name}", f"{name}=")


def _parameters(request: RequestTemplate, in_headers: Sequence[Part]) -> Iterator[Part]:
    """Secrets, and what looks like a cache buster. Other parameters are always sent."""
    known = [
        unquote(part.value)
        for part in in_headers
        if _is_secret(part.name, part.value) and secret_fields.looks_random(part.value)
    ]
    for found in fields_of(request):
        name, text = found.name, found.text
        if not text.strip() or not text.isprintable():
            continue
        if not name:
            yield from _in_path(found, known)
        elif _is_secret(name, text) or text in known:
            yield Part(Place.PARAMETER, name, text, name, parameter=found)
        elif words.CACHE_BUSTER.search(name) and words.TIME_OR_RANDOM.fullmatch(text):
            yield from () if found.in_text else [Part(Place.PARAMETER, name, text, parameter=found)]
        elif secret_fields.looks_generated(text) and not _is_public_name(name):
            yield Part(Place.PARAMETER, name, text, name, parameter=found, may_be_public=True)


def _is_public_name(name: str) -> bool:
    is_position = words.CURSOR_TOKEN.search(name) or phrases.CURSOR.fullmatch(name)
    return bool(is_position or words.IDENTIFIER.search(name))


def _in_path(path: Field, known: Collection[str]) -> Iterator[Part]:
    offset = path.in_url[0] if path.in_url else 0
    for pattern in (api_keys.PATH_SESSION, _JAVA_SESSION):
        if found := pattern.search(path.text):
            before, session, after = found.groups()
            span = offset + found.start(), offset + found.end()
            place = replace(path, text=found[0], in_url=span)
            yield Part(
                Place.PARAMETER, "session in the path", session, "session", before, place, after
            )
    for step in re.finditer("[^/;]+", path.text):
        if step[0] in known or words.JSON_WEB_TOKEN.fullmatch(step[0]):
            place = replace(path, text=step[0], in_url=(offset + step.start(), offset + step.end()))
            yield Part(Place.PARAMETER, "path", step[0], "token", parameter=place)


def _is_secret(name: str, value: str) -> bool:
    if secret_fields.is_api_key(name, value) or words.JSON_WEB_TOKEN.search(value):
        return True
    is_token = words.TOKEN.search(name) and not words.CURSOR_TOKEN.search(name)
    return bool(is_token or words.SIGNATURE.search(name)) and secret_fields.looks_random(value)


def _with_distinct_variables(parts: Sequence[Part], url: str) -> Iterator[Part]:
    values: dict[str, str] = {}
    for part in parts:
        if part.variable:
            name = api_keys.variable_name(urlsplit(url).hostname or "", part.variable)
            if values.setdefault(name, part.value) != part.value:
                values[name := f"{name}_{len(values)}"] = part.value
            part = replace(part, variable=name)
        yield part


def _without_fields(request: RequestTemplate, fields: Collection[Field]) -> RequestTemplate:
    """A field in a list, in JSON text or in the path stays, as removing it would move others."""
    keys: dict[str, Any] = request.model_dump(by_alias=True, exclude_defaults=True)
    for found in fields:
        if found.in_text or not found.name:
            continue
        if found.in_url:
            keys["url"] = without_parameters(keys["url"], [found.name])
            continue
        table: Any = keys
        for key in found.path[:-1]:
            table = table[key]
        if isinstance(table, dict):
            del table[found.path[-1]]
    return RequestTemplate.model_validate(keys)


def with_placeholders(request: AnyRequest, names: Mapping[str, str]) -> AnyRequest:
    """The request with `{name}` in place of each variable that `names` has a name for."""
    text = request.model_dump_json(by_alias=True, exclude_defaults=True)
    for variable, name in names.items():
        for spelling in (f"${{{variable}}}", template.secret_placeholder(variable)):
            text = text.replace(spelling, f"{{{name}}}")
    return request.model_validate_json(text)
