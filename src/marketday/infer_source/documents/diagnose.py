"""Checks an existing source against the newest documents of its list."""

from marketday.clean import Vocabulary
from marketday.crawler.clients import source_client
from marketday.crawler.documents.index_update import is_excluded, new_entry, start_lists
from marketday.crawler.documents.list_walk import ListWalk
from marketday.crawler.documents.reader import DocumentReader
from marketday.crawler.documents.review import Review
from marketday.crawler.fetcher import Fetcher
from marketday.crawler.options import CrawlOptions
from marketday.crawler.page_reader import PageReader
from marketday.crawler.resume import ResumeCache
from marketday.errors import MarketdayError
from marketday.http import Network, NullRecorder
from marketday.ingest.page_cache import PageCache
from marketday.ingest.pages import ParsedPage
from marketday.ingest.stats import RunStats
from marketday.prove import PageUnavailable, ReplySizes
from marketday.sources import DocumentList, Source
from marketday.store import Archive
from marketday.store.document_index import ListedDocument

_CHECKED = 3
_MAX_LISTS = 4
_ADVICE = "Run `marketday inspect URL` on the list to write a new definition."


def newest_documents(
    source: Source, options: CrawlOptions, archive: Archive, vocabulary: Vocabulary
) -> list[ParsedPage]:
    """Reads them as a crawl would, but archives nothing. Raises MarketdayError if that fails."""
    assert source.documents
    cache = PageCache(archive, source)
    with Network() as network:
        client = source_client(source, options, network, NullRecorder())
        pages = PageReader(Fetcher(source, client, RunStats()), ResumeCache(archive, (), ()))
        try:
            entries = _first_entries(pages, source.documents)
        except PageUnavailable as error:
            raise MarketdayError(f"{error}. {_ADVICE}") from None
        readings = DocumentReader(pages, source.documents, cache, vocabulary).read(entries)
    for entry in (entry for entry in entries if entry.key in readings):
        entry.content, entry.files, entry.problem = readings[entry.key]
    problems = Review(entries, source.today(), ordered=False).problems
    files = [file for entry in entries for file in entry.files]
    if problems or not files:
        failed = next((entry for entry in entries if entry.key in problems), entries[0])
        raise MarketdayError(
            f'"{failed.text}" {problems.get(failed.key, failed.problem)}. {_ADVICE}'
        )
    return [cache.get(files[0].record)]


def _first_entries(pages: PageReader, rules: DocumentList) -> list[ListedDocument]:
    lists = start_lists(pages, ReplySizes({}))[:1]
    for listing in lists:
        walk = ListWalk(pages, listing, rules).run(lambda _: True, lambda _: False)
        if not walk.pages:
            raise PageUnavailable(walk.problem)
        page = walk.pages[0]
        entries = (new_entry(link, page.url, "", rules) for link in page.entries)
        if wanted := [entry for entry in entries if not is_excluded(entry, rules)]:
            return wanted[:_CHECKED]
        lists += (listing.at(link.url) for link in page.lists[: len(lists) < _MAX_LISTS])
    raise PageUnavailable("the first page of the list has no entry to read")
