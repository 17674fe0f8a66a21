"""Parses a document that a list led to. Its link is archived with it, and may give its date."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from marketday.errors import Cause, PageError
from marketday.extract import Document
from marketday.extract.cells import read_tables
from marketday.extract.formats.registry import FORMATS, find_binary_format
from marketday.extract.layout import Layout
from marketday.extract.link_dates import LinkDates, link_dates
from marketday.extract.link_list import Link
from marketday.infer_layout.checks import check_declared
from marketday.ingest.pages import ParsedPage, parse_page
from marketday.messages import Response
from marketday.sources import DocumentList, Source


def link_context(entry: Link, place: str) -> dict[str, str]:
    """What is archived about an entry of the list at the URL `place`."""
    return {"link_url": entry.url, "link_text": entry.text, "link_row": entry.row, "link_at": place}


def attachment_context(article: Document, file: Link, rules: DocumentList) -> dict[str, str]:
    context = _with_posting_date(article, rules)
    return {**context, "file_url": file.url, "file_text": file.text}


def entry_dates(context: Mapping[str, str], rules: DocumentList) -> LinkDates:
    """An attachment's text comes first, then the entry's text and row, then the two URLs."""
    entry = Link(context["link_url"], context["link_text"], context["link_row"])
    links = [entry]
    if "file_url" in context:
        file = Link(context["file_url"], context["file_text"], entry.row)
        links = [file, entry]
    formats = rules.date_format, rules.url_date_format
    found = [link_dates(link, *formats, context["link_at"]) for link in links]
    best = min(found, key=lambda d: (not d.is_named, not d.first, not d.reference))
    return replace(best, month=next((dates.month for dates in found if dates.month), None))


def listed_document(response: Response, rules: DocumentList, encoding: str | None) -> Document:
    """The document, with the values of `{link_date}` and the other placeholders."""
    context = _with_posting_date(Document(response, encoding), rules)
    dates = entry_dates(context, rules)
    context |= {"link_date": str(dates.first or ""), "link_reference": dates.reference}
    context["link_posted"] = str(dates.posted or "")
    context["link_month"] = str(dates.month or "")
    context["link_is_named"] = "yes" if dates.is_named else ""
    context["link_text"] = " | ".join(filter(None, map(context.get, ("link_text", "file_text"))))
    return Document(replace(response, context=context), encoding)


def parse_listed(
    response: Response, source: Source, listed: Document | None = None
) -> tuple[Document, ParsedPage]:
    """An archive keeps its old documents as they were, so each layout is tried, newest first.

    `listed` is the `listed_document` in the current layout's encoding, if the caller has it.
    """
    assert source.documents
    errors, by_encoding = [], {source.table.encoding: listed}
    for layout in (source, *sorted(source.earlier, key=lambda old: old.until, reverse=True)):
        encoding = layout.table.encoding
        document = by_encoding.get(encoding) or listed_document(
            response, source.documents, encoding
        )
        by_encoding[encoding] = document  # it keeps its parsed file for the next layout
        try:
            return document, parse_as(document, layout)
        except PageError as error:
            errors.append(error)
    raise errors[0]


def parse_as(document: Document, layout: Layout) -> ParsedPage:
    layout = next(_in_own_format(document, layout), layout)
    page = parse_page(document, layout)
    if page.days:
        opened = document.opened(layout.table.member, layout.table.encoding)
        check_declared(read_tables(opened, layout))
    elif not (layout.table.empty and document.pick_all(layout.table.empty)):
        raise PageError("has a table with no rows", cause=Cause.SHORT_PAGE)
    return page


def _in_own_format(document: Document, layout: Layout) -> Iterator[Layout]:
    """Tables that are chosen by their headers can be read from a file of another format."""
    format = find_binary_format(document.content)
    is_other = format and format.name in FORMATS and format.name != layout.table.format
    if format and is_other and all(kind.table.matching for kind in layout.kinds):
        main, *more = (
            kind.model_copy(update={"table": kind.table.model_copy(update={"format": format.name})})
            for kind in layout.kinds
        )
        yield layout.model_copy(update={"table": main.table, "more": tuple(more)})


def _with_posting_date(page: Document, rules: DocumentList) -> dict[str, str]:
    context = dict(page.response.context)
    if rules.posted and "file_url" not in context and not page.is_binary:
        context["link_row"] = f"{context['link_row']} {page.pick(rules.posted) or ''}".strip()
    return context
