"""The task that fetches, archives and parses a run of pages, in a local worker or on Spark.

A worker imports this module, so it must import neither Polars nor deltalake.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from marketday.crawler.fetcher import Fetcher, PageJob
from marketday.errors import PageError
from marketday.http import DeadlineExceeded, Network
from marketday.http.workers import Cookies, WorkerConfig
from marketday.ingest.pages import ParsedPage
from marketday.ingest.stats import RunStats
from marketday.messages import RecordRef
from marketday.prove import PageResult
from marketday.sources import Source
from marketday.store import Archive


@dataclass(slots=True)
class Fetched:
    results: Sequence[PageResult] = ()
    """In the order of the jobs. If the site stopped answering, the later ones are left out."""
    pages: dict[RecordRef, ParsedPage] = field(default_factory=dict)
    stats: RunStats = field(default_factory=RunStats)
    pause: float = 0
    """The seconds that are left of a pause that the site asked for."""
    refusal: PageError | None = None
    """Why the host must not be asked again."""
    is_past_deadline: bool = False
    cookies: Cookies | None = None


@dataclass(frozen=True, slots=True)
class FetchTask:
    source: Source
    open_archive: Callable[[], Archive]
    worker: WorkerConfig
    jobs: Sequence[PageJob]
    returns_pages: bool


def run(task: FetchTask) -> Fetched:
    archive, fetched = task.open_archive(), Fetched()

    def keep(ref: RecordRef, page: ParsedPage) -> None:
        if task.returns_pages:
            fetched.pages[ref] = page

    with Network() as network:
        client = task.worker.client(network, archive)
        try:
            fetched.results = Fetcher(task.source, client, fetched.stats, keep).in_order(task.jobs)
        except DeadlineExceeded:
            fetched.is_past_deadline = True
        finally:
            archive.seal()
    host = client.host(task.worker.url)
    fetched.stats.recovered += client.recovered
    fetched.cookies = Cookies.of(client, task.worker.url)
    fetched.pause = host.throttle.paused_for
    fetched.refusal = host.robots if isinstance(host.robots, PageError) else None
    return fetched


def is_loaded(_: None) -> bool:
    """A task that only makes a worker import this module."""
    return True
