"""What a definition says about itself, and the search of that for `marketday sources`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator

from marketday.clean.text import fold
from marketday.config.toml import Section

Checked = Literal[
    "real file and saved list page", "real file", "recorded reply", "description only"
]

_LANGUAGES = ("en", "zh")
"""A country is found by its name in these, and in its own official languages."""
_OTHER_NAMES = {
    "CI": ["Ivory Coast"],
    "GB": ["UK", "Great Britain"],
    "TR": ["Turkey"],
    "US": ["USA"],
}
"""Common names that Babel does not have."""


def _check_country(code: str) -> str:
    from babel import Locale

    if not (code.isalpha() and code.upper() in Locale("en").territories):
        raise ValueError(f'"{code}" is not a two-letter country code, such as "BR" for Brazil')
    return code.upper()


class About(Section):
    """The keys of a definition that change nothing in a crawl."""

    title: str = ""
    country: Annotated[str, AfterValidator(_check_country)] | None = None
    checked: Checked | None = None
    if_forbidden: str = ""
    """What the user can do if robots.txt forbids a request."""

    def described(self, name: str, url: str) -> "SourceInfo":
        return SourceInfo(
            name, self.title, url, self.checked, self.country, bool(self.if_forbidden)
        )


@dataclass(frozen=True, slots=True)
class SourceInfo:
    name: str
    title: str
    url: str
    """Empty for a layout, which only reads files."""
    checked: str | None
    """What a built-in definition was checked against."""
    country: str | None = None
    """A code of ISO 3166-1, such as "BR"."""
    import_only: bool = False
    """The site is known to forbid a crawl."""


def in_country(sources: Iterable[SourceInfo], country: str) -> list[SourceInfo]:
    """`country` is a code, or a name or part of one."""
    return [s for s in sources if s.country and _is_among(country, _country_names(s.country))]


def search(sources: Sequence[SourceInfo], text: str) -> list[SourceInfo]:
    """The sources of the country that `text` names, or else those with it in a name or title."""
    return in_country(sources, text) or [s for s in sources if _is_among(text, [s.name, s.title])]


def _country_names(code: str) -> list[str]:
    from babel import Locale, localedata
    from babel.languages import get_official_languages

    languages = filter(localedata.exists, (*_LANGUAGES, *get_official_languages(code)))
    names = (Locale.parse(language).territories.get(code, code) for language in languages)
    return [code, *names, *_OTHER_NAMES.get(code, ())]


def _is_among(text: str, names: Iterable[str]) -> bool:
    """Two Latin letters are a code, and must be a whole name: "IN" is not in "China"."""
    key = _search_key(text)
    is_code = key.isascii() and len(key) <= len("IN")
    keys = filter(None, map(_search_key, names))
    return any(key == name if is_code else key in name for name in keys)


def _search_key(text: str) -> str:
    """Without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, fold(text)))
