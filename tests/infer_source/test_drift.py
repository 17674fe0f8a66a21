"""`inspect SOURCE`, mostly after the site has changed its pages."""

from datetime import date
from itertools import pairwise

import pytest

from marketday import MarketdayError, Workspace
from marketday.clean import Vocabulary
from marketday.extract import Document
from marketday.extract.layout import Layout
from marketday.infer_layout import Hints
from marketday.infer_source.redesign_values import with_chosen_values
from marketday.messages import Response
from marketday.practice import COLUMNS, Fault, generate
from tests.support.clock import at
from tests.support.harness import HTML, ONE_PAGE, by_day
from tests.support.unknown_sites import infer, page


def redesign(site):
    site.table_id = "quotes"
    site.columns = dict(reversed((COLUMNS | {"avg": "均价"}).items()))


@pytest.mark.slow
def test_proposed_edit_reads_both_old_and_new_pages(harness, run):
    site = ["--base-url", harness.market.url, "--rate", 0, "--store", harness.workspace.store]
    harness.crawl()
    assert "matches the definition" in run("inspect", harness.path, *site).err
    redesign(harness.market)
    harness.market.quotes = generate(days=24, last=date(2025, 7, 4), products=9)
    assert not harness.crawl(retries=0).complete

    stderr = run("inspect", harness.path, *site, "--write", harness.path, "--force").err
    assert 'table.at: "table#prices" →' in stderr and 'columns.avg: "平均价" → "均价"' in stderr
    assert "127.0.0.1/prices" in harness.path.read_text(encoding="utf-8")  # not the stand-in's port
    assert harness.crawl().complete
    report = harness.workspace.reparse(harness.path)
    assert (report.complete, report.days, report.days_written) == (True, 24, 0)
    assert harness.days() == harness.truth


@pytest.mark.slow
def test_reparse_without_the_old_layout_loses_nothing(harness):
    harness.crawl()
    harness.define(HTML.replace("table#prices", "table#quotes"))
    assert not harness.workspace.reparse(harness.path).complete
    assert harness.days() == harness.truth


@pytest.mark.slow
def test_days_that_a_site_showed_only_while_unreadable_are_recovered(harness):
    harness.define("closes = 17:00:00\n" + ONE_PAGE)
    week = generate(days=4, markets=1)
    for day in sorted(by_day(week)):
        harness.market.quotes = [quote for quote in week if quote.date == day]
        with at(day):
            assert harness.crawl(retries=1).complete == (day == "2025-06-27")
        redesign(harness.market)
        harness.market.spoil(1, Fault.CUT)
    harness.market.heal()
    harness.workspace.inspect(
        harness.path, base_url=harness.market.url, write=harness.path, force=True
    )
    assert harness.workspace.reparse(harness.path).days_written == 3
    assert harness.days() == by_day(week)


def test_site_that_is_down_is_not_reported_as_a_redesign(harness, monkeypatch):
    harness.market.storm(1, faults=[Fault.UNAVAILABLE])
    monkeypatch.setenv("MARKETDAY_RETRIES", "0")
    with pytest.raises(MarketdayError, match="HTTP 503"):
        Workspace().inspect(harness.path, base_url=harness.market.url, rate=0)


@pytest.mark.parametrize(
    ("own_rate", "flags"), [(0.5, []), (1000, ["--rate", 0.5])], ids=["source", "flag"]
)
@pytest.mark.slow
def test_inspect_keeps_to_the_sources_rate_unless_a_flag_overrides_it(
    harness, run, monkeypatch, own_rate, flags
):
    """Without a rate limit, the retry would come less than a second after the first request."""
    monkeypatch.setenv("MARKETDAY_RATE", "0")
    harness.define(f"rate = {own_rate}\n{HTML}")
    harness.market.spoil(1, Fault.EMPTY)
    run("inspect", harness.path, "--base-url", harness.market.url, *flags)
    times = [request.at for request in harness.market.requests]
    assert min(later - earlier for earlier, later in pairwise(times)) > 1.5


def inspect_after_new_header(site, old, new, **hints):
    """The unit and currency that are proposed after the price's header has changed."""

    def show(header):
        rows = "".join(f"<tr><td>2025-06-0{day}<td>番茄<td>2" for day in (1, 2, 3))
        site.route("/", lambda _: page(f"<table><tr><th>日期<th>品名<th>{header}{rows}</table>"))

    show(old)
    infer(f"{site.url}/", unit="斤", currency="CNY", market="M")
    show(new)
    rows = Workspace("store").inspect("mine.toml", rate=0, **hints).rows
    assert set(rows["market"]) == {"M"}
    return rows["price_per_kg"][0], rows["currency"][0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("价格(元/斤)", "价格(元/公斤)", (2, "CNY")),
        ("价格", "均价(元/公斤)", (2, "CNY")),
        ("Price (CNY/kg)", "Price (USD/kg)", (2, "USD")),
        ("价格", "均价", (4, "CNY")),
    ],
)
def test_new_header_outweighs_the_old_unit_and_currency(site, old, new, expected):
    assert inspect_after_new_header(site, old, new) == expected


@pytest.mark.slow
def test_unit_that_has_gone_from_the_header_must_be_given(site):
    with pytest.raises(MarketdayError, match="no longer says so"):
        inspect_after_new_header(site, "价格(元/斤)", "均价")
    found = Workspace("store").inspect("mine.toml", rate=0, unit="kg")
    assert set(found.rows["price_per_kg"]) == {2}


def test_new_kind_of_table_takes_the_old_market_but_not_the_old_unit():
    part = {"columns": {"date": 1, "product": 2, "avg": 3}}
    old = Layout.model_validate(part | {"values": {"market": "North", "unit": "kg"}})
    new = Layout.model_validate(part | {"more": [part]})
    document = Document(Response("file:a", 200, (), b""))
    chosen = with_chosen_values(old, new, document, Hints(), Vocabulary.load())
    assert chosen.values == old.values
    assert chosen.more[0].values == {"market": old.values["market"]}
