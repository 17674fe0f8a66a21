"""What is known of each day, and that each problem's commands fix it when they are pasted."""

import json
import shlex
from datetime import date, timedelta
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.monitor.commands import Shell
from marketday.monitor.coverage import Coverage
from marketday.practice import Fault, generate
from marketday.store import Archive, CrawlState, HeldBack
from tests.monitor.helpers import FRIDAY, WEEKDAYS, configure, definition_for
from tests.support.clock import at
from tests.support.document_sites import LAST, html, pdf
from tests.support.harness import API, ONE_PAGE, Harness

pytestmark = pytest.mark.usefixtures("no_backoff")


def details(workspace, source="mine", **days):
    rows = workspace.coverage(source, **days).select("date", "state", "detail").rows()
    return {str(day): (state, detail) for day, state, detail in rows}


def kinds(workspace, source="mine"):
    return [problem.kind for problem in workspace.problems(source)]


def load(workspace, lines, source="mine", **options):
    Path("my prices.csv").write_text("\n".join(["date,product,unit,price", *lines]), "utf-8")
    workspace.import_files(
        "my prices.csv", source=source, market="Old Town", currency="KES", **options
    )


def monthly(*months):
    return [f"2023-{month:02}-15,Maize,kg,{40 + month}" for month in months]


def on_days(quotes, *days):
    return [quote._replace(date=day) for day in sorted(days, reverse=True) for quote in quotes[:3]]


@pytest.fixture
def paste(run, monkeypatch, tmp_path):
    """Runs a problem's command of that name, as a shell would that is in another folder."""
    monkeypatch.setenv("MARKETDAY_RATE", "0")
    (elsewhere := tmp_path / "elsewhere").mkdir()

    def paste(workspace, kind, name, status=0, folder=elsewhere, **filled):
        problem = next(problem for problem in workspace.problems("mine") if problem.kind == kind)
        command = next(f.command for f in problem.fixes if f"marketday {name} " in f.command)
        values = {f"<{key.upper()}>": str(value) for key, value in filled.items()}
        words = [values.get(word, word) for word in shlex.split(command)]
        if words[0] == "cd":
            _, folder, _, *words = words
        with monkeypatch.context() as inside:
            inside.chdir(folder)
            return run(*words[1:], status=status)

    return paste


@pytest.fixture
def site(tmp_path, small_site):
    """Its definition is a file that no settings list, in a folder whose name needs quotes."""
    (folder := tmp_path / "Ann's $prices").mkdir()
    return Harness(folder, small_site)


def test_asked_days_are_told_from_closed_and_never_crawled_ones(small_site):
    small_site.quotes = [quote for quote in small_site.quotes if quote.date != "2025-06-25"]
    workspace = configure(mine=f"closes = 17:00:00\n{WEEKDAYS}{definition_for(small_site)}")
    with at("2025-07-02"):
        workspace.crawl(start="2025-06-24")
    found = details(workspace, start="2025-06-23", end="2025-07-03")
    assert found["2025-06-23"] == found["2025-07-03"] == ("never_crawled", "not_asked")
    assert found["2025-06-25"] == ("closed", "listed_nothing")
    assert found["2025-06-28"] == ("closed", "calendar")
    assert found["2025-07-01"] == found["2025-07-02"] == ("never_crawled", "listed_nothing")


def test_source_with_no_rows_was_asked(site, paste):
    site.define(API)
    quotes, site.market.quotes = site.market.quotes, []
    site.crawl(start="2025-06-23", end="2025-06-24")
    assert [*details(site.workspace, end="2025-06-25").values()] == [
        *[("never_crawled", "listed_nothing")] * 2,
        ("never_crawled", "not_asked"),
    ]
    site.market.quotes = quotes
    paste(site.workspace, "no_rows", "crawl")
    assert site.days() == site.truth


@pytest.mark.slow
def test_site_without_history_was_asked_only_on_the_days_of_its_crawls(site, paste):
    site.define(f"closes = 17:00:00\n{ONE_PAGE}")
    week = site.market.quotes
    for day, shown in (("23", "23"), ("25", "23"), ("27", "27")):
        site.market.quotes = [quote for quote in week if quote.date.endswith(shown)]
        with at(f"2025-06-{day}"):
            site.crawl()
    assert [detail for _, detail in details(site.workspace).values()] == (
        [None, "not_asked", "listed_nothing", "not_asked", None]
    )
    paste(site.workspace, "never_crawled", "accept")
    assert "never_crawled" not in kinds(site.workspace)


def test_imported_months_have_a_gap_only_where_one_is_missing(paste, tmp_path):
    workspace = Workspace("store")
    load(workspace, monthly(1, 2, 3, 5, 6))
    assert workspace.status()[0].gaps == ((date(2023, 3, 16), date(2023, 5, 14)),)
    found = details(workspace)
    assert found["2023-01-15"] == ("proven", "imported")
    assert found["2023-01-16"] == ("closed", "between_dates")
    assert found["2023-04-15"] == ("never_crawled", "not_in_files")
    Path("my prices.csv").write_text(f"date,product,unit,price\n{monthly(4)[0]}")
    paste(workspace, "not_in_files", "import", file=tmp_path / "my prices.csv")
    assert (workspace.status()[0].gaps, kinds(workspace)) == ((), [])
    assert workspace.prices()["market"].unique().to_list() == ["Old Town"]


def test_accepting_the_missing_date_settles_its_month():
    load(workspace := Workspace("store"), monthly(1, 2, 3, 5, 6))
    workspace.accept("mine", "2023-04-15", reason="no survey")
    assert kinds(workspace) == []


def test_imported_source_is_not_overdue_by_the_calendar_of_a_site(small_site):
    workspace = configure(mine=WEEKDAYS + definition_for(small_site))
    load(workspace, monthly(1, 2, 3))
    assert workspace.status()[0].alarms == ()


def test_crawled_monthly_source_is_overdue_only_after_its_next_date(small_site):
    small_site.quotes = on_days(small_site.quotes, *(f"2025-0{n}-15" for n in (1, 2, 3, 5, 6)))
    workspace = configure(mine=definition_for(small_site))
    with at("2025-07-20"):
        assert workspace.update().alarms == {}
        assert workspace.status()[0].gaps == ((date(2025, 3, 16), date(2025, 5, 14)),)
        assert kinds(workspace) == ["missing_period"]
    with at("2025-07-24"):
        assert workspace.status()[0].alarms[0].message.startswith("2025-07-15 has no prices")


@pytest.mark.slow
def test_daily_site_that_was_asked_only_for_mondays_is_not_weekly(site, paste):
    site.market.quotes = generate(days=22, last=date(2025, 6, 23), markets=1, products=1)
    for day in ("02", "09", "16", "23"):
        with at("2025-06-24"):
            site.crawl(start=f"2025-06-{day}", end=f"2025-06-{day}")
    for gaps in (3, 2):
        assert len(site.workspace.status()[0].gaps) == gaps
        paste(site.workspace, "never_crawled", "crawl")


@pytest.mark.slow
def test_published_day_whose_reread_failed_is_not_held_back(site, paste, run):
    with at("2025-06-29"):
        site.crawl()
        site.market.spoil(1, Fault.ERROR_PAGE, times=99)
        assert not site.crawl(retries=0, start="2025-06-25", end="2025-06-27").complete
        (status,) = site.workspace.status()
        assert status.held_back == ()
        assert [(r.first, r.last) for r in status.reread_failed] == [(date(2025, 6, 25), FRIDAY)]
        assert "are published, but the re-read failed" in status.alarms[0].message
        assert details(site.workspace)["2025-06-26"] == ("proven", "reread_failed")
        store = ("--store", site.workspace.store)
        assert "held back" not in "".join(run("status", "--check", *store, status=3)[1:])
        assert json.loads(run("status", "--json", *store).out)["reread_failed"][0]["to"]
        site.market.heal()
        paste(site.workspace, "reread_failed", "crawl")
        assert kinds(site.workspace) == []


def test_site_that_is_down_holds_back_only_the_days_that_are_not_published(site):
    with at("2025-06-28"):
        site.crawl()
        site.market.spoil(1, Fault.ERROR_PAGE, times=99)
        site.crawl(retries=0)
    (status,) = site.workspace.status()
    assert [(held.first, held.last) for held in status.held_back] == [(date(2025, 6, 28), None)]


@pytest.mark.slow
@pytest.mark.parametrize("fix", ["crawl", "accept"])
def test_held_back_days_are_fixed(harness, paste, fix):
    with at("2025-07-02"):
        harness.market.spoil(9, Fault.ERROR_PAGE, times=99)
        harness.crawl(retries=0)
        harness.market.heal()
        paste(harness.workspace, "held_back", fix)
        assert harness.workspace.status()[0].alarms == ()


@pytest.mark.slow
def test_provisional_withdrawn_and_shrunk_days_are_fixed(site, paste):
    workspace = site.workspace
    with at(FRIDAY):
        site.crawl()
    with at("2025-06-28"):
        paste(workspace, "provisional", "crawl")
        workspace.withdraw("mine", "2025-06-24")
        paste(workspace, "withdrawn", "restore")
        assert (kinds(workspace), site.days()) == ([], site.truth)
    with at("2025-06-29"):
        del site.market.quotes[:2]
        site.crawl()
        paste(workspace, "shrunk", "accept")
        assert (kinds(workspace), site.days()) == ([], site.truth)


@pytest.mark.slow
def test_failed_and_overdue_crawls_are_fixed(small_site, paste, monkeypatch):
    text = definition_for(small_site).replace(
        "[request]", '[request]\nheaders = { key = "${KEY}" }'
    )
    workspace = configure(mine=text)
    with at("2025-07-10"):
        workspace.update()
        monkeypatch.setenv("KEY", "a-long-secret")
        paste(workspace, "failed", "crawl")
        assert kinds(workspace) == ["overdue"]
        paste(workspace, "overdue", "inspect")
        paste(workspace, "overdue", "accept")
        assert kinds(workspace) == []


@pytest.mark.slow
def test_rejected_rows_of_a_crawl_are_fixed(site, paste):
    good = site.market.quotes[0]
    site.market.quotes[0] = good._replace(low="ask")
    with at("2025-06-28"):
        site.crawl()
        assert "ask" in paste(site.workspace, "rejected", "export").out
        paste(site.workspace, "rejected", "reparse")
        site.market.quotes[0] = good
        paste(site.workspace, "rejected", "crawl")
        assert kinds(site.workspace) == []


def test_rejected_rows_of_an_import_are_fixed(paste, tmp_path):
    lines = [*monthly(1, 2, 3, 4), "2023-04-15,Beans,kg,-7"]
    load(workspace := Workspace("store"), lines, columns={"avg": "price"})
    Path("my prices.csv").write_text(Path("my prices.csv").read_text().replace("-7", "7"))
    paste(workspace, "rejected", "import", file=tmp_path / "my prices.csv")
    assert (kinds(workspace), len(workspace.prices())) == ([], 5)


def test_no_crawl_command_is_shown_for_a_definition_that_is_gone(site):
    with at(FRIDAY):
        site.crawl()
        site.path.unlink()
        ((fix,),) = (problem.fixes for problem in site.workspace.problems("mine"))
    assert fix.command is None and "marketday.toml" in fix.advice


def test_command_has_no_password():
    command = Shell("hdfs://:s3cret@127.0.0.1:9/a b?token=s3cret", Path()).command("status")
    assert command == "marketday status --store 'hdfs://127.0.0.1:9/a b'"


@pytest.mark.slow
def test_weekly_documents_have_a_gap_only_where_an_issue_is_missing(portal):
    weeks = [LAST - timedelta(weeks=n) for n in range(9) if n != 3]
    links = "".join(f'<li><a href="/{day}.pdf">Wholesale prices {day}</a>' for day in weeks)
    portal.pages = {"/list": html(f"<ul>{links}</ul>")} | {f"/{d}.pdf": pdf(d) for d in weeks}
    with at(LAST + timedelta(days=10)):
        portal.inspect("/list")
        text = portal.path.read_text("utf-8")
        portal.define(text.replace("[documents]", f"[documents]\nearliest = {weeks[-2]}"))
        name = portal.crawl().source
        (status,) = portal.workspace.status()
        found = details(portal.workspace, name, start=weeks[-1])
    assert (status.gaps, status.alarms) == (((date(2024, 12, 10), date(2024, 12, 22)),), ())
    assert found[str(weeks[-1])] == ("never_crawled", "not_asked")
    assert found["2024-12-16"] == ("closed", "listed_nothing")
    assert found["2024-12-24"] == found["2025-01-08"] == ("closed", "between_dates")
    assert found["2025-01-13"] == ("never_crawled", "listed_nothing")


def test_rejected_rates_of_an_import_are_fixed(paste, tmp_path):
    rates = "d,c,r,b\n2025-06-27,USD,1.1,EUR\n2025-06-27,CNY,8.4,EUR\n2025-06-27,KES,-150,EUR\n"
    Path("rates.csv").write_text(rates)
    columns = {"date": "d", "currency": "c", "rate": "r", "base": "b"}
    workspace = Workspace("store")
    workspace.import_files("rates.csv", source="mine", kind="rates", columns=columns)
    Path("rates.csv").write_text(rates.replace("-150", "150"))
    paste(workspace, "rejected", "import", file=tmp_path / "rates.csv")
    assert kinds(workspace) == []


RETAIL = """table.format = "csv"
columns = { date = "Date", product = "Product", avg = "Retail" }
values = { market = "M", currency = "INR", unit = "kg" }
"""


def import_retail():
    """Leaves the file with its rejected row corrected."""
    text = "Date,Product,Wholesale,Retail\n2024-04-02,Tomato,10,15\n2024-04-02,Leek,11,-16\n"
    Path("retail.toml").write_text(RETAIL)
    (file := Path("a.csv").resolve()).write_text(text)
    (workspace := Workspace("store")).import_files(file, source="mine", layout="retail.toml")
    file.write_text(text.replace("-16", "16"))
    return workspace, file


def test_import_command_repeats_the_layout(paste):
    workspace, file = import_retail()
    paste(workspace, "rejected", "import", file=file)
    assert sorted(workspace.prices()["avg"]) == [15, 16]


def test_import_command_does_not_run_if_its_layout_was_not_recorded(paste, monkeypatch):
    add_file = Archive.add_file
    with monkeypatch.context() as older:
        older.setattr(Archive, "add_file", lambda *given: add_file(*given[:-1], "{}"))
        workspace, file = import_retail()
    assert "Replace <LAYOUT>" in workspace.problems("mine")[0].fixes[-1].advice
    paste(workspace, "rejected", "import", status=2, file=file)
    paste(workspace, "rejected", "import", file=file, layout=file.with_name("retail.toml"))
    assert sorted(workspace.prices()["avg"]) == [15, 16]


@pytest.mark.slow
def test_gap_command_cannot_give_an_old_file_a_new_date(paste, tmp_path):
    (file := tmp_path / "a.csv").write_text("product,unit,price\nMaize,kg,4\nBeans,kg,7\n")
    workspace = Workspace("store")
    for day in ("2024-04-01", "2024-04-04"):
        workspace.import_files(file, source="mine", market="M", currency="KES", date=day)
    paste(workspace, "not_in_files", "import", status=2, file=file)
    paste(workspace, "not_in_files", "import", file=file, date="2024-04-02")
    paste(workspace, "not_in_files", "import", status=1, folder=tmp_path)
    assert workspace.status()[0].gaps == ((date(2024, 4, 3), date(2024, 4, 3)),)
    paste(workspace, "not_in_files", "import", file=file)
    assert workspace.status()[0].days == 4


def test_gap_command_replaces_the_fixed_date_of_a_layout():
    Path("a.csv").write_text("Product,Retail\nMaize,4\n")
    workspace, undated = Workspace("store"), RETAIL.replace('date = "Date", ', "")
    for day in ("2024-04-01", "2024-04-03"):
        Path("a.toml").write_text(undated.replace("market =", f'date = "{day}", market ='))
        workspace.import_files("a.csv", source="mine", layout="a.toml")
    assert "--date 2024-04-02" in workspace.problems("mine")[0].fixes[0].command


def test_gap_has_a_command_for_each_set_of_options():
    load(workspace := Workspace("store"), monthly(1, 2, 3, 5, 6))
    workspace.import_files("my prices.csv", source="mine", market="Port", currency="KES")
    port, town, _ = (fix.command for fix in workspace.problems("mine")[0].fixes)
    assert "--market Port" in port and "--market 'Old Town'" in town


def test_open_day_with_nothing_listed_is_a_gap_in_status_and_a_problem(small_site):
    small_site.quotes = [quote for quote in small_site.quotes if quote.date != "2025-06-25"]
    workspace = configure(mine=WEEKDAYS + definition_for(small_site))
    with at("2025-06-28"):
        workspace.crawl()
        problems = [(p.kind, p.first, p.last) for p in workspace.problems("mine")]
    assert workspace.status()[0].gaps == ((date(2025, 6, 25), date(2025, 6, 25)),)
    assert problems == [("missing_period", date(2025, 6, 25), date(2025, 6, 25))]


def test_held_back_monday_is_the_only_gap_of_its_weeks():
    mondays = [date(2024, 1, 1) + timedelta(weeks=n) for n in range(10)]
    lines = [f"{day},Maize,kg,40" for day in mondays if day not in (mondays[3], mondays[7])]
    load(workspace := Workspace("store"), lines)
    store, held = workspace._store, (HeldBack(mondays[3], mondays[3], "it answers HTTP 500"),)
    searched = ((mondays[0], date(2024, 1, 21)), (date(2024, 1, 23), mondays[-1]))
    ledger = store.snapshot().ledger("mine", "prices")
    coverage = Coverage("mine", None, ledger, CrawlState(held_back=held, searched=searched))
    assert [*coverage.gaps()] == [(mondays[3],) * 2, (date(2024, 2, 13), date(2024, 2, 25))]
    assert coverage.day(mondays[3]).state == "held_back"
    assert coverage.day(date(2024, 1, 23)).detail == "between_dates"


def test_days_with_only_rejected_rows_do_not_make_a_weekly_source_daily():
    days = [date(2024, 1, 1) + timedelta(weeks=n) for n in range(8) if n != 5]
    notices = ["2024-02-06,Maize,kg,-1", "2024-02-08,Maize,kg,-1"]
    lines = [*(f"{day},Maize,kg,40" for day in days), *notices]
    load(workspace := Workspace("store"), lines, columns={"avg": "price"})
    assert (workspace.status()[0].gaps, kinds(workspace)) == ((), ["rejected"] * 2)


def test_crawl_says_that_a_day_stays_published(site, paste, run):
    with at("2025-06-29"):
        site.crawl()
        site.market.spoil(1, Fault.ERROR_PAGE, times=99)
        crawl = ("crawl", site.path, "--retries", 0, "--store", site.workspace.store)
        crawl += ("--base-url", site.market.url, "--to", "2025-06-27")
        told = run(*crawl, "--from", "2025-06-26", status=3).err
        assert "stays published, but the re-read failed: 2025-06-26" in told
        assert "held back" not in told
        told = run(*crawl, "--from", "2025-06-20", status=3).err
        assert "stay published as they were. Any other day is held back." in told
