"""Keys in an address. They are sent to the site, but never printed or saved."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit

from marketday.config import template
from marketday.http import Secrets
from marketday.infer_source.paging import phrases
from marketday.sources import RequestTemplate

_PARAMETER = re.compile(r"(?<=[?&])([^=&#]+)=([^&#]+)")
_LOOKS_RANDOM = re.compile(r"(?=.*\d)[\w.~+/=-]{8,}|[\w-]{20,}", re.ASCII)


@dataclass(frozen=True, slots=True)
class Keyed:
    url: str
    """With a stand-in for each key."""
    variables: frozenset[str]
    values: Mapping[str, str] = field(repr=False)
    """Of the variables that the address spelt out."""

    @classmethod
    def of(cls, url: str) -> Self:
        values: dict[str, str] = {}

        def as_variable(parameter: re.Match[str]) -> str:
            name, value = unquote(parameter[1]), unquote(parameter[2])
            if not _is_key(name, value) or template.variables(value):
                return parameter[0]
            values[variable := _variable(urlsplit(url).hostname or "", name)] = value
            return f"{parameter[1]}=${{{variable}}}"

        hidden = _PARAMETER.sub(as_variable, url)
        variables = frozenset(template.variables(hidden))
        for name in variables:
            hidden = hidden.replace(f"${{{name}}}", template.secret_placeholder(name))
        return cls(hidden, variables, values)

    def written(self, text: str) -> str:
        """The text with each stand-in as its `${VARIABLE}`."""
        for name in self.variables:
            text = text.replace(template.secret_placeholder(name), f"${{{name}}}")
        return text

    def secrets(self) -> Secrets:
        return Secrets(RequestTemplate(url=self.url), set(self.variables), given=self.values)


def _is_key(name: str, value: str) -> bool:
    # A bare "key" is as often a word to search for.
    if name.lower() == "key":
        return bool(_LOOKS_RANDOM.fullmatch(value))
    return bool(phrases.KEY.fullmatch(phrases.letters(name)))


def _variable(host: str, parameter: str) -> str:
    """Named for the site too, so that one site is never sent another's key."""
    site = re.sub(r"^(www|api)\.", "", host) if host[:1].isalpha() else "site"
    return re.sub("[^A-Z0-9]+", "_", f"{site} {parameter}".upper()).strip("_")
