"""Reads what a browser's "Copy as cURL" gives. No command is run, and no file that it names."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote_plus

from marketday.errors import UsageError
from marketday.infer_source.capture.exchange import Capture, Exchange, http_request
from marketday.infer_source.capture.shell_words import split_commands
from marketday.messages import FORM_TYPE, Request

_SHORT_OPTIONS = {
    "A": "user-agent",
    "b": "cookie",
    "d": "data",
    "e": "referer",
    "G": "get",
    "g": "globoff",
    "H": "header",
    "I": "head",
    "i": "include",
    "k": "insecure",
    "L": "location",
    "o": "output",
    "S": "show-error",
    "s": "silent",
    "u": "user",
    "v": "verbose",
    "X": "request",
}
_DATA_OPTIONS = ("data", "data-raw", "data-binary", "data-ascii", "data-urlencode")
_WITH_VALUE = {
    *("url", "request", "header", "cookie", "referer", "user", "user-agent", "output", "json"),
    *_DATA_OPTIONS,
}
_FLAGS = {*_SHORT_OPTIONS.values(), "compressed", "http1.1", "http2", "path-as-is"} - _WITH_VALUE
_INSECURE_NOTE = "The command's --insecure is ignored: certificates are always verified."
_COPY_AGAIN = 'Save what the browser\'s "Copy as cURL" gives, without changes.'

_Options = Mapping[str, list[str]]


def read_curl(text: str) -> Capture:
    """`text` has one command, or the many that "Copy all as cURL" gives."""
    commands = [
        _options(words[1:])
        for words in split_commands(text)
        if words[0].lower() in ("curl", "curl.exe")
    ]
    requests = [*filter(None, map(_request, commands))]
    if not requests:
        raise UsageError(f"The command has no http:// or https:// URL. {_COPY_AGAIN}")
    is_insecure = any(options["insecure"] for options in commands)
    return Capture([*map(Exchange, requests)], [_INSECURE_NOTE] * is_insecure)


def _options(arguments: Sequence[str]) -> _Options:
    """The values of each option, by its long name. All kinds of data are under "data"."""
    options: dict[str, list[str]] = defaultdict(list)
    for name, value in _named_values(iter(arguments)):
        if name in (*_DATA_OPTIONS, "json"):
            options["data"].append(_data(name, value))
        if name not in _DATA_OPTIONS:
            options[name].append(value)
    return options


def _named_values(words: Iterator[str]) -> Iterator[tuple[str, str]]:
    for word in words:
        if not word.startswith("-"):
            yield "url", word
            continue
        # Short options can be joined, and the last may have its value attached: -sXPOST.
        letters = [(_SHORT_OPTIONS.get(c, c), word[n:]) for n, c in enumerate(word[1:], 2)]
        for name, attached in [(word[2:], "")] if word.startswith("--") else letters:
            if name in _WITH_VALUE:
                yield name, attached or next(words, "")
                break
            if name not in _FLAGS:
                shown = "-" * min(len(name), 2) + re.split(r"[^\w.-]", name)[0]
                raise UsageError(f"curl's option {shown} is not supported. {_COPY_AGAIN}")
            yield name, ""


def _data(option: str, value: str) -> str:
    names_file = re.match("[^=]*@" if option == "data-urlencode" else "@", value)
    if names_file and option != "data-raw":
        raise UsageError(
            f"--{option} names a file with @, and such a file is never read. "
            "Put the data itself in the command."
        )
    if option != "data-urlencode":
        return value
    name, equals, content = value.partition("=")
    return f"{name}={quote_plus(content)}".lstrip("=") if equals else quote_plus(value)


def _request(options: _Options) -> Request | None:
    # Chrome escapes the brackets that curl would read as a list of URLs.
    url = re.sub(r"\\([][{}])", r"\1", next(iter(options["url"]), ""))
    data = "&".join(options["data"])
    method = "HEAD" if options["head"] else "POST" if options["data"] else "GET"
    if options["get"] and data:
        url, data, method = f"{url}{'&' if '?' in url else '?'}{data}", "", "GET"
    method = next(reversed(options["request"]), method)
    return http_request(url, method, _headers(options), data.encode())


def _headers(options: _Options) -> Iterator[tuple[str, str]]:
    for line in options["header"]:
        name, _, value = line.partition(":")
        if name and value.strip():
            yield name.strip(), value.strip()
    # Without "=", the value of --cookie is the name of a file.
    yield from (("Cookie", cookies) for cookies in options["cookie"] if "=" in cookies)
    yield from (("Referer", url) for url in options["referer"])
    for login in options["user"]:
        yield "Authorization", f"Basic {base64.b64encode(login.encode()).decode()}"
    if options["data"]:  # only the first header of a name counts, so this is a default
        yield "Content-Type", "application/json" if options["json"] else FORM_TYPE
