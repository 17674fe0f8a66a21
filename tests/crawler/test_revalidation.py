"""Conditional requests for a source that is one page or file."""

import gzip
import shutil
from dataclasses import replace
from datetime import date
from pathlib import Path
from zlib import crc32

import pytest

from marketday import Workspace
from marketday.practice import Response, generate
from marketday.store import Store
from tests.support.clock import at
from tests.support.harness import JSON_COLUMNS, by_day, json_page

pytestmark = pytest.mark.slow

DEFINITION = f"""closes = 18:00:00
[request]
url = "http://127.0.0.1/all"
[table]
format = "json"
at = "rows"
{JSON_COLUMNS}"""
DOWNLOADED, UNCHANGED, CHECKED = [200, 200], [304, 304], [304, 200, 304]


class File:
    """A page with an ETag. It ends with 2025-06-10 until `publish` adds days."""

    def __init__(self, harness):
        self.harness, self.etag, self.is_stuck, self.age = harness, None, False, None
        self.pack, self.spoilt, self.always_lacks, self.stale = bytes, 0, 0, []
        self.publish(10)
        harness.define(DEFINITION)
        harness.market.route("/all", self._answer)

    def publish(self, day):
        self.quotes = generate(days=day, last=date(2025, 6, day), markets=1, products=3)

    def crawl(self, day, hour=20, **options):
        """The statuses of the site's replies."""
        self.statuses = []
        with at(date(2025, 6, day), hour):
            self.report = self.harness.crawl(**options)
        return self.statuses

    def show_a_change(self):
        self.crawl(10)
        self.publish(11)
        return self.crawl(11)

    def settle(self):
        """The site is trusted, and two crawls have downloaded its page."""
        self.show_a_change()
        self.crawl(11, 21)

    @property
    def is_stored(self):
        return self.report.complete and self.harness.days() == by_day(self.quotes)

    def _answer(self, request):
        page, asked = json_page(self.quotes), request.headers["If-None-Match"]
        etag = self.etag or f'"{crc32(page.body)}"'
        if asked and (asked == etag or self.is_stuck):
            page = Response(status=304, headers={"Age": self.age} if self.age else {})
        else:
            page, self.spoilt = json_page(self.quotes[self.spoilt + self.always_lacks :]), 0
            page = self.stale.pop() if self.stale else page
            page = replace(page, body=self.pack(page.body), headers={"ETag": etag})
        self.statuses.append(page.status)
        return page


@pytest.fixture
def file(harness, no_backoff):
    return File(harness)


def is_final(file, day):
    return Store(file.harness.workspace.store).snapshot().ledger("mine").days[day].final


def test_unchanged_page_is_downloaded_by_two_crawls_only(file):
    assert [file.crawl(10, hour) for hour in (20, 21, 22)] == [DOWNLOADED, CHECKED, UNCHANGED]
    assert file.is_stored and (file.report.days, file.report.days_written) == (10, 0)


def test_fault_in_both_readings_is_corrected_by_the_next_crawl(file):
    file.crawl(10)
    file.publish(11)
    file.always_lacks = 1
    file.crawl(11)
    file.always_lacks = 0
    file.crawl(11, 21)
    assert file.is_stored


def test_new_page_is_confirmed_by_a_download_because_its_etag_may_not_show_a_fault(file):
    file.crawl(10)
    file.publish(11)
    file.spoilt = 1
    assert file.crawl(11) == [200] * 3
    assert file.is_stored


@pytest.mark.parametrize("stale_replies", [1, 2])
def test_old_page_under_the_new_etag_is_not_kept_by_a_304(file, stale_replies):
    file.settle()
    file.stale = [json_page(file.quotes)] * stale_replies
    file.publish(12)
    for hour in range(stale_replies):
        file.crawl(12, 20 + hour)
    assert file.is_stored


@pytest.mark.parametrize(("lacks", "statuses"), [(0, [200, 304]), (9, [200] * 3)])
def test_packed_file_is_confirmed_by_a_304_unless_it_has_lost_rows(file, lacks, statuses):
    file.pack = gzip.compress
    file.crawl(10)
    file.publish(11)
    file.spoilt = lacks
    assert file.crawl(11) == statuses
    assert file.is_stored
    assert file.crawl(11, 21) == UNCHANGED


def test_days_that_the_last_crawl_left_out_come_from_the_archive(file):
    file.crawl(10, 19, end="2025-06-05")
    file.crawl(10, end="2025-06-05")
    assert file.crawl(10, 21) == UNCHANGED
    assert file.is_stored


def test_crawl_with_a_first_day_checks_a_304(file):
    file.settle()
    assert file.crawl(11, 22, start="2025-06-01") == CHECKED


@pytest.mark.parametrize(("age", "final"), [(None, True), ("10000", False)])
def test_304_makes_a_day_final_unless_a_cache_gave_it_and_the_archive_rebuilds_that(
    file, age, final
):
    file.show_a_change()
    file.publish(12)
    file.crawl(12, 16)
    file.crawl(12, 17)
    file.age = age
    assert file.crawl(12, 19) == UNCHANGED
    assert is_final(file, date(2025, 6, 12)) == final
    shutil.copytree(Path(file.harness.workspace.store, "archive"), "new/archive")
    file.harness.workspace = Workspace("new")
    file.harness.workspace.reparse(file.harness.path)
    assert file.is_stored and is_final(file, date(2025, 6, 12)) == final


@pytest.mark.parametrize("fault", [("is_stuck", True), ("etag", '"1"')])
def test_site_that_always_answers_304_loses_no_day_and_is_not_asked_again(file, fault, caplog):
    setattr(file, *fault)
    assert file.show_a_change() == [304, 200, 200]
    assert file.is_stored and "had changed" in caplog.text
    assert file.crawl(11, 21) == DOWNLOADED


def test_trusted_site_is_checked_after_a_week(file):
    file.settle()
    assert file.crawl(17) == UNCHANGED
    file.is_stuck = True
    file.publish(18)
    assert file.crawl(18, 22) == [304, 200, 200]
    assert file.is_stored


def test_site_without_history_is_checked_after_each_closing_time(file):
    file.harness.define(f"keeps_history = false\n{DEFINITION}")
    file.settle()
    assert (file.crawl(12, 9), file.crawl(12)) == (UNCHANGED, CHECKED)


@pytest.mark.parametrize(
    "before, after",
    [
        (DEFINITION, DEFINITION.replace('spec = "spec"', "")),
        (f"confirm = true\n{DEFINITION}",) * 2,
        (DEFINITION.replace('spec = "spec"', "") + '[values]\nspec = { header = "ETag" }',) * 2,
    ],
    ids=["changed", "confirm", "header"],
)
def test_definition_can_rule_out_a_conditional_request(file, before, after):
    file.harness.define(before)
    file.crawl(10)
    file.harness.define(after)
    assert file.crawl(10, 21) == DOWNLOADED


def test_page_that_takes_its_date_from_the_request_is_downloaded_each_day(file):
    dated = DEFINITION.replace('date = "date"', "") + '[values]\ndate = "{today}"'
    file.harness.define(f"keeps_history = false\n{dated}")
    file.publish(1)
    assert (file.crawl(1), file.crawl(1, 21), file.crawl(2, 9)) == (
        DOWNLOADED,
        CHECKED,
        DOWNLOADED,
    )
    assert file.harness.days().keys() == {"2025-06-01", "2025-06-02"}


def test_page_that_held_a_day_back_is_downloaded_again(file):
    file.crawl(10)
    del file.quotes[3:6]
    file.crawl(10, 21)
    assert file.crawl(10, 22) == DOWNLOADED
    assert not file.report.complete


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"?")])
def test_page_that_the_archive_has_lost_is_downloaded_again(file, damage):
    file.crawl(10)
    for path in Path(file.harness.workspace.store, "archive", "mine").glob("*.gz"):
        damage(path)
    assert file.crawl(10, 21) == DOWNLOADED


def test_site_that_refuses_a_condition_is_asked_without_it(file):
    file.crawl(10)
    page = json_page(file.quotes)
    file.harness.market.route(
        "/all", lambda request: Response(status=412) if request.headers["If-None-Match"] else page
    )
    file.crawl(10, 21)
    assert file.is_stored
