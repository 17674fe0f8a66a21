"""A market is its name and its region, also where some rows have no region."""

from pathlib import Path

import pytest

from marketday import MarketdayError, Workspace

NO_REGION = {"columns": {"region": ""}}
"""Reads a file as it was read before there was a region."""


@pytest.fixture
def load(workspace):
    def load(*rows, header="State,Market", **options):
        lines = (f"{row},Onion,2025-03-03,kg" if "," in row else row for row in rows)
        Path("a.csv").write_text("\n".join([f"{header},Price,Product,Date,Unit", *lines]))
        return workspace.import_files("a.csv", source="files", currency="INR", **options)

    return load


@pytest.fixture
def stored(workspace):
    def stored():
        rows = workspace.prices().select("region", "market", "avg").rows()
        return sorted(
            f"{region or ''},{market or ''},{price:.0f}" for region, market, price in rows
        )

    return stored


@pytest.mark.slow
def test_markets_of_one_name_come_from_two_files_and_are_replaced_apart(load, stored, workspace):
    load("North,Alpha,10")
    load("South,Alpha,20")
    with pytest.raises(MarketdayError, match="for Alpha in South"):
        load("South,Alpha,21")
    load("South,Alpha,21", replace=True)
    assert workspace.reparse("files").days_written == 0
    assert stored() == ["North,Alpha,10", "South,Alpha,21"]


@pytest.mark.slow
def test_file_imported_again_gives_its_rows_their_regions(load, stored, workspace):
    rows = ["North,Alpha,10", "North,Beta,30", "South,Alpha,20"]
    load(*rows, **NO_REGION)
    extra = sorted(workspace.prices()["extra"])
    report = load(*rows)
    assert (report.rows, report.days_written) == (3, 1)
    assert "the region that they lacked" in report.notes[-1]
    assert load(*rows).days_written == load(*rows, **NO_REGION).days_written == 0
    assert workspace.reparse("files").days_written == 0
    assert stored() == rows and sorted(workspace.prices()["extra"]) == extra


def test_headings_that_were_a_spec_become_the_region(load, stored):
    def group(state, price):
        return [f"State: {state}", *(f"{market},{price}" for market in ("Alpha", "Beta"))]

    rows = [row for n, state in enumerate("PQRS", 1) for row in group(f"{state}land", n)]
    load(*rows, header="Market", **NO_REGION)
    load(*rows, header="Market")
    assert len(stored()) == 8 and stored()[0] == "Pland,Alpha,1"


def test_rows_that_had_no_market_are_not_doubled(load, stored):
    rows = ["North,10", "South,20"]
    load(*rows, header="admin1", columns={"region": "", "market": ""})
    load(*rows, header="admin1")
    assert stored() == ["North,North,10", "South,South,20"]


@pytest.mark.slow
def test_rows_with_no_region_belong_to_the_only_market_of_their_name(load, stored):
    load("North,Alpha,10")
    assert load("Alpha,10", header="Market").days_written == 0
    with pytest.raises(MarketdayError, match="differs from the store"):
        load("Alpha,11", header="Market")
    load("Alpha,11", header="Market", replace=True)
    assert stored() == [",Alpha,11"]
    load("North,Alpha,12", replace=True)
    assert stored() == ["North,Alpha,12"]


def test_correction_with_no_region_cannot_choose_between_two_markets(load, stored):
    load("North,Alpha,10", "South,Alpha,20")
    with pytest.raises(MarketdayError, match=r"gives no region.*in North and South"):
        load("Alpha,11", header="Market", replace=True)
    assert stored() == ["North,Alpha,10", "South,Alpha,20"]


@pytest.mark.slow
def test_correction_does_not_remove_older_rows_of_another_state(load, stored):
    load("North,Alpha,10", "South,Alpha,20", **NO_REGION)
    with pytest.raises(MarketdayError, match='column "State" says North'):
        load("South,Alpha,21", replace=True)
    load("North,Alpha,10", "South,Alpha,21", replace=True)
    assert stored() == ["North,Alpha,10", "South,Alpha,21"]


def test_same_prices_under_another_spelling_of_the_region_are_named(load):
    load("North,Alpha,10")
    assert "as the market of that name in North" in load("N.,Alpha,10").notes[-1]


@pytest.mark.slow
def test_letter_case_makes_no_other_region(load, stored):
    load("North,Alpha,10")
    assert load("NORTH,Alpha,10").days_written == 0
    load("NORTH,Alpha,11", replace=True)
    assert stored() == ["NORTH,Alpha,11"]


def test_older_rows_of_another_state_are_named(load, workspace):
    load("North,Alpha,10", **NO_REGION)
    Path("b.csv").write_text(
        "State,Market,Price,Product,Date,Unit\nSouth,Alpha,9,Onion,2025-03-04,kg"
    )
    (note,) = workspace.import_files("b.csv", source="files", currency="INR").notes
    assert "has Alpha in another region than North" in note


def test_withdrawn_day_that_comes_back_is_named(load, workspace):
    load("North,Alpha,10")
    workspace.withdraw("files", "2025-03-03")
    assert "Withdrawn days are published again: 2025-03-03" in load("North,Alpha,10").notes[-1]


def test_market_gets_a_region_after_a_row_with_an_empty_one(load, stored):
    load(",Alpha,10", "North,Beta,20")
    load("South,Alpha,10", "North,Beta,20")
    assert stored() == ["North,Beta,20", "South,Alpha,10"]


@pytest.mark.slow
def test_correction_of_a_date_removes_the_rejected_row_but_no_price(workspace):
    def load(*rows, **options):
        Path("a.csv").write_text("\n".join(["Date,Market,Product,Unit,Price", *rows]))
        return workspace.import_files("a.csv", source="files", currency="USD", **options)

    rows = [f"2025-01-0{day},A,Onion,kg,{day}" for day in (4, 5, 6)]
    load("2025-01-05,B,Leek,kg,2", *rows, "2025-13-07,B,Leek,kg,3")
    assert len(workspace.rejected()) == 1
    (note,) = load(*rows, "2025-01-07,B,Leek,kg,3", replace=True).notes
    assert "lacks the rejected rows on 2025-01-06 for B" in note
    assert workspace.rejected().is_empty()
    assert sorted(workspace.prices(market="B")["avg"]) == [2, 3]
    assert workspace.reparse("files").days_written == 0


def test_correction_under_an_alias_is_named(load, workspace):
    load("North,Old,62")
    Path("marketday.toml").write_text('markets = { Old = "New" }')
    Path("a.csv").write_text(Path("a.csv").read_text().replace("Old,62", "New,22"))
    report = Workspace(workspace.store).import_files(
        "a.csv", source="files", currency="INR", replace=True
    )
    assert "also stored for Old, which is another name of that market" in report.notes[-1]
