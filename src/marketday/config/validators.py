"""The types of a definition's values. Each is validated when the file is read."""

import codecs
import re
from contextlib import suppress
from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BeforeValidator
from selectolax.lexbor import LexborHTMLParser, SelectolaxError


def check_name(name: str) -> str:
    # Names become folders and URIs, on file systems that may ignore case.
    if not re.fullmatch(r"[^\W_][\w-]{0,63}", name) or name != name.lower():
        shown = name.encode(errors="backslashreplace").decode()  # a file's name may not be UTF-8
        raise ValueError(
            f'"{shown}" is not a valid name: use lower-case letters, digits, "-" and "_"'
        )
    return name


def check_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write a full URL, starting with http:// or https://")
    if "@" in parts.netloc:
        raise ValueError("leave the login out of the URL, and set user and password instead")
    return url


def _host_name(name: str) -> str:
    """As a request's Host header has it: in lower case, and with an IDN in ASCII."""
    with suppress(ValueError):
        return str(ip_address(name.strip("[]")))
    if not re.fullmatch(r"\*|(\*\.)?[\w-]+(\.[\w-]+)*\.?", name):
        raise ValueError(
            'write a host name such as "prices.example.org" or "*.example.org", with no scheme, '
            "port or path"
        )
    return name.lower().removesuffix(".").encode("idna").decode()


def check_selector(selector: str) -> str:
    try:
        LexborHTMLParser("").css(selector)
    except SelectolaxError:
        raise ValueError(f'"{selector}" is not a valid CSS selector') from None
    return selector


def _check_pattern(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"invalid regular expression: {error}") from None
    return pattern


def _check_time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(
            f'"{name}" is not a known time zone; use a name such as "Asia/Shanghai"'
        ) from None
    return name


def check_encoding(name: str) -> str:
    try:
        codecs.lookup(name)
    except LookupError:
        raise ValueError(
            f'"{name}" is not a known encoding; use a name such as "utf-8" or "gb18030"'
        ) from None
    return name


Name = Annotated[str, AfterValidator(check_name)]
Address = Annotated[str, AfterValidator(check_address)]
HostName = Annotated[str, AfterValidator(_host_name)]
Selector = Annotated[str, AfterValidator(check_selector)]
Pattern = Annotated[str, AfterValidator(_check_pattern)]
TimeZone = Annotated[str, AfterValidator(_check_time_zone)]
Encoding = Annotated[str, AfterValidator(check_encoding)]
Text = Annotated[str, BeforeValidator(lambda value: str(value) if type(value) is int else value)]
"""A parameter's value. An integer may be written without quotes."""
