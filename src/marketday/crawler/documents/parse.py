"""Parses one fetched document. This is the task of a worker, so it needs no network or store."""

import pickle
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from marketday.clean import Vocabulary
from marketday.crawler.documents.contents import SCAN, content_of, later_pages, unread_parts
from marketday.errors import Cause, PageError
from marketday.extract import Document
from marketday.extract.encoding import AUTO
from marketday.extract.link_list import Link, links_at
from marketday.ingest.listed_pages import attachment_context, listed_document, parse_listed
from marketday.ingest.pages import ParsedPage
from marketday.messages import Response
from marketday.sources import DocumentList, Source
from marketday.store.document_index import Content
from marketday.urls import without_parameters

_MIN_SHARE_BESIDE_SCAN = 0.8
_LATER_PAGE = "continued"


class Fetched(NamedTuple):
    response: Response
    title: str
    """The text of its entry in the list."""
    usual_rows: int
    """Of the list's other files. Zero if too few are known."""


class Attachment(NamedTuple):
    link: Link
    context: Mapping[str, str]


class Parsed(NamedTuple):
    attachments: Sequence[Attachment]
    content: Content
    page: ParsedPage | PageError
    is_binary: bool


def parse_document(source: Source, vocabulary: Vocabulary, fetched: Fetched) -> Parsed:
    assert source.documents
    rules, response, encoding = source.documents, fetched.response, source.request.encoding
    document = Document(response, AUTO, encoding)
    is_binary, is_attachment = document.is_binary, "file_url" in response.context
    has_links = not (is_attachment or is_binary or document.is_packed)
    attachments = _attachments(document, rules, encoding) if has_links else []
    try:
        listed = listed_document(response, rules, source.table.encoding)
        document = listed if is_binary else document  # so that a failure parses no file again
        listed, page = parse_listed(response, source, listed)
        parts = unread_parts(listed, page.layout, vocabulary) if page.days else []
        if SCAN in parts and page.cells.listed < _MIN_SHARE_BESIDE_SCAN * fetched.usual_rows:
            raise PageError(f"has few rows and {SCAN}", cause=Cause.CHANGED_LAYOUT)
        if len(parts) > rules.unread_parts:
            advice = f"extend the layout, or set documents.unread_parts = {len(parts)}"
            raise PageError(f"has {parts[-1]}", cause=Cause.CHANGED_LAYOUT, detail=advice)
    except PageError as error:
        is_file = is_attachment and response.context["file_text"] != _LATER_PAGE
        content = content_of(document, fetched.title, is_file=is_file)
        return Parsed(attachments, content, error, is_binary)
    content = Content.PRICES if page.days else Content.SKIPPED
    return Parsed(attachments, content, page, is_binary)


def parse_in_worker(task: tuple[bytes, Fetched]) -> Parsed:
    """The bytes are the pickled source and vocabulary, which a worker loads only once."""
    definition, fetched = task
    return parse_document(*_unpickled(definition), fetched)


@lru_cache(maxsize=8)
def _unpickled(definition: bytes) -> tuple[Source, Vocabulary]:
    source, vocabulary = pickle.loads(definition)
    return source, vocabulary


def _attachments(page: Document, rules: DocumentList, encoding: str) -> list[Attachment]:
    links = [Link(url, _LATER_PAGE) for url in later_pages(page)]
    if rules.attachments:
        page.check_page_ends()
        links += links_at(page, rules.attachments, encoding)
    distinct = {without_parameters(link.url, rules.drop): link for link in reversed(links)}
    files = (replace(link, url=url) for url, link in reversed(distinct.items()))
    return [Attachment(file, attachment_context(page, file, rules)) for file in files]
