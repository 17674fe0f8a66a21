"""A fake site whose page gets its prices from an API, and captures of its requests."""

import json
import shlex
from pathlib import Path

from marketday.practice import Response
from tests.support.unknown_sites import QUOTES, as_json, on_page, records

API = "/api/prices"
BODY = {"pageNum": 1, "pageSize": 20}
NOISE = {
    "Accept": "application/json, text/plain, */*",
    "Accept-Language": "en-GB,en;q=0.9",
    "User-Agent": "Mozilla/5.0 (Windows NT 10.0; Win64; x64)",
    "sec-ch-ua": '"Chromium";v="140"',
    "X-Trace": "7f3a9c1b2d4e",
    "Content-Type": "application/json",
}


def price_list(request, quotes=QUOTES):
    rows = on_page(int(request.params.get("pageNum", 1)), quotes)
    return as_json({"total": len(quotes), "rows": records(rows)})


def only_if(is_allowed, status=403):
    """The list, for the requests that `is_allowed` accepts."""
    return lambda request: price_list(request) if is_allowed(request) else Response(status=status)


def cookies(request):
    pairs = (pair.strip().partition("=") for pair in request.headers.get("Cookie", "").split(";"))
    return {name: value for name, _, value in pairs}


def curl(url, headers=(), body=BODY):
    words = ["curl", url]
    for name, value in (NOISE | dict(headers)).items():
        words += ["-H", f"{name}: {value}"]
    return shlex.join([*words, *(["--data-raw", json.dumps(body)] if body else [])])


def copied(*commands):
    Path("copied.txt").write_text(" ;\n".join(commands), encoding="utf-8")
    return "copied.txt"


def entry(url, reply=None, body=None, headers=(), method=None, kind="application/json"):
    request = {
        "method": method or ("POST" if body else "GET"),
        "url": url,
        "headers": [{"name": name, "value": value} for name, value in dict(headers).items()],
    }
    if body:
        request["postData"] = {"mimeType": "application/json", "text": json.dumps(body)}
    text = {"text": reply if isinstance(reply, str) else json.dumps(reply)} if reply else {}
    return {"request": request, "response": {"status": 200, "content": {"mimeType": kind, **text}}}


def har(*entries):
    Path("saved.har").write_text(json.dumps({"log": {"entries": entries}}), encoding="utf-8")
    return "saved.har"
