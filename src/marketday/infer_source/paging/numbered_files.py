"""Lists whose first page has no number: index.html, and then index_1.html or index_2.html.

A script usually draws their pager, as in `createPageHTML(3, 0, "index", "html")`.
"""

import re
from collections.abc import Iterator

from marketday.infer_source.paging.parameters import PageParameter
from marketday.infer_source.request_fields import edited, has_body
from marketday.infer_source.sampler import Sample
from marketday.paginators.indicators import phrases
from marketday.paginators.indicators.markers import pager_word
from marketday.paginators.indicators.signs import Sign, has_more
from marketday.sources import RequestTemplate

_EXTENSION = r"s?html?|jhtml|jsp|php|aspx?"
_FILE = re.compile(rf"(?P<stem>.+?)(?:[_-](?P<number>\d{{1,4}}))?\.(?P<extension>{_EXTENSION})")
_QUOTED = re.compile(r"""["']\.?([\w-]+)["']""", re.ASCII)
_SEPARATORS = "_-"


def numbered_files(
    start: RequestTemplate, sample: Sample, seen: list[Sign]
) -> Iterator[PageParameter]:
    if sample.format != "html" or has_body(start):
        return
    arguments = " ".join(text for _, text in phrases.PAGER_CALL.findall(sample.code))
    if not (has_more(seen) or (seen and (arguments or pager_word(sample)))):
        return
    # After a redirect, the other pages are beside the page that was reached.
    path, mark, query = (start.url if start.placeholders else sample.url).partition("?")
    folder, _, name = path.rpartition("/")
    own = _FILE.fullmatch(name)
    near = [int(own["number"])] if own and own["number"] else []
    near += map(int, re.findall(r"\b\d{1,5}\b", arguments)[:1])
    for stem, extension in dict.fromkeys(_file_names(name, arguments, sample.code)):
        first = f"{stem}.{extension}" if name else "./"
        for separator in _SEPARATORS:
            url = f"{folder}/{stem}{separator}{{page}}.{extension}{mark}{query}"
            yield PageParameter(edited(start, url=url), tuple(near), first_url=first + mark + query)


def _file_names(name: str, arguments: str, code: str) -> Iterator[tuple[str, str]]:
    """The stem and the extension that the first page may have."""
    if own := _FILE.fullmatch(name):
        if own["number"]:  # it may be the number of a section, as in list_12.html
            yield name.rpartition(".")[0], own["extension"]
        yield own["stem"], own["extension"]
    elif not name:
        words = _QUOTED.findall(arguments)
        extensions = [w for w in (*words, *_QUOTED.findall(code)) if re.fullmatch(_EXTENSION, w)]
        stems = [word for word in words if word not in extensions and not word.isdecimal()]
        for stem in (*stems[:2], "index"):
            yield stem, (*extensions, "html")[0]
