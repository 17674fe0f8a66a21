"""Lists of the Hanweb CMS, whose entries are HTML inside the XML of a `<datastore>`."""

import re
from dataclasses import replace

from marketday.extract.document import Document
from marketday.extract.table_spec import Pick

TOTAL = Pick(pattern=r"""(?i)totalrecord(?:>|["']?\s*:\s*["']?)(\d+)""")
"""It is an element in the XML, and an argument of the script on a column's page."""

_STORE = re.compile(
    r"(?:<script[^<>]*>\s*)?<datastore>(.*?)</datastore>(?:\s*</script>)?", re.DOTALL
)
_RECORD = re.compile(r"<record>\s*<!\[CDATA\[(.*?)\]\]>", re.DOTALL)
_NEXT_GROUP = re.compile(r"""<nextgroup>\s*<!\[CDATA\[\s*<a href=(["'])(.+?)\1\s*>""")


def has_datastore(document: Document) -> bool:
    return "</datastore>" in document.text


def with_records_shown(document: Document) -> Document:
    """The page as its script would draw it."""
    if not has_datastore(document):
        return document
    body = _STORE.sub(_as_html, document.text).encode()
    return Document(replace(document.response, headers=(), body=body), "utf-8")


def next_group(document: Document, encoding: str) -> str | None:
    """On a column's page, which has only the newest records, this is page 1 of all of them."""
    found = _NEXT_GROUP.search(document.text)
    return document.resolve(found[2].replace("&amp;", "&"), encoding) if found else None


def _as_html(store: re.Match[str]) -> str:
    records = "".join(f"<article>{record}</article>" for record in _RECORD.findall(store[1]))
    return f'<div class="datastore">{records}</div>'
