"""API keys in a URL. They are sent to the site, but never printed or saved."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import unquote, urlsplit

from marketday.config import template
from marketday.http import Secrets
from marketday.sources import RequestTemplate
from marketday.sources.secret_fields import is_api_key

_PARAMETER = re.compile(r"(?<=[?&])([^=&#]+)=([^&#]+)")
PATH_SESSION = re.compile(r"(/\((?:[A-Z]\([\w-]+\))*?S\()(\w+)(\)(?:[A-Z]\([\w-]+\))*\))(?=/)")
"""An ASP.NET session in a URL, `/(S(id))/`: the text before the id, the id, and the text after."""


@dataclass(frozen=True, slots=True)
class RedactedUrl:
    url: str
    """Has a placeholder in place of each key."""
    variables: frozenset[str]
    """The names of the environment variables that a crawl reads the keys from."""
    values: Mapping[str, str] = field(repr=False)
    """The keys that were written out in the URL, by variable name."""

    @classmethod
    def from_url(cls, url: str) -> Self:
        values: dict[str, str] = {}

        def as_variable(parameter: re.Match[str]) -> str:
            name, value = unquote(parameter[1]), unquote(parameter[2])
            if not is_api_key(name, value) or template.variables(value):
                return parameter[0]
            values[variable := variable_name(urlsplit(url).hostname or "", name)] = value
            return f"{parameter[1]}=${{{variable}}}"

        # Replaced in place, because `urls.with_parameter` would change the parameters' order.
        redacted = _PARAMETER.sub(as_variable, PATH_SESSION.sub("", url))
        variables = frozenset(template.variables(redacted))
        for name in variables:
            redacted = redacted.replace(f"${{{name}}}", template.secret_placeholder(name))
        return cls(redacted, variables, values)

    def secrets(self) -> Secrets:
        return Secrets(RequestTemplate(url=self.url), set(self.variables), given=self.values)


def with_variables(text: str, variables: Iterable[str]) -> str:
    """The text with `${VARIABLE}` in place of each key's placeholder."""
    for name in variables:
        text = text.replace(template.secret_placeholder(name), f"${{{name}}}")
    return text


def variable_name(host: str, parameter: str) -> str:
    """The name includes the site, so that one site is never sent another site's key."""
    site = re.sub(r"^(www|api)\.", "", host) if host[:1].isalpha() else "site"
    return re.sub("[^A-Z0-9]+", "_", f"{site} {parameter}".upper()).strip("_")
