"""Builds a request from a definition's template and the values of its placeholders."""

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


def build(request: RequestTemplate, values: Mapping[str, Value]) -> Request:
    escape = partial(quote, safe="", encoding=request.encoding, errors="xmlcharrefreplace")
    url = template.fill(request.url, values, escape).partition("#")[0]
    if query := _urlencoded(request.query, values, request.encoding):
        url += ("&" if "?" in url else "?") + query
    headers = {
        name: " ".join(template.fill(v, values).split()) for name, v in request.headers.items()
    }
    body = b""
    if request.form is not None:
        headers["Content-Type"] = FORM_TYPE
        body = _urlencoded(request.form, values, request.encoding).encode()
    elif request.json_body is not None:
        headers["Content-Type"] = "application/json"
        body = json.dumps(_filled_json(request.json_body, values), ensure_ascii=False).encode()
    method = "GET" if request.form is None and request.json_body is None else "POST"
    context = {name: str(value) for name, value in values.items() if value is not None}
    url = normalise(url, url, request.encoding) or url
    return Request(url, method, tuple(headers.items()), body, context)


def leading_to(target: Request, origin: Request) -> Request:
    """A request that a page gave, with the headers and the context of the source's request."""
    headers = tuple(header for header in origin.headers if header[0] != "Content-Type")
    return replace(target, headers=headers + target.headers, context=origin.context)


def _urlencoded(parameters: Mapping[str, str], values: Mapping[str, Value], encoding: str) -> str:
    if not parameters:
        return ""
    given = {
        k: template.fill(v, values) for k, v in parameters.items() if not _has_no_value(v, values)
    }
    return urlencode(given, encoding=encoding, errors="xmlcharrefreplace")


def _filled_json(value: JsonValue, values: Mapping[str, Value]) -> JsonValue:
    if isinstance(value, dict):
        return {
            k: _filled_json(v, values) for k, v in value.items() if not _has_no_value(v, values)
        }
    if isinstance(value, list):
        return [_filled_json(item, values) for item in value]
    return template.fill_json(value, values) if isinstance(value, str) else value


def _has_no_value(parameter: object, values: Mapping[str, Value]) -> bool:
    """A parameter whose placeholder has no value, such as the first page's cursor, is left out."""
    names = template.placeholders(parameter) if isinstance(parameter, str) else set()
    return any(values.get(name) is None for name in names)
