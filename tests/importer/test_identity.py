"""A file that is imported again replaces its own rows, and only those."""

from pathlib import Path

import pytest
from xlsxwriter import Workbook

from marketday import MarketdayError, UsageError
from tests.importer.test_zip_members import saved

LEEK, FIG = "product,unit,price\nLeek,kg,2\n", "product,unit,price\nFig,kg,9\n"


@pytest.mark.slow
def test_corrected_date_withdraws_the_old_day_in_the_same_commit(load, stored, workspace):
    load({"a.csv": LEEK}, date="2025-03-01", market="M")
    report = load({"copy.csv": LEEK}, date="2025-03-02", market="M", replace=True)
    assert "That import is replaced: 1 row on 2025-03-01." in report.notes[0]
    assert "are withdrawn: 2025-03-01" in report.notes[-1]
    emptied, moved = workspace.events()[1:]
    assert (emptied.rows, moved.rows, emptied.store_version) == (0, 1, moved.store_version)
    assert load({"b.csv": FIG}, date="2025-03-01", market="M").notes == ()
    assert stored() == ["1 M Fig 9", "2 M Leek 2"]


@pytest.mark.slow
def test_unchanged_list_may_hold_for_another_day_or_market(load, stored):
    load({"a.csv": LEEK}, date="2025-03-01", market="M")
    assert "with another date" in load("a.csv", date="2025-03-02", market="M").notes[0]
    load("a.csv", date="2025-03-02", market="N")
    assert stored() == ["1 M Leek 2", "2 M Leek 2", "2 N Leek 2"]
    load("a.csv", date="2025-03-02", market="N", replace=True)
    assert stored() == ["2 N Leek 2"]


@pytest.mark.slow
@pytest.mark.parametrize("lacking", [{"currency": None}, {"market": None}])
def test_advice_for_one_day_of_an_unchanged_list_keeps_the_others(load, stored, lacking):
    load({"a.csv": LEEK}, date="2025-03-01", market="M")
    load("a.csv", **{"date": "2025-03-02", "market": "M"} | lacking)
    for _ in range(2):
        notes = load("a.csv", date="2025-03-02", market="M", replace=True).notes
        assert "Those rows stay as they are, on 2025-03-01" in notes[0]
        assert stored() == ["1 M Leek 2", "2 M Leek 2"]


@pytest.mark.slow
def test_repeated_command_replaces_only_the_readings_that_its_note_named(load, stored):
    for day in (1, 2, 3):
        load({"a.csv": LEEK}, date=f"2025-03-0{day}", market="M")
    load("a.csv", date="2025-03-02", market="M", replace=True)
    assert stored() == ["2 M Leek 2", "3 M Leek 2"]


def test_forgotten_market_is_not_added_beside_the_first_import(load, stored):
    load({"a.csv": LEEK}, date="2025-03-01")
    with pytest.raises(MarketdayError, match=r"imported before.*2025-03-01.*replace=True"):
        load({"copy.csv": LEEK}, date="2025-03-01", market="M")
    assert stored() == ["1 None Leek 2"]


def test_day_that_a_correction_emptied_is_not_restored(load, stored, workspace):
    load({"a.csv": LEEK}, date="2025-03-01", market="M")
    load("a.csv", date="2025-03-02", market="M", replace=True)
    assert workspace.problems("files") == []
    with pytest.raises(UsageError, match="its files were corrected"):
        workspace.restore("files", "2025-03-01")
    workspace.withdraw("files", "2025-03-02")
    decisions = workspace.restore("files", "2025-03-01", end="2025-03-31")
    assert [decision.outcome for decision in decisions] == ["skipped", "restored"]
    assert stored() == ["2 M Leek 2"]


@pytest.mark.slow
def test_corrected_date_brings_back_the_day_that_the_mistake_replaced(load, stored):
    load({"a.csv": LEEK}, date="2025-03-01", market="M")
    load({"b.csv": FIG}, date="2025-03-01", market="M", replace=True)
    load("b.csv", date="2025-03-01", market="M", currency="EUR", replace=True)
    assert stored() == ["1 M Fig 9"]
    load("b.csv", date="2025-03-02", market="M", replace=True)
    assert stored() == ["1 M Leek 2", "2 M Fig 9"]


@pytest.mark.slow
def test_joined_files_are_corrected_one_at_a_time(load, stored):
    load({"a.csv": LEEK, "b.csv": FIG}, date="2025-03-01")
    load("a.csv", date="2025-03-01", market="M", replace=True)
    assert stored() == ["1 M Leek 2", "1 None Fig 9"]
    load("b.csv", date="2025-03-01", market="M", replace=True)
    assert stored() == ["1 M Fig 9", "1 M Leek 2"]


def test_correction_that_cannot_be_published_changes_nothing(load, stored):
    rows = "".join(f"2025-03-0{n // 5 + 1},P{n},kg,{'2.5' if n < 5 else 3}\n" for n in range(7))
    load({"a.csv": f"date,product,unit,price\n{rows}"})
    before = stored()
    with pytest.raises(MarketdayError, match="the earlier rows stay"):
        load("a.csv", market="M", decimal=",", replace=True)
    assert stored() == before


@pytest.mark.slow
def test_equal_files_that_are_dated_by_their_names_are_two_files(load, stored, workspace):
    load({"2025-03-01.csv": LEEK})
    assert "both are kept" in " ".join(load({"2025-03-02.csv": LEEK}, replace=True).notes)
    load("2025-03-02.csv", market="M", replace=True)
    assert stored() == ["1 None Leek 2", "2 M Leek 2"]
    with pytest.raises(UsageError, match="the one that you mean"):
        load({"copy.csv": LEEK}, date="2025-03-03", replace=True)
    workspace.withdraw_file("files", "2025-03-01.csv")
    assert stored() == ["2 M Leek 2"]
    load("copy.csv", date="2025-03-03", market="M", replace=True)
    assert stored() == ["3 M Leek 2"]
    workspace.withdraw_file("files", "copy.csv")
    assert stored() == []


@pytest.mark.slow
def test_each_sheet_is_replaced_alone_and_the_workbook_covers_all(load, stored):
    with Workbook("a.xlsx") as book:
        for name, product in (("A", "Leek"), ("B", "Fig")):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["product", "unit", "price"])
            sheet.write_row(1, 0, [product, "kg", 2])
    load("a.xlsx", sheet="A", date="2025-03-01", market="M")
    load("a.xlsx", sheet="B", date="2025-03-02", market="M")
    assert (
        "other sheets"
        in load("a.xlsx", sheet="2", date="2025-03-03", market="M", replace=True).notes[0]
    )
    assert stored() == ["1 M Leek 2", "3 M Fig 2"]
    load("a.xlsx", date="2025-03-04", market="M", replace=True)
    assert stored() == ["4 M Fig 2", "4 M Leek 2"]
    load("a.xlsx", sheet="B", date="2025-03-04", market="M", replace=True)
    assert stored() == ["4 M Fig 2"]


def test_other_columns_of_prices_double_nothing(load, stored):
    wide = {"a.csv": "date,product,unit,price,other\n2025-03-01,Leek,kg,2,3\n"}
    load(wide, columns={"avg": "price"}, market="M")
    assert "those rows stay" in load(wide, columns={"avg": "other"}, market="N").notes[-1]
    assert stored() == ["1 M Leek 2", "1 N Leek 3"]


@pytest.mark.slow
def test_member_of_a_zip_is_the_same_file_as_its_copy(load, stored):
    load(saved({"a.csv": LEEK, "b.csv": FIG}), date="2025-03-01", market="M")
    load({"a.csv": LEEK}, date="2025-03-02", market="M", replace=True)
    load("x.zip", sheet="b.csv", date="2025-03-03", market="M", replace=True)
    assert stored() == ["2 M Leek 2", "3 M Fig 9"]


def test_rates_with_another_base_are_refused_in_the_words_of_rates(load):
    rates = {"a.csv": "date,currency,rate\n2025-03-03,JPY,150\n2025-03-04,JPY,151\n"}
    load(rates, kind="rates")
    with pytest.raises(MarketdayError, match=r"1 more rates.*have another base") as error:
        load(rates, kind="rates", currency="EUR")
    assert "market" not in str(error.value)


@pytest.mark.slow
def test_rows_of_an_earlier_release_gain_the_currency_that_is_now_guessed(load, workspace):
    rows = "日期,市场,品名,均价(元/斤)\n2025-03-01,甲,白菜,2\n"
    Path("l.toml").write_text(
        '[table]\nformat = "csv"\n[values]\nunit = "元/斤"\n'
        '[columns]\ndate = "日期"\nmarket = "市场"\nproduct = "品名"\navg = "均价(元/斤)"',
        encoding="utf-8",
    )
    load({"a.csv": rows}, layout="l.toml", currency=None)
    report = load({"b.csv": rows + "2025-03-02,甲,白菜,3\n"}, currency=None)
    assert "the currency that they lacked" in report.notes[-1]
    assert workspace.prices()["currency"].to_list() == ["CNY", "CNY"]


def test_list_of_several_days_is_corrected_one_day_at_a_time(load, stored):
    load({"a.csv": LEEK}, date="2025-03-01", market="M")
    load("a.csv", date="2025-03-02", market="Typo")
    load("a.csv", date="2025-03-02", market="M", replace=True)
    with pytest.raises(UsageError, match="unclear which of them"):
        load("a.csv", date="2025-03-03", market="M", replace=True)
    assert stored() == ["1 M Leek 2", "2 M Leek 2"]
