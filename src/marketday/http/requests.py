"""A definition's request, with its placeholders filled in."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from urllib.parse import quote, urlencode

from pydantic import JsonValue

from marketday.config import template
from marketday.config.template import Value
from marketday.messages import FORM_TYPE, Request
from marketday.sources import RequestTemplate
from marketday.urls import normalise


def build(call: RequestTemplate, values: Mapping[str, Value]) -> Request:
    escape = partial(quote, safe="", encoding=call.encoding, errors="xmlcharrefreplace")
    url = template.fill(call.url, values, escape).partition("#")[0]
    if query := _encoded(call.query, values, call.encoding):
        url += ("&" if "?" in url else "?") + query
    headers = {name: " ".join(template.fill(v, values).split()) for name, v in call.headers.items()}
    body = b""
    if call.form is not None:
        headers["Content-Type"] = FORM_TYPE
        body = _encoded(call.form, values, call.encoding).encode()
    elif call.json_body is not None:
        headers["Content-Type"] = "application/json"
        body = json.dumps(_filled(call.json_body, values), ensure_ascii=False).encode()
    method = "GET" if call.form is None and call.json_body is None else "POST"
    context = {name: str(value) for name, value in values.items() if value is not None}
    url = normalise(url, url, call.encoding) or url
    return Request(url, method, tuple(headers.items()), body, context)


def leading_to(target: Request, origin: Request) -> Request:
    """A request that a page gave, with the headers and the context of the source's own."""
    headers = tuple(header for header in origin.headers if header[0] != "Content-Type")
    return replace(target, headers=headers + target.headers, context=origin.context)


def _encoded(parameters: Mapping[str, str], values: Mapping[str, Value], encoding: str) -> str:
    if not parameters:
        return ""
    given = {k: template.fill(v, values) for k, v in parameters.items() if not _is_open(v, values)}
    return urlencode(given, encoding=encoding, errors="xmlcharrefreplace")


def _filled(value: JsonValue, values: Mapping[str, Value]) -> JsonValue:
    if isinstance(value, dict):
        return {k: _filled(v, values) for k, v in value.items() if not _is_open(v, values)}
    if isinstance(value, list):
        return [_filled(item, values) for item in value]
    if not isinstance(value, str):
        return value
    number = values.get(value[1:-1]) if template.placeholders(value) else None
    return number if isinstance(number, int) else template.fill(value, values)


def _is_open(parameter: object, values: Mapping[str, Value]) -> bool:
    """A parameter whose placeholder has no value, such as the first page's cursor, is left out."""
    names = template.placeholders(parameter) if isinstance(parameter, str) else set()
    return any(values.get(name) is None for name in names)
