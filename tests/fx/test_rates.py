"""Prices are converted only with the rates of their own date."""

import json
import shutil
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest

from marketday import IncompleteError, MarketdayError, UsageError, Workspace
from marketday.practice import Response
from tests.support.ecb_site import EcbSite

ECB = "marketday://rates/ecb"


def partitions(workspace, source="ecb"):
    return {
        str(d): str(f)
        for d, f in workspace.prices(source=source).select("date", "rate_date").rows()
    }


def test_closed_days_carry_the_day_before_and_a_late_working_day_has_nothing(harness):
    EcbSite(harness.market, harness.workspace).fix("2025-04-15", "2025-04-17", "2025-04-30").crawl()
    easter = dict.fromkeys((f"2025-04-{day}" for day in range(17, 22)), "2025-04-17")
    may_day = dict.fromkeys(["2025-04-30", "2025-05-01"], "2025-04-30")
    assert partitions(harness.workspace) == {"2025-04-15": "2025-04-15"} | easter | may_day
    assert harness.workspace.read(ECB, "2025-04-20", 1)["rate"].to_list() == [
        Decimal("7.81251"),
        1.25,
    ]


@pytest.mark.slow
def test_corrected_friday_updates_only_itself_and_its_weekend(harness, tmp_path):
    ecb = EcbSite(harness.market, harness.workspace).fix("2025-06-26", "2025-06-27", "2025-06-30")
    assert ecb.crawl().days_written == 5
    again = ecb.crawl()
    assert (again.complete, again.days_written, again.notes) == (True, 0, ())
    ecb.fix("2025-06-27", usd="1.3").crawl(start="2025-06-29")
    assert [(e.partition.day, e.version) for e in harness.workspace.events(after=5)] == [
        (27, 2),
        (28, 2),
        (29, 2),
    ]

    shutil.copytree(Path(harness.workspace.store, "archive"), tmp_path / "other/archive")
    (other := Workspace(tmp_path / "other")).reparse("ecb")
    assert other.prices(source="ecb").equals(harness.workspace.prices(source="ecb"))


@pytest.mark.slow
def test_days_without_a_rate_are_skipped_and_listed(harness, run):
    harness.crawl(start="2025-06-26")
    EcbSite(harness.market, harness.workspace).fix(
        "2025-06-25", "2025-06-27", usd="1.25", cny="10"
    ).crawl()
    ran = run("export", "--json", "--currency", "usd", "--store", harness.workspace.store, status=3)
    rows = [json.loads(line, parse_float=Decimal) for line in ran.out.splitlines()]
    assert {(r["date"][-2:], r["rate_date"], r["rate"], r["currency"]) for r in rows} == {
        (day, "2025-06-27", 0.125, "USD") for day in ("27", "28", "29")
    }
    yuan = harness.workspace.prices(start="2025-06-27")["avg"][0]
    assert rows[0]["avg"] == pytest.approx(yuan / 8, abs=Decimal("0.00005"))
    assert "skipped 2025-06-26, 2025-06-30: no exchange rate from CNY to USD" in ran.err
    assert "--kind rates" in ran.err
    with pytest.raises(IncompleteError) as raised:
        harness.workspace.prices(currency="USD")
    assert raised.value.days == (date(2025, 6, 26), date(2025, 6, 30))
    assert set(harness.workspace.prices(currency="CNY")["rate"]) == {1}


def load(harness, text, **options):
    Path("fx.csv").write_text(text)
    return harness.workspace.import_files("fx.csv", source="fx", kind="rates", **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("date,currency,rate\n2025-06-30,NPR,156.25\n", {}),
        ("Rates\nDate;NPR;TWD\n30.06.2025;125,0;30,5\n", {"currency": "USD"}),
        (
            "when,what,much,base\n2025-06-30,usd,0.008,NPR\n",
            {"columns": {"date": 1, "currency": "what", "rate": 3}},
        ),
    ],
)
def test_imported_rates_are_chained_with_ecb_rates(harness, text, options):
    harness.crawl(start="2025-06-30")
    EcbSite(harness.market, harness.workspace).fix("2025-06-30", cny="10").crawl()
    load(harness, text, **options)
    assert set(harness.workspace.prices(currency="NPR")["rate"]) == {Decimal("15.625")}


def test_files_of_rates_share_a_day_and_a_different_rate_needs_replace(harness):
    load(harness, "date,NPR\n2025-06-30,156.25\n")
    load(harness, "date,TWD,NPR\n2025-06-30,34.5,156.250000\n")
    with pytest.raises(MarketdayError, match=r"NPR.*replace"):
        load(harness, "date,NPR\n2025-06-30,157.5\n")
    load(harness, "date,NPR\n2025-06-30,157.5\n", replace=True)
    assert harness.workspace.prices(source="fx")["rate"].to_list() == [157.5, 34.5]
    assert harness.workspace.reparse("fx").days_written == 0


def test_bad_rates_are_rejected_or_held_back_and_never_used(harness):
    rows = ["30,NPR,156.25", "30,TWD,-3.5", "30,KES,150.5", "27,NPR,1.5", "27,NPR,2.5"]
    report = load(harness, "date,currency,rate\n" + "".join(f"2025-06-{row}\n" for row in rows))
    assert (report.rows, report.rejected) == (2, 1) and "two rates" in report.missing[0].reason
    assert "-3.5" in harness.workspace.rejected(source="fx")["reason"][0]
    with pytest.raises(UsageError, match="No rates were found"):
        load(harness, "a,b\n1,2\n")


@pytest.mark.slow
def test_real_history_has_a_partition_for_every_day(harness, market, shared):
    history = (shared / "data/world/rates/eurofxref-hist.zip").read_bytes()
    market.route("/stats/eurofxref/eurofxref-hist.zip", lambda _: Response(history))
    (report,) = harness.workspace.crawl("ecb", base_url=market.url, rate=0)
    (status,) = harness.workspace.status()
    assert (report.complete, report.rejected, str(status.first), status.gaps) == (
        True,
        0,
        "1999-01-04",
        (),
    )
