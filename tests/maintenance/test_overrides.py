"""Accepting, withdrawing and restoring days."""

import shutil
from datetime import date
from pathlib import Path

import pytest

from marketday import UsageError, Workspace
from marketday.practice import Fault, Response
from marketday.store import Archive
from tests.support.clock import at
from tests.support.harness import API, HTML

DAY = date(2025, 6, 25)


def rebuilt(harness, folder):
    """A new store, made from the archive alone."""
    shutil.copytree(Path(harness.workspace.store, "archive"), folder / "archive")
    (workspace := Workspace(folder)).reparse(harness.path)
    return workspace


def lose_a_page(harness):
    harness.market.spoil(10, Fault.UNAVAILABLE, times=100)
    (held,) = harness.crawl(retries=0).missing
    return held


@pytest.mark.slow
def test_accepted_gap_stops_failing_and_stays_visible(harness, tmp_path):
    held = lose_a_page(harness)
    harness.workspace.accept("mine", held.first, end=held.last, reason="lost for good")
    assert harness.workspace.status()[0].held_back == ()
    report = harness.crawl(retries=0)
    assert (report.complete, report.missing, len(report.accepted)) == (True, (), 1)
    assert report.rows == report.declared
    for workspace in (harness.workspace, rebuilt(harness, tmp_path / "new")):
        assert workspace.status()[0].accepted[0].reason == "lost for good"
        (state,) = workspace.coverage("mine", start=held.first, end=held.first).rows()
        assert state[:4] == (held.first, "accepted", 0, "lost for good")

    harness.market.heal()
    harness.crawl()
    assert harness.days() == harness.truth
    assert harness.workspace.status()[0].accepted == ()


@pytest.mark.slow
def test_accepting_one_day_silences_no_other_and_no_outage(harness):
    held = lose_a_page(harness)
    assert held.first < held.last
    harness.workspace.accept("mine", held.first, reason="half of it")
    assert not harness.crawl(retries=0).complete
    harness.workspace.accept("mine", held.last, reason="the rest")
    harness.market.spoil(1, Fault.UNAVAILABLE, times=100)
    assert not harness.crawl(retries=0).complete


@pytest.mark.slow
@pytest.mark.parametrize("definition", [HTML, API], ids=["html", "api"])
def test_shrunken_day_is_published_offline_once_accepted(harness, definition, tmp_path):
    harness.define(definition)
    harness.crawl()
    before = harness.truth
    del harness.market.quotes[:20]
    assert not harness.crawl().complete
    harness.workspace.reparse(harness.path)
    assert harness.days() == before
    (decision,) = harness.workspace.accept(harness.path, "2025-06-30", reason="confirmed")
    assert (decision.outcome, decision.version, decision.rows) == ("published", 2, 7)
    assert harness.days() == harness.truth
    assert harness.crawl().complete
    assert len(rebuilt(harness, tmp_path / "new").prices()) == len(harness.market.quotes)


@pytest.mark.parametrize("day", [DAY, date(2025, 6, 30)], ids=["settled", "looked back on"])
@pytest.mark.slow
def test_withdrawn_day_stays_out_until_it_is_restored(harness, day, tmp_path):
    workspace = harness.workspace
    harness.crawl()
    workspace.withdraw("mine", day)
    assert harness.crawl().complete and harness.crawl(start="2025-06-01").days_written == 0
    assert workspace.reparse("mine").days_written == 0
    assert harness.days().keys() == harness.truth.keys() - {str(day)}
    assert workspace.status()[0].withdrawn == (day,)

    other = rebuilt(harness, tmp_path / "new")
    assert other.prices(start=day, end=day).is_empty()
    assert other.restore("mine", day).rows == 27

    workspace.compact(keep=0)
    workspace.restore("mine", day)
    assert harness.days() == harness.truth
    events = [event for event in workspace.events() if event.partition == day]
    assert [(event.version, event.rows) for event in events] == [(1, 27), (2, 0), (3, 27)]
    assert workspace.read(events[1].asset, day, 2).is_empty()
    assert workspace.status()[0].restored == ()


@pytest.mark.slow
def test_restored_version_outlasts_the_site_until_restored_again(harness):
    harness.crawl()
    good, quotes = harness.truth, harness.market.quotes
    quotes[0] = quotes[0]._replace(avg="999")
    harness.crawl()
    harness.workspace.restore("mine", "2025-06-30")
    assert harness.crawl(start="2025-06-28").complete
    harness.workspace.reparse("mine")
    assert harness.days() == good
    assert harness.workspace.status()[0].restored == (date(2025, 6, 30),)

    harness.workspace.restore("mine", "2025-06-30")
    quotes[0] = quotes[0]._replace(avg="9")
    harness.crawl()
    assert harness.days() == harness.truth


@pytest.mark.slow
def test_bulletins_search_and_appended_text_follow(harness):
    workspace, url = harness.workspace, f"/articles/bulletins/mine/{DAY}.html"
    harness.crawl()
    workspace.build()
    workspace.export("prices.tsv", append=True)
    assert workspace.docs.article(url)

    workspace.withdraw("mine", DAY)
    states = {build.partition.day: build.state for build in workspace.build()}
    assert states == {25: "withdrawn", 26: "built"}  # the next day's changes were against it
    assert workspace.docs.article(url) is None
    assert workspace.export("prices.tsv", append=True) == 0
    header, *_, line = Path("prices.tsv").read_text(encoding="utf-8").splitlines()
    last = dict(zip(header.split("\t"), line.split("\t"), strict=True))
    assert (last["date"], last["product"], last["version"]) == (str(DAY), "", "2")

    workspace.restore("mine", DAY)
    assert {build.partition.day: build.version for build in workspace.build()} == {25: 3, 26: 3}
    assert workspace.docs.article(url)
    assert workspace.export("prices.tsv", append=True) == 27


@pytest.mark.slow
def test_import_under_the_wrong_date_is_undone(run):
    for name, price in (("wrong", 1), ("right", 2), ("worse", 3)):
        Path(f"{name}.csv").write_text(f"product,price\nleek,{price}\n")
    options = ["--source", "mine", "--date", "2024-01-05", "--unit", "kg", "--currency", "EUR"]
    run("import", "wrong.csv", *options)
    assert "version 2 has 0 rows" in run("withdraw", "mine", "2024-01-05").out
    run("import", "right.csv", *options)
    run("import", "worse.csv", *options, "--replace")
    run("restore", "mine", "2024-01-05")
    run("accept", "mine", "2024-01-04", "--reason", "no file")
    run("reparse", "mine")
    run("import", "right.csv", *options)
    assert Workspace().prices()["avg"].to_list() == [2]


@pytest.mark.slow
def test_closed_days_go_and_come_with_the_rates_that_they_carry(run, serve):
    site = serve()
    site.route("/rates.csv", lambda _: Response(b"day,code,rate\n2025-06-27,USD,1.1\n"))
    Path("bank.toml").write_text(f"""
        kind = "rates"
        calendar = {{ weekdays = ["mon", "tue", "wed", "thu", "fri"] }}
        request = {{ url = "{site.url}/rates.csv" }}
        table = {{ format = "csv" }}
        columns = {{ date = "day", product = "code", avg = "rate" }}
        values = {{ currency = "EUR" }}
    """)
    run("crawl", "bank.toml")
    assert "Name that day" in run("withdraw", "bank", "2025-06-28", status=2).err
    run("withdraw", "bank", "2025-06-27")
    run("crawl", "bank.toml")
    assert Workspace().status()[0].days == 0
    run("restore", "bank", "2025-06-27")
    assert Workspace().status()[0].days == 3

    weekend = ["bank", "2025-06-28", "--to", "2025-06-29"]
    assert "only reusing the rates of 2025-06-27" in run("withdraw", *weekend, status=2).err
    for command, days in (("withdraw", 0), ("restore", 3)):
        out = run(command, "bank", "2025-06-20", "--to", "2025-06-27").out
        assert "3 days from 2025-06-27 to 2025-06-29" in out
        assert Workspace().status()[0].days == days


def test_decisions_that_make_no_sense_are_refused(harness):
    workspace = harness.workspace
    harness.crawl()
    refused = {
        'Did you mean "mine"': lambda: workspace.withdraw("mien", DAY),
        "has no day 2020": lambda: workspace.withdraw("mine", "2020-01-01"),
        "no earlier version": lambda: workspace.restore("mine", DAY),
        "nothing to accept": lambda: workspace.accept("mine", DAY, reason="why not"),
        "Say why": lambda: workspace.accept("mine", "2020-01-01", reason=" "),
        "in the future": lambda: workspace.accept("mine", "2999-01-01", reason="holiday"),
    }
    for message, attempt in refused.items():
        with pytest.raises(UsageError, match=message):
            attempt()
    assert {event.version for event in workspace.events()} == {1}


@pytest.mark.slow
def test_accepted_holiday_does_not_cover_the_stored_days_around_it(harness):
    market = harness.market
    market.quotes = [quote for quote in market.quotes if quote.date != "2025-06-29"]
    harness.crawl()
    harness.workspace.accept("mine", "2025-06-29", reason="holiday")
    market.spoil(2, Fault.UNAVAILABLE, times=100)
    (held,) = harness.crawl(retries=0).missing
    assert held.first < date(2025, 6, 29) < held.last


def test_range_with_no_start_is_accepted_by_its_last_day(harness):
    harness.market.spoil(27, Fault.UNAVAILABLE, times=100)
    (held,) = harness.crawl(retries=0).missing
    assert held.first is None
    harness.workspace.accept("mine", held.last, reason="the last page is broken")
    assert harness.crawl(retries=0).complete


@pytest.mark.slow
def test_range_takes_one_commit_and_restores_only_withdrawn_days(
    harness, tmp_path, monkeypatch, run
):
    workspace, quotes = harness.workspace, harness.market.quotes
    harness.crawl()
    quotes[0] = quotes[0]._replace(avg="999")
    harness.crawl()
    workspace.withdraw("mine", DAY)
    _, version = workspace.version()
    decisions = workspace.withdraw("mine", "2025-06-24", end="2025-06-27")
    assert [(d.date.day, d.outcome, d.reason) for d in decisions] == [
        (24, "withdrawn", ""),
        (25, "skipped", "already withdrawn"),
        (26, "withdrawn", ""),
        (27, "withdrawn", ""),
    ]
    assert len(harness.days()) == len(rebuilt(harness, tmp_path / "a").prices()) / 27 == 16

    scans, scan = [], Archive.scan
    monkeypatch.setattr(Archive, "scan", lambda *args: scans.append(1) or scan(*args))
    ran = run("restore", "mine", "2025-06-24", "--to", "2025-07-31", "--store", workspace.store)
    assert ran.out.splitlines() == [
        "mine: 4 days from 2025-06-24 to 2025-06-27 are restored, with 108 rows.",
        "mine: 3 days from 2025-06-28 to 2025-06-30 are skipped: not withdrawn.",
    ]
    assert (len(scans), workspace.version()[1]) == (0, version + 2)
    assert harness.days() == harness.truth
    assert rebuilt(harness, tmp_path / "b").prices().equals(workspace.prices())
    for message, (first, last) in {
        "is not withdrawn": (DAY, DAY),
        "Swap them": (DAY, "2025-06-01"),
        "has no day in": ("2020-01-01", "2020-02-01"),
        "give a date": (None, DAY),
    }.items():
        with pytest.raises(UsageError, match=message):
            workspace.restore("mine", first, end=last)


def test_range_of_an_index_is_given_in_months():
    Path("cpi.csv").write_text("month,index\n2023-01,100\n2023-02,101\n2023-03,102\n2023-04,103")
    (workspace := Workspace()).import_files("cpi.csv", source="cpi", kind="cpi", currency="EUR")
    before = workspace.prices(source="cpi")
    workspace.withdraw("cpi", "2023-02", end="2023-03")
    assert workspace.prices(source="cpi").equals(before[[0, 3]])
    workspace.restore("cpi", "2023-01", end="2023-12")
    assert workspace.prices(source="cpi").equals(before)


@pytest.mark.slow
def test_provisional_day_stays_provisional_until_a_crawl_after_closing(harness):
    workspace, today, quotes = harness.workspace, date(2025, 6, 30), harness.market.quotes

    def is_provisional():
        return workspace.status()[0].provisional == (today,)

    with at(today, 1):
        harness.crawl()
        workspace.withdraw("mine", today)
        workspace.restore("mine", today)
        assert is_provisional()
    with at("2025-07-01"):
        workspace.withdraw("mine", DAY, end=today)
        workspace.restore("mine", DAY, end=today)
        workspace.remove("mine")
        workspace.restore("mine")
        for file in Path(workspace.store, "prices").glob("source=*/*"):
            file.unlink()
        workspace.mend()
        assert workspace.reparse("mine").days_written == 0 and is_provisional()
        quotes[0] = quotes[0]._replace(avg="999")
        harness.crawl()
        assert not is_provisional() and harness.days() == harness.truth
        workspace.restore("mine", today)  # the morning's reading
        assert workspace.reparse("mine").days_written == 0 and is_provisional()
        workspace.restore("mine", today)
        assert not is_provisional() and harness.days() == harness.truth
