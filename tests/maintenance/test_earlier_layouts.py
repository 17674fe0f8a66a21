"""A site changes its unit from 斤 to 公斤 on 1 July. Both layouts fit all of its pages."""

import pickle
import shutil
from contextlib import nullcontext
from datetime import date
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.ingest import page_cache, receipts
from marketday.maintenance import reparse
from marketday.practice import Fault, Response
from marketday.sources import catalog
from tests.support import clock
from tests.support import harness as sites

UNTIL = "2025-07-01"
COLUMNS = 'columns = { date = "date", product = "product", avg = "price" }'


def layout(unit, market="M", at="table"):
    values = f'values = {{ market = "{market}", currency = "CNY", unit = "{unit}" }}'
    return f'table = {{ at = "{at}" }}\n{COLUMNS}\n{values}\n'


def redesigned(old=None, new=None, until=UNTIL):
    return f"{new or layout('公斤')}[[earlier]]\nuntil = {until}\n{old or layout('斤')}"


class Site:
    """Shows one day. Tomatoes always cost 4 a kilogram."""

    def __init__(self, market):
        self.market, self.workspace = market, Workspace("store")

    def define(self, text):
        request = f'request = {{ url = "{self.market.url}/" }}'
        Path("s.toml").write_text(f"keeps_history = false\n{request}\n{text}", encoding="utf-8")

    def crawl(self, text, shown, price, hour, day=UNTIL, rows=3):
        cells = "".join(f"<tr><td>{shown}<td>番茄{n}<td>{price}" for n in range(rows))
        body = f"<html><table><tr><th>date<th>product<th>price{cells}</table></html>"
        self.market.route("/", lambda _: Response(body.encode()))
        self.define(text)
        with clock.at(day, hour):
            return self.workspace.crawl("s.toml", rate=0, retries=0)[0]

    def reparse(self, text, hour=20):
        self.define(text)
        with clock.at(UNTIL, hour):
            return self.workspace.reparse("s.toml")

    def per_kg(self, workspace=None):
        rows = (workspace or self.workspace).prices().select("date", "price_per_kg").rows()
        return {(day.day, price) for day, price in rows}


@pytest.fixture
def site(serve):
    return Site(serve())


@pytest.fixture
def changed(site):
    """Crawled on the day of the change, before and after it."""
    site.crawl(layout("斤"), "2025-06-28", 2, hour=8)
    site.crawl(redesigned(), "2025-06-29", 4, hour=14)
    return site


RIGHT = {(28, 4), (29, 4)}


def test_each_page_is_reparsed_with_the_layout_of_its_crawl(changed):
    for hour in (20, 21):
        report = changed.reparse(redesigned(), hour)
        assert (report.complete, report.days_written, changed.per_kg()) == (True, 0, RIGHT)


@pytest.mark.parametrize(
    "corrected",
    [
        redesigned(old=layout("斤", market="Old")),
        redesigned(old=layout("市斤")),
        redesigned(new=layout("kg", market="New")),
        redesigned(layout("斤", market="Both"), layout("公斤", market="Both")),
    ],
    ids=["old market", "old unit", "new unit", "both markets"],
)
def test_layouts_may_be_corrected_afterwards(changed, corrected):
    report = changed.reparse(corrected)
    assert (report.complete, changed.per_kg()) == (True, RIGHT) and report.days_written


def test_earlier_layout_that_does_not_fit_is_not_replaced_by_the_new_one(changed):
    (held,) = changed.reparse(redesigned(old=layout("斤", at="#typo"))).missing
    assert (held.first, changed.per_kg()) == (date(2025, 6, 28), RIGHT) and "#typo" in held.reason


@pytest.mark.slow
def test_archive_alone_rebuilds_both_layouts_when_the_entry_was_added_last(site):
    site.crawl(layout("斤"), "2025-06-28", 2, hour=8)
    site.crawl(layout("公斤"), "2025-06-29", 4, hour=14)
    assert site.reparse(redesigned()).days_written == 0
    shutil.copytree("store/archive", "other/archive")
    Path("s.toml").unlink()
    other = Workspace("other")
    assert other.reparse("s").complete and site.per_kg(other) == RIGHT


@pytest.mark.slow
def test_definitions_of_reparses_that_older_releases_did_not_mark_are_no_evidence(
    site, monkeypatch
):
    monkeypatch.setattr(
        reparse, "archive_definition", lambda *args, reparsed: receipts.archive_definition(*args)
    )
    site.crawl(layout("斤"), "2025-06-28", 2, hour=8)
    site.reparse(layout("公斤"), hour=9)
    assert site.per_kg() == {(28, 2)}
    site.crawl(redesigned(), "2025-06-29", 4, hour=14)
    assert site.reparse(redesigned()).complete and site.per_kg() == RIGHT


def test_reparse_on_another_machine_during_a_crawl_is_no_evidence(site):
    site.crawl(layout("斤"), "2025-06-27", 2, hour=6)
    archive_definition = receipts.archive_definition

    def with_a_reparse(archive, source):
        archive_definition(archive, source)
        site.define(redesigned())
        archive_definition(archive, catalog.load(Path("s.toml")), reparsed=True)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(receipts, "archive_definition", with_a_reparse)
        site.crawl(layout("斤"), "2025-06-28", 2, hour=8)
    assert site.reparse(redesigned()).complete and site.per_kg() == {(27, 4), (28, 4)}


def test_executors_choose_as_the_driver_does(changed, monkeypatch):
    class PicklingEngine:
        width = 2

        def map(self, function, items):
            return [pickle.loads(pickle.dumps(function))(item) for item in items]

    monkeypatch.setattr(Workspace, "_engine", lambda *_: nullcontext(PicklingEngine()))
    report = changed.reparse(redesigned(layout("斤", market="Both"), layout("公斤", market="Both")))
    assert (report.days_written, changed.per_kg()) == (2, RIGHT)


def test_mend_rebuilds_both_layouts(changed):
    for file in Path("store/prices").rglob("*.parquet"):
        file.write_bytes(b"damaged")
    (mended,) = changed.workspace.mend()
    assert (len(mended.rebuilt), changed.per_kg()) == (2, RIGHT)


def test_restored_day_has_its_old_layout(changed):
    changed.workspace.withdraw("s.toml", "2025-06-28")
    changed.workspace.restore("s.toml", "2025-06-28")
    assert changed.per_kg() == RIGHT


def test_accepted_day_has_its_old_layout(site):
    site.crawl(layout("斤"), "2025-06-28", 3, hour=7, rows=60)
    assert not site.crawl(layout("斤"), "2025-06-28", 2, hour=8).complete
    site.define(redesigned())
    site.workspace.accept("s.toml", "2025-06-28", reason="corrected")
    assert site.per_kg() == {(28, 4)}


@pytest.mark.parametrize("until", [UNTIL, "2025-07-09"])
def test_crawl_reads_an_evicted_page_with_its_own_layout(site, monkeypatch, until):
    monkeypatch.setattr(page_cache.PageCache, "put", lambda *_: None)
    site.crawl(redesigned(until=until), "2025-06-29", 4, hour=14)
    assert site.per_kg() == {(29, 4)}


@pytest.mark.slow
def test_day_is_held_back_when_nothing_settles_its_layout(site):
    site.crawl(layout("斤"), "2025-06-28", 2, hour=8, day="2025-06-30")
    site.crawl(layout("磅"), "2025-06-29", 4, hour=14)
    before = site.per_kg()
    (held,) = site.reparse(redesigned()).missing
    assert (held.first, held.last, site.per_kg()) == (date(2025, 6, 29),) * 2 + (before,)
    assert f"fits both the [[earlier]] layout until {UNTIL}" in held.reason
    assert site.reparse(redesigned(until="2025-06-30")).complete and site.per_kg() == RIGHT


def test_definition_that_was_switched_a_day_early_is_not_taken_for_the_old_one(site):
    site.crawl(layout("斤"), "2025-06-27", 2, hour=8, day="2025-06-29")
    site.crawl(layout("公斤"), "2025-06-28", 2, hour=8, day="2025-06-30")
    site.crawl(layout("公斤"), "2025-06-29", 4, hour=14)
    (held,) = site.reparse(redesigned(new=layout("kg"))).missing
    assert "fits both" in held.reason and (29, 4) in site.per_kg()


def test_layouts_that_give_the_same_rows_need_no_evidence(site):
    site.crawl(layout("斤", at="html table"), "2025-06-28", 2, hour=8)
    site.crawl(layout("磅", at="body table"), "2025-06-29", 2, hour=14)
    report = site.reparse(redesigned(old=layout("斤", at="html table"), new=layout("斤")))
    assert report.complete and site.per_kg() == RIGHT


def test_unread_page_is_recovered_with_the_layout_that_fits(site):
    site.crawl(layout("斤", at="#old"), "2025-06-29", 4, hour=14)
    assert site.reparse(redesigned(old=layout("斤", at="#old"))).complete
    assert site.per_kg() == {(29, 4)}


def test_unread_page_of_a_new_definition_is_recovered_with_the_new_layout(site):
    site.crawl(redesigned(new=layout("公斤", at="#typo")), "2025-06-29", 4, hour=14)
    assert site.reparse(redesigned()).complete and site.per_kg() == {(29, 4)}


def test_unread_page_that_both_layouts_fit_is_held_back(site):
    site.crawl(layout("斤"), "2025-06-28", 2, hour=8, day="2025-06-30")
    site.crawl(layout("斤") + 'paging = { total = { css = "#gone" } }', "2025-06-29", 4, hour=14)
    (held,) = site.reparse(redesigned()).missing
    assert "fits both" in held.reason and site.per_kg() == {(28, 4)}
    assert site.reparse(redesigned(until="2025-06-30")).complete and site.per_kg() == RIGHT


@pytest.mark.slow
def test_resumed_pages_have_the_layout_of_the_crawl_that_published_them(harness):
    harness.market.spoil(3, Fault.UNAVAILABLE)
    harness.define(sites.UNORDERED)
    with clock.at(UNTIL, 9):
        assert not harness.crawl(retries=0).complete
    earlier = sites.HTML_LAYOUT.replace("[", "[earlier.")
    harness.define(
        f"{sites.UNORDERED.replace('CNY', 'USD')}[[earlier]]\nuntil = {UNTIL}\n{earlier}"
    )
    with clock.at(UNTIL, 14):
        assert harness.crawl().complete and 10 not in harness.asked
    report = harness.workspace.reparse(harness.path)
    assert (report.complete, report.days, report.days_written) == (True, 20, 0)
    assert set(harness.workspace.prices()["currency"]) == {"USD"}
