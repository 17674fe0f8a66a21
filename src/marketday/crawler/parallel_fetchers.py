"""Fetchers that divide a batch of pages into tasks, for Spark or for the machine's other cores."""

import logging
import time
from collections.abc import Sequence
from functools import partial

from marketday.crawler import fetch_task
from marketday.crawler.fetch_task import Fetched, FetchTask
from marketday.crawler.fetcher import Fetcher, PageJob
from marketday.engine import Engine
from marketday.engine.local import LocalEngine, Task
from marketday.http import DeadlineExceeded
from marketday.http.workers import Cookies, split_across_workers
from marketday.ingest.pages import ParsedPage
from marketday.messages import Request
from marketday.prove import PageResult
from marketday.store import Store, translate_errors

log = logging.getLogger(__name__)

MIN_PAGES_FOR_WORKERS = 1_000
"""With fewer pages in a crawl, starting a worker takes more time than it saves."""
MIN_PAGES_FOR_TASK = 32
_MAX_DRIVER_PAGES = 4
"""Spark's driver fetches this many pages itself, in less time than it takes to start a job."""


class _TaskFetcher(Fetcher):
    def __init__(self, local: Fetcher, store: Store) -> None:
        super().__init__(local.source, local.client, local.stats, local.keep, local.before_page)
        self._store = store
        self._has_changing_cookies = False

    def _lost_session(self, tasks: Sequence[FetchTask], outcomes: Sequence[Fetched]) -> bool:
        """Whether the site gave new cookies to some process. This one then takes the latest.

        The others went on with the old ones, for which a site may show other prices.
        """
        given = tasks[0].worker.cookies
        own = Cookies.of(self.client, given.url)
        ended_with = [own, *(fetched.cookies for fetched in outcomes if fetched.cookies)]
        if changed := [cookies for cookies in ended_with if cookies != given]:
            log.info("the site has changed its cookies; fetching the batch again in one process")
            if (latest := max(changed, key=lambda cookies: cookies.set_at)) is not own:
                latest.give_to(self.client)
            self._has_changing_cookies = True
        return self._has_changing_cookies

    def _collect(
        self, tasks: Sequence[FetchTask], outcomes: Sequence[Fetched]
    ) -> dict[Request, PageResult]:
        results: dict[Request, PageResult] = {}
        for task, fetched in zip(tasks, outcomes, strict=True):
            results.update(zip((job.request for job in task.jobs), fetched.results, strict=False))
            for ref, page in fetched.pages.items():
                self.keep(ref, ParsedPage(page.cells, page.days, self.source))  # not its copy
            self.stats.add(fetched.stats)
            host = self.client.host(task.worker.url)
            host.throttle.pause(max(fetched.pause, host.throttle.interval))
            host.robots = fetched.refusal or host.robots
        if any(fetched.is_past_deadline for fetched in outcomes):
            raise DeadlineExceeded
        return results


class ClusterFetcher(_TaskFetcher):
    """Executors send back only summaries. They read the rows again from the archive."""

    def __init__(self, local: Fetcher, store: Store, engine: Engine) -> None:
        super().__init__(local, store)
        self._engine = engine

    def fetch(self, jobs: Sequence[PageJob]) -> dict[Request, PageResult]:
        if len(jobs) <= _MAX_DRIVER_PAGES or self._has_changing_cookies:
            return super().fetch(jobs)
        self.before_page()
        count = min(self._engine.width, len(jobs))
        workers = split_across_workers(self.client, count, jobs[0].request.url)
        log.info("fetching %d pages in %d tasks", len(jobs), len(workers))
        archive = self._store.archive_opener(self.source.name)
        tasks = [
            FetchTask(self.source, archive, worker, jobs[n :: len(workers)], returns_pages=False)
            for n, worker in enumerate(workers)
        ]
        outcomes = self._engine.map(partial(_on_executor, self._store.url), tasks)
        results = self._collect(tasks, outcomes)
        return super().fetch(jobs) if self._lost_session(tasks, outcomes) else results


def _on_executor(store: str, task: FetchTask) -> Fetched:
    with translate_errors(store):
        return fetch_task.run(task)


class PoolFetcher(_TaskFetcher):
    """Shares a long crawl with local workers, if the site has no rate limit and no cookies.

    This process takes a run of pages too, and takes all of them while the workers start. It also
    publishes, so its share follows the speeds of the batch before.
    """

    def __init__(self, local: Fetcher, store: Store, engine: LocalEngine) -> None:
        super().__init__(local, store)
        self._engine = engine
        self._starting: list[Task[bool]] = []
        self._own_speed = 0.8
        """Relative to that of a worker."""

    def fetch(self, jobs: Sequence[PageJob]) -> dict[Request, PageResult]:
        count = min(self._ready_workers(), len(jobs) // MIN_PAGES_FOR_TASK - 1)
        if count < 1 or not self.client.is_unthrottled([job.request.url for job in jobs]):
            return super().fetch(jobs)
        url, size = jobs[0].request.url, int(len(jobs) / (count + self._own_speed))
        own_jobs, archive = jobs[: -count * size], self._store.archive_opener(self.source.name)
        with self.client.host(url).throttle.shared_pause() as pause:
            *workers, own = split_across_workers(self.client, count + 1, url, pause)
            runs = [jobs[at : at + size] for at in range(len(own_jobs), len(jobs), size)]
            tasks = [
                FetchTask(self.source, archive, worker, run, returns_pages=True)
                for worker, run in zip(workers, runs, strict=True)
            ]
            log.info("fetching %d pages in %d processes", len(jobs), count + 1)
            started = [self._engine.start(fetch_task.run, task) for task in tasks]
            began = time.monotonic()
            try:
                results = self.in_order(own_jobs, own.settings.concurrency)
                own_seconds = time.monotonic() - began
            finally:  # no worker may write to the archive after the source's lock is released
                outcomes = [task() for task in started]
        speed = len(own_jobs) / size * max(task.seconds for task in started) / own_seconds
        self._own_speed = min(max((self._own_speed + speed) / 2, 0.2), 1.2)
        found = dict(zip((job.request for job in own_jobs), results, strict=False))
        found |= self._collect(tasks, outcomes)
        return super().fetch(jobs) if self._lost_session(tasks, outcomes) else found

    def _ready_workers(self) -> int:
        """Only idle ones, so that a slow site cannot make another source wait."""
        if len(self.client.cookies) or self._has_changing_cookies:
            return 0  # a site may end a session when it gets a cookie that it has replaced
        spare = min(self._engine.spare_cores, self.client.settings.concurrency - 1)
        pages = max(self.stats.pages, self.stats.pages_expected or 0)
        if not self._starting and pages >= MIN_PAGES_FOR_WORKERS and self.client.is_unthrottled():
            self._starting = [self._engine.start(fetch_task.is_loaded, None) for _ in range(spare)]
        return min(spare, sum(task.has_succeeded for task in self._starting))
