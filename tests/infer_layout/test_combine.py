"""Documents with several tables, and the count of their numbers."""

from pathlib import Path

import pytest

from marketday import Workspace
from marketday.errors import UsageError
from tests.support.pdfs import GRID, Pdf

VEGETABLES = "Vegetable prices on 16 May 2024\nProduct,Min,Max\nOnion,10,12\nTomato,20,24\n"
FISH = "\nFish prices\nProduct,Unit,Average\nTuna,kg,300\nSardine,kg,80\n"


def test_tables_below_each_other_share_the_date(quotes):
    assert quotes(VEGETABLES + FISH, "date product low avg")[1:3] == [
        "2024-05-16|Tomato|20|",
        "2024-05-16|Tuna||300",
    ]


def test_tables_side_by_side(quotes):
    body = (
        "Prices on 16 May 2024\nProduct,Min,Max,,Product,Average\n"
        "Onion,10,12,,Tuna,300\nTomato,20,24,,Sardine,80\nLeek,5,6,,,\n"
    )
    assert quotes(body, "product low avg")[2:4] == ["Leek|5|", "Tuna||300"]


def test_prices_with_remarks_do_not_start_a_table(inspect):
    found = inspect(f"{VEGETABLES}Egg,2.7 (est.),3 (est.)\nLeek,5,6\nKale,7,8\n")
    assert not found.unread
    assert found.rows["product"].to_list()[-2:] == ["Leek", "Kale"]


def test_titles_tell_wholesale_from_retail(quotes):
    table = "prices on 16 May 2024\nProduct,Price\nOnion,{}\nTomato,{}\n\n"
    body = f"Wholesale {table.format(10, 20)}Retail {table.format(15, 25)}"
    assert quotes(body, "spec avg") == ["Wholesale|10", "Wholesale|20", "Retail|15", "Retail|25"]


def test_table_that_repeats_quotes_adds_none(inspect):
    summary = "\nMain items on 16 May 2024\nItem,Lowest,Highest\nOnion,10,12\nTomato,20,24\n"
    found = inspect(f"{VEGETABLES}Leek,5,6\n{summary}")
    assert found.summary == "10 numbers: 6 prices, 4 repeats; none unread"


def test_table_with_other_prices_and_no_known_difference_is_unread(inspect):
    found = inspect(f"{VEGETABLES}Leek,5,6\n\nItem,Lowest,Highest\nOnion,30,32\nTomato,40,44\n")
    assert found.rows["low"].to_list() == [10, 20, 5]
    assert 'It has other prices for "Onion"' in found.unread[0]
    assert found.summary == "10 numbers: 6 prices; 4 unread"


def test_translation_of_a_table_is_not_unread(inspect):
    rows = "".join(f"{{0}} {n},{n}.5,{n}00\n" for n in range(1, 6))
    first = f"Prices on 16 May 2024\nProduct,Min,Max\n{rows.format('Onion')}"
    found = inspect(f"{first}\nQq,Zz,Yy\n{rows.format('Ww')}")
    assert (len(found.rows), found.unread) == (5, ())
    assert any("It repeats the numbers" in warning for warning in found.warnings)


def test_table_of_volumes_is_only_a_warning(inspect):
    found = inspect(f"{VEGETABLES}\nProduct,Arrivals,Change\nOnion,500,+5\nTomato,700,-3\n")
    assert (len(found.rows), found.unread) == (2, ())
    assert any("It has volumes" in warning for warning in found.warnings)


def test_unnamed_column_of_prices_is_unread(inspect):
    found = inspect("Prices on 16 May 2024\nProduct,Price,\nOnion,10,11\nTomato,20,23\nLeek,5,7\n")
    assert "a column number 3 that looks like prices" in found.unread[0]


def test_import_stores_what_it_read_and_reparse_agrees(run):
    unknown = "\nQq,Zz,Yy\nApple,1.5,2500\nMango,3.5,4500\n"
    Path("a.csv").write_text(VEGETABLES + FISH + unknown)
    assert '"Qq | Zz | Yy"' in run("import", "a.csv", "--source", "mine", status=3).err
    assert len(Workspace().prices()) == 4
    assert Workspace().reparse("mine").days_written == 0


def test_layout_reports_a_table_whose_header_has_changed(inspect):
    inspect(VEGETABLES + FISH)
    Path("next.csv").write_text(VEGETABLES + FISH.replace("Average", "Mean"))
    [unread] = Workspace().inspect("next.csv", layout="layout.toml").unread
    assert "The layout may need its new header" in unread


def bulletin(day, *pages):
    pdf = Pdf()
    for rows in pages:
        pdf.text(50, 60, f"Wholesale prices on {day} (Rs/kg)")
        pdf.table(["Product|Min|Max", *rows], GRID).next_page()
    return pdf.content()


def test_layout_of_a_pdf_fits_an_issue_with_more_pages(quotes):
    first = ["Onion|10|12", "Tomato|20|24"]
    assert quotes(bulletin("16 May 2024", first), "date low")[0] == "2024-05-16|10"
    Path("next.pdf").write_bytes(bulletin("3 June 2024", first, ["Leek|5|6", "Kale|7|8"]))
    rows = Workspace().inspect("next.pdf", layout="layout.toml").rows
    assert (rows["low"].to_list(), str(rows["date"][3])) == ([10, 20, 5, 7], "2024-06-03")


@pytest.mark.parametrize(
    ("title", "day"),
    [
        ("Prices on 03/06/2024\nLast issue: 27/05/2024", "2024-06-03"),
        ("Prices on Monday 03/06/2024", "2024-06-03"),
        ("Prices on Wednesday 03/06/2024", "2024-03-06"),
    ],
)
def test_any_evidence_settles_the_order_of_day_and_month(quotes, title, day):
    assert quotes(f"{title}\nProduct,Price\nOnion,10\nLeek,5\n", "date") == [day] * 2


def test_order_of_day_and_month_is_saved_for_an_issue_that_does_not_show_it(inspect):
    inspect(VEGETABLES.replace("16 May 2024", "16/05/2024"))
    Path("next.csv").write_text(VEGETABLES.replace("16 May 2024", "03/06/2024"))
    rows = Workspace().inspect("next.csv", layout="layout.toml").rows
    assert str(rows["date"][0]) == "2024-06-03"


def test_order_of_day_and_month_is_a_question_without_evidence(inspect):
    with pytest.raises(UsageError, match="more than one way"):
        inspect("Prices on 03/06/2024\nProduct,Price\nOnion,10\nLeek,5\n")
