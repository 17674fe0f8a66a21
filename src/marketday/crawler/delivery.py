"""What a response shows apart from its rows: its age, a redirect, its end, and reported errors."""

import json
import re
from collections import Counter
from datetime import datetime, timedelta
from pathlib import PurePosixPath
from urllib.parse import parse_qsl, unquote_plus, urlsplit

from marketday.errors import Cause, PageError
from marketday.extract import Document, json_paths
from marketday.http import NonRetryableError
from marketday.messages import Request, Response
from marketday.prove import Redirect
from marketday.sources import RequestTemplate
from marketday.urls import origin, path_and_query

_PLACEHOLDER = re.compile(r"\{\w[^{}]*\}")
_WORD = re.compile(r"\d+|[^\W\d_]+")
# The archive stores a body without its chunks, and so renames that header.
_FRAMING_HEADERS = ("Content-Length", "Transfer-Encoding", "X-Original-Transfer-Encoding")

_STATUS_KEYS = {"status", "state", "result", "code", "statuscode", "status_code"}
_FAILED_STATUS = re.compile(r"error|err|fail|failed|failure")
_FAILED_CODE = re.compile(r"[45]\d\d|-\d+")
"""Only in a response without rows, because "code" may also be the code of a market."""
_SUCCESS_KEYS = {"success", "ok", "issuccess", "is_success", "succeeded"}
_ERROR_KEYS = {"error", "errors", "errcode", "errorcode", "error_code", "timed_out", "exception"}
_INNER_ENVELOPES = {"meta", "metadata", "header", "head", "status", "response"}
_NO_ERROR = re.compile(r"|0+|200|false|null|none|ok|success|no errors?")


def produced_at(response: Response, fetched: datetime) -> datetime:
    """A cache says in `Age` how many seconds ago the site produced the response (RFC 9111)."""
    age = re.match(r"\d{1,9}\b", response.header("Age"))
    return fetched - timedelta(seconds=int(age[0])) if age else fetched


def is_end_marked(document: Document) -> bool:
    if any(map(document.response.header, _FRAMING_HEADERS)):
        return True
    return document.is_packed or document.is_binary or document.is_whole


def find_redirect(
    template: RequestTemplate, request: Request, response: Response
) -> Redirect | None:
    """None if the request was not redirected, or if the new URL still has all of its values.

    Raises PageError if the page has moved and the form was lost on the way.
    """
    if template.trust_redirects or not response.is_redirect_of(request):
        return None
    url, body = urlsplit(request.url), request.body.decode(errors="replace")
    is_same_path = url.path.rstrip("/") == urlsplit(response.url).path.rstrip("/")
    has_moved = response.has_moved or (is_same_path and origin(response.url) != origin(request.url))
    if response.lost_form and has_moved:  # any other redirect may lead to the form's result
        advice = "if the site has moved, put the new address in the definition"
        raise NonRetryableError("is not the page requested", cause=Cause.REDIRECTED, detail=advice)
    in_query = [value for _, value in parse_qsl(url.query)]
    name = "" if url.query else PurePosixPath(url.path).stem
    filled_in = [request.context.get(placeholder, "") for placeholder in template.placeholders]
    values = _words(" ".join([*in_query, body, name, *filled_in]))
    asked, target = _words(f"{path_and_query(request.url)} {body}"), path_and_query(response.url)
    arrived = _words(f"{target} {body if is_same_path and not response.lost_form else ''}")
    lost = [word for word in asked - arrived if word in values or word.isdigit()]
    fixed = [path_and_query(template.url), template.query, template.form, template.json_body]
    varying = asked - _words(_PLACEHOLDER.sub(" ", json.dumps(fixed, ensure_ascii=False)))
    only_constants = (varying - arrived).keys().isdisjoint(lost)
    return (
        Redirect(target, only_constants, response.has_moved, response.lost_form) if lost else None
    )


def _words(text: str) -> Counter[str]:
    return Counter(word.lstrip("0") or "0" for word in _WORD.findall(unquote_plus(text).lower()))


def check_success(document: Document, template: RequestTemplate, *, has_rows: bool) -> None:
    """Raise PageError if a response with a good HTTP status reports an error in its body."""
    if template.success:
        if document.pick(template.success) in (None, "", "false"):
            raise _error(f'does not show success at "{template.success}"', document)
    elif key := _error_key(document, has_rows):
        raise _error(f'reports an error in "{key}"', document)


def _error_key(document: Document, has_rows: bool) -> str | None:
    head = document.content[:256].decode("utf-8-sig", "replace").lstrip()
    if not head.startswith("{", json_paths.start(head)):
        return None
    try:
        return _error_in(document.json, has_rows)
    except PageError:
        return None


def _error_in(envelope: object, has_rows: bool) -> str | None:
    for key, value in envelope.items() if isinstance(envelope, dict) else ():
        name, text = key.lower(), "" if isinstance(value, dict | list) else str(value).lower()
        if (
            (name in _STATUS_KEYS and _FAILED_STATUS.fullmatch(text))
            or (name in _STATUS_KEYS and _FAILED_CODE.fullmatch(text) and not has_rows)
            or (name in _SUCCESS_KEYS and text in ("false", "0"))
            or (name in _ERROR_KEYS and _holds_error(value))
        ):
            return str(key)
        if name in _INNER_ENVELOPES and (inner := _error_in(value, has_rows)):
            return f"{key}.{inner}"
    return None


def _holds_error(value: object) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_error, value.values() if isinstance(value, dict) else value))
    return not _NO_ERROR.fullmatch(str(value).strip().lower())


def _error(message: str, document: Document) -> PageError:
    return PageError(message, cause=Cause.ERROR_PAGE, detail=document.lacks("success").detail)
