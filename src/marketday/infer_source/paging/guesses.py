"""Tries the usual paging parameters on a request, because an API rarely names its own."""

import logging
import re
from collections.abc import Iterator

from marketday.infer_source.paging.parameters import PageParameter
from marketday.infer_source.request_fields import field_named, with_field
from marketday.infer_source.sampler import Sample, Sampler
from marketday.paginators.indicators import phrases
from marketday.paginators.indicators.signs import Sign, Weight, has_more, size_limits
from marketday.sources import RequestTemplate

log = logging.getLogger(__name__)

_NAMES_WITHOUT_A_SIGN = 2
"""How many of the usual names are tried on an API's response that has no sign of more rows."""
_MAX_LINKS = 3


class ParameterGuesser:
    """A guess costs a request or two. Only a parameter that changes the rows is tested further."""

    def __init__(
        self, start: RequestTemplate, given: Sample, seen: list[Sign], sampler: Sampler
    ) -> None:
        self._start, self._given, self._seen, self._sampler = start, given, seen, sampler
        self.signs: list[Sign] = []
        """A guess that gave new rows proves that there are more, even if it cannot be used."""
        self.found_end = False
        """The offset after the given rows gave an empty page."""

    def page_parameters(self) -> Iterator[PageParameter]:
        for name in self._page_names():
            field = field_named(self._start, name)
            # With a date or a word as its value, the parameter has another meaning on this site.
            is_free = re.fullmatch(r"\d{1,3}", now := (field and field.text) or "0")
            if is_free and self._gives_new_rows(name, int(now)):
                yield PageParameter(with_field(self._start, name, "{page}"))

    def try_larger_sizes(self) -> None:
        own = [limit.parameter for limit in size_limits(self._given) if limit.parameter]
        for name in own or phrases.COMMON_SIZE_PARAMETERS:
            value = 2 * len(self._given)
            if len(self._try(name, value) or ()) > len(self._given):
                self.signs.append(Sign(Weight.STATED, f"has more rows with {name}={value}"))
                return

    def try_links_to_all_rows(self) -> None:
        for url in self._given.links("all")[:_MAX_LINKS]:
            if len(self._sampler.get(self._sampler.linked(url)) or ()) > len(self._given):
                self.signs.append(Sign(Weight.STATED, f"has more rows at {url}"))

    def _gives_new_rows(self, name: str, now: int) -> bool:
        given = self._given
        # If pages are counted from 0, page 2 may be past the end.
        for step in (len(given),) if phrases.is_offset_parameter(name) else (2, 1):
            page = self._try(name, now + step)
            if page and page.resembles(given) and name == phrases.COMMON_PAGE_PARAMETERS[0]:
                page = self._try(name, now + step)  # a cache may have answered with page 1
            if page is not None and not page and phrases.is_offset_parameter(name):
                self.found_end = True
            if page and not page.resembles(given) and not set(page.rows) <= set(given.rows):
                self.signs.append(Sign(Weight.STATED, f"has other rows with {name}={now + step}"))
                return True
            if page and not has_more(self._seen):
                break
        return False

    def _page_names(self) -> list[str]:
        """A response often has a value that is named like the parameter."""
        given, common = self._given, phrases.COMMON_PAGE_PARAMETERS
        if given.format == "html" and given.links("next"):
            return []
        if not self._seen:
            common = common[:_NAMES_WITHOUT_A_SIGN] if given.format in ("json", "xml") else ()
        own = [
            value.name
            for value in (given.values if common else ())
            if phrases.is_page_parameter(value.name) and re.fullmatch(r"\w+", value.name, re.ASCII)
        ]
        return list(dict.fromkeys([*own, *common]))

    def _try(self, name: str, value: int) -> Sample | None:
        log.debug("Trying the parameter %s=%d", name, value)
        return self._sampler.guess(self._sampler.build(with_field(self._start, name, str(value))))
