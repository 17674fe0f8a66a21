"""An index is an asset with versions and events, and its archive rebuilds it."""

import shutil
from datetime import date

import pytest

from marketday import MarketdayError, UsageError, Workspace

ASSET = "marketday://cpi/cpi"
INDEX = "date,index|2023-01-31,100|2023-02-28,101|2023-03-31,|2023-04-30,103"


def test_a_revision_needs_replace_and_is_a_new_version_of_its_month(desk):
    assert desk.index(INDEX).days_written == 3
    assert desk.index(INDEX).days_written == 0
    with pytest.raises(MarketdayError, match="If it is a revision"):
        desk.index("month,index|2023-02,102")
    desk.index("month,index|2023-01,100.0|2023-02,102", replace=True)
    workspace = desk.workspace
    events = [(e.asset, e.partition, e.version) for e in workspace.events(after=3)]
    assert events == [(ASSET, date(2023, 2, 1), 2)]
    assert workspace.read(ASSET, "2023-02-01", 1).rows() == [("cpi", date(2023, 2, 1), "KES", 101)]
    workspace.restore("cpi", "2023-02-01")
    assert desk.stored()["2023-02-01"] == 101


def test_the_archive_alone_rebuilds_it_with_withdrawals_and_a_second_currency(desk, tmp_path):
    desk.index(INDEX)
    desk.index("month,index|2023-01,200", currency="UGX")
    workspace = desk.workspace
    workspace.withdraw("cpi", "2023-02")
    assert workspace.read(ASSET, "2023-02-01", 2).columns == ["source", "date", "currency", "index"]
    workspace.compact(keep=0)
    assert len(list((desk.store / "cpi/cpi").glob("*.parquet"))) == 1
    assert [(m.source, m.complete, m.damaged) for m in workspace.mend()] == [("cpi", True, ())]
    rows = workspace.prices(source="cpi")
    assert rows.select("currency", "index").rows() == [("KES", 100), ("UGX", 200), ("KES", 103)]

    shutil.copytree(desk.store / "archive", tmp_path / "other/archive")
    (other := Workspace(tmp_path / "other")).reparse("cpi")
    assert other.prices(source="cpi").equals(rows)
    other.restore("cpi", "2023-02")
    assert other.read(ASSET, "2023-02-01", 2)["index"].to_list() == [101]


def test_only_a_missing_month_is_a_gap_and_a_source_keeps_its_kind(desk):
    desk.index(INDEX)
    (status,) = desk.workspace.status()
    assert status.gaps == ((date(2023, 3, 1), date(2023, 3, 1)),)
    (problem,) = desk.workspace.problems("cpi")
    assert "--kind cpi --currency KES" in problem.fixes[0].command
    with pytest.raises(UsageError, match="holds a price index"):
        desk.prices(["2023-01-15,North,Maize,kg,60"], source="cpi")


def test_a_new_base_in_a_later_file_gets_a_warning(desk):
    assert desk.index("month,index|2023-01,180|2023-02,181").notes == ()
    (note,) = desk.index("month,index|2023-03,100|2023-04,101").notes
    assert "from 181 in 2023-02 to 100 in 2023-03" in note


def test_another_name_of_a_currency_is_stored_as_its_code(desk):
    for name in ("RMB", "ksh"):
        desk.index("month,index|2023-01,120", currency=name)
    assert sorted(desk.workspace.prices(source="cpi")["currency"]) == ["CNY", "KES"]
