"""Reads and edits the values that a request sends, wherever they are: URL, form or JSON body."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote_plus, unquote_plus

from marketday.config import template
from marketday.sources import RequestTemplate
from marketday.urls import with_parameter, without_parameters

_Path = tuple[str | int, ...]
_Span = tuple[int, int]

_URL = ("url",)
_URL_PATH = re.compile(r"[^/]*//[^/?]*([^?#]*)")
_URL_PARAMETER = re.compile(r"[?&]([^=&#?]+)=([^&#]*)")
_JSON_MEMBER = re.compile(r'"([^"\\]+)"\s*:\s*(?:"([^"\\]*)"|(-?\d+\b(?!\.)|\{\w[^{}"]*\}))')
_COUNTERS = ("{page}", "{offset}")
"""A JSON body has these as numbers, unless they have a format."""


@dataclass(frozen=True, slots=True)
class Field:
    """One value of a request. It can only be used to edit the request that it was read from."""

    name: str
    """Empty for the URL's path."""
    text: str
    path: _Path
    """The keys that lead to it in `[request]`."""
    in_url: _Span | None = None
    in_text: _Span | None = None
    """Its place in a value that is JSON text, such as `filter={"page":1}`."""
    json_type: type | None = None


def fields_of(request: RequestTemplate) -> list[Field]:
    """Without the headers."""
    found = [*_in_url(request.url, request.encoding)]
    for key, table in _keys(request).items():
        if key in ("query", "form", "json"):
            found += _in_table(table, (key,), key)
    return [part for field in found for part in [*_in_json_text(field)] or [field]]


def field_named(request: RequestTemplate, name: str) -> Field | None:
    return next((field for field in fields_of(request) if field.name == name), None)


def with_values(request: RequestTemplate, values: Mapping[Field, str]) -> RequestTemplate:
    """The values may have placeholders. In JSON, a number stays a number, and text stays text."""
    keys = _keys(request)
    parts: defaultdict[tuple[_Path, _Span | None], list[Field]] = defaultdict(list)
    # From right to left, so that an edit does not move the places that are still to be edited.
    for field in sorted(values, key=lambda f: (f.in_url or (), f.in_text or ()), reverse=True):
        parts[field.path, field.in_url].append(field)
    for (path, in_url), fields in parts.items():
        table: Any = keys
        for key in path[:-1]:
            table = table[key]
        old = table[path[-1]]
        text = _unescaped(old[slice(*in_url)], request.encoding) if in_url else old
        for field in fields:
            new = values[field]
            text = _spliced(text, field.in_text, new) if field.in_text else _typed(new, field)
        if in_url:
            text = _spliced(old, in_url, escaped(text, request.encoding) if field.name else text)
        table[path[-1]] = text
    return RequestTemplate.model_validate(keys)


def with_field(request: RequestTemplate, name: str, text: str) -> RequestTemplate:
    """Set the field of this name. A new one goes in the body if there is one, else in the URL."""
    if field := field_named(request, name):
        return with_values(request, {field: text})
    if request.json_body is not None:
        return edited(request, json={**request.json_body, name: _as_number(text)})
    if request.form is not None:
        return edited(request, form={**request.form, name: text})
    return edited(request, url=with_parameter(request.url, name, escaped(text, request.encoding)))


def without_field(request: RequestTemplate, name: str) -> RequestTemplate:
    """For the request of an HTML form."""
    if request.form is None:
        return edited(request, url=without_parameters(request.url, [name]))
    return edited(request, form={key: text for key, text in request.form.items() if key != name})


def with_optional_field(request: RequestTemplate, name: str, text: str) -> RequestTemplate:
    """Like `with_field`, but the field is left out while its placeholder has no value."""
    field = field_named(request, name)
    if (field.path != _URL or field.in_text) if field else has_body(request):
        return with_field(request, name, text)
    url = without_parameters(request.url, [name])
    return edited(request, url=url, query={**request.query, name: text})


def with_replaced(request: RequestTemplate, pattern: str, text: str) -> RequestTemplate:
    """Edit the placeholders. Each keeps the JSON type that it already has."""
    fields = (field for field in fields_of(request) if re.search(pattern, field.text))
    changed = {replace(f, json_type=None): re.sub(pattern, text, f.text) for f in fields}
    return with_values(request, changed)


def edited(request: RequestTemplate, **keys: object) -> RequestTemplate:
    """Unlike `model_copy`, this does not keep the cached `placeholders`."""
    return RequestTemplate.model_validate(_keys(request) | keys)


def has_body(request: RequestTemplate) -> bool:
    return request.form is not None or request.json_body is not None


def escaped(text: str, encoding: str) -> str:
    """Text for a URL's query. Its placeholders are kept."""
    return template.map_literals(
        text, lambda part: quote_plus(part, "", encoding, "xmlcharrefreplace")
    )


def _keys(request: RequestTemplate) -> dict[str, Any]:
    return request.model_dump(by_alias=True, exclude_defaults=True)


def _in_url(url: str, encoding: str) -> Iterator[Field]:
    if path := _URL_PATH.match(url):
        yield Field("", path[1], _URL, path.span(1))
        for found in _URL_PARAMETER.finditer(url, path.end()):
            name, text = (_unescaped(part, encoding) for part in found.groups())
            yield Field(name, text, _URL, found.span(2))


def _unescaped(text: str, encoding: str) -> str:
    return template.map_literals(text, lambda part: unquote_plus(part, encoding))


def _in_table(value: object, path: _Path, name: str) -> Iterator[Field]:
    """The items of a list have the list's name."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _in_table(item, (*path, key), key)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _in_table(item, (*path, index), name)
    elif not isinstance(value, bool):
        json_type = type(value) if path[0] == "json" else None
        yield Field(name, "" if value is None else str(value), path, json_type=json_type)


def _in_json_text(field: Field) -> Iterator[Field]:
    for member in _JSON_MEMBER.finditer(field.text) if field.text.startswith(("{", "[")) else ():
        group = 3 if member[2] is None else 2
        yield replace(field, name=member[1], text=member[group], in_text=member.span(group))


def _typed(text: str, field: Field) -> str | int:
    if field.json_type is str and text in _COUNTERS:
        return text.replace("}", ":%s}")
    if field.json_type is int and template.placeholders(text) and text not in _COUNTERS:
        return text.removesuffix("}") + "|number}"
    return _as_number(text) if field.json_type in (int, type(None)) else text


def _as_number(text: str) -> str | int:
    return int(text) if text.isdecimal() else text


def _spliced(text: str, span: _Span, new: str) -> str:
    return text[: span[0]] + new + text[span[1] :]
