"""Recognises a file of a browser's requests by its content, whatever its name."""

import json
import re
from pathlib import Path

from w3lib.encoding import read_bom

from marketday.errors import MarketdayError, UsageError, errors_prefixed
from marketday.extract import Document
from marketday.extract.encoding import AUTO
from marketday.infer_source.capture.curl import read_curl
from marketday.infer_source.capture.exchange import Capture
from marketday.infer_source.capture.har import read_har
from marketday.limits import MAX_CAPTURE_BYTES
from marketday.messages import Response

_HEAD_BYTES = 8192
# Comments, a Markdown fence or a shell's prompt may come first.
_CURL = re.compile(
    r"(?:\s*+(?:#|```).*+\n)*+\s*+(?:[$>] )?(?=curl(?:\.exe)?\s+(?:[-'\"^$\\‘“]|https?://))",
    re.IGNORECASE,
)
_HAR = re.compile(r'\s*\{\s*"log"\s*:\s*\{.*"(?:creator|entries)"', re.DOTALL)
_USE_CURL = 'In the Network tab, right-click the request and choose Copy, "Copy as cURL (bash)".'
_OTHER_COPIES = {
    r"\s*(?:\$session = New-Object |Invoke-(?:WebRequest|RestMethod) )": (
        f'It holds "Copy as PowerShell", which is not read. {_USE_CURL}'
    ),
    r"\s*(?:await )?fetch\(\s*[\"']": f'It holds "Copy as fetch", which is not read. {_USE_CURL}',
    r"\s*(?:GET|POST) \S+ HTTP/\d": f"It holds only a request's headers. {_USE_CURL}",
    r"(?s)\{\\rtf.*\bcurl ": "It is rich text. Save the command as plain text.",
}


def read_capture(path: Path) -> Capture | None:
    """None for any other file, such as a table of prices."""
    if not path.is_file():  # a pipe can be read only once
        return None
    with errors_prefixed(str(path)):
        start = _read(path, _HEAD_BYTES)
        codec, bom = read_bom(start)
        head = start.removeprefix(bom or b"").decode(codec or "utf-8", "replace")
        for pattern, problem in _OTHER_COPIES.items():
            if re.match(pattern, head):
                raise UsageError(problem)
        if _CURL.match(head):
            return read_curl(_CURL.sub("", re.sub(r"\r+\n?", "\n", _text(path)), count=1))
        is_named_har = path.suffix.lower() == ".har"
        return _har(_text(path), is_named_har) if is_named_har or _HAR.match(head) else None


def _har(text: str, is_named_har: bool) -> Capture | None:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError):
        raise UsageError("Its JSON is cut short or broken. Save the file again.") from None
    match content:
        case {"log": {"entries": [] | [{"request": _}, *_] as entries}}:
            return read_har([*entries])
    if is_named_har:
        raise UsageError("It is not a HAR file: it has no requests under log.entries.")
    return None


def _text(path: Path) -> str:
    content = _read(path, MAX_CAPTURE_BYTES + 1)
    if len(content) > MAX_CAPTURE_BYTES:
        raise UsageError(
            f"It is larger than {MAX_CAPTURE_BYTES >> 20} MB. Clear the Network tab, reload the "
            "page and export again, or copy the one request with the prices as cURL."
        )
    # Without a stated charset, a <meta> in a saved reply would be taken for the file's own.
    headers = (("Content-Type", "text/plain; charset=utf-8"),)
    return Document(Response("file:", 200, headers, content), AUTO).text


def _read(path: Path, size: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise MarketdayError(f"It cannot be read: {error.strerror}.") from None
