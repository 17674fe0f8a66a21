"""Documents with several tables, and the count of their numbers."""

import io
import json
from pathlib import Path

import docx
import pytest

from marketday import Workspace
from marketday.errors import MarketdayError, UsageError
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


@pytest.mark.slow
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


def test_layout_refuses_two_tables_that_it_cannot_tell_apart(inspect):
    inspect(VEGETABLES)
    second = "\nAgra 16 May 2024\nProduct,Min,Max\nOnion,30,32\nTomato,5,6\n"
    Path("next.csv").write_text(VEGETABLES + second)
    with pytest.raises(MarketdayError, match="other prices for the same products"):
        Workspace().inspect("next.csv", layout="layout.toml")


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


@pytest.mark.slow
def test_later_tables_inherit_the_titles_that_they_do_not_replace(quotes):
    table = "Product,Price\n{0},{1}\n{0} (large),{1}.5\n\n".format
    body = (
        f"Prices on 16 May 2024 (INR/kg)\nPune Market\nVegetables\n{table('Onion', 10)}"
        f"Fruits\n{table('Apple', 20)}Agra Market\nVegetables\n{table('Onion', 30)}"
        f"Fruits\n{table('Apple', 40)}"
    )
    assert sorted(quotes(body, "avg market category unit currency"))[::2] == [
        "10.5|Pune Market|Vegetables|INR/kg|INR",
        "20.5|Pune Market|Fruits|INR/kg|INR",
        "30.5|Agra Market|Vegetables|INR/kg|INR",
        "40.5|Agra Market|Fruits|INR/kg|INR",
    ]


@pytest.mark.parametrize("gap", [",", ",,"])
def test_lists_side_by_side_under_markets_have_their_own_names(quotes, gap):
    rows = ["Pune market,Pune market|Agra market,Agra market", "Product,Price|Product,Price"]
    rows += ["Onion,10|Tomato,21", "Tomato,20|Onion,11"]
    body = "\n".join(["Prices on 16 May 2024", *rows]).replace("|", gap)
    assert quotes(body, "market product avg")[1:3] == [
        "Pune market|Tomato|20",
        "Agra market|Tomato|21",
    ]


@pytest.mark.parametrize("footer", ["Tel 020 2426 Page {}", "Market Service | {}"])
def test_footer_with_a_page_number_does_not_end_a_table(quotes, footer):
    pdf = Pdf().text(50, 60, "Pune Market").text(50, 80, "Prices on 16 May 2024")
    for number, rows in enumerate((["Onion|10|12", "Kale|7|8"], ["Leek|5|6", "Yam|3|4"]), 1):
        pdf.rows(["Product|Min|Max", *rows]).text(50, 770, footer.format(number)).next_page()
    assert quotes(pdf.content(), "market category") == ["Pune Market|"] * 4


def test_columns_on_a_page_without_their_names_are_unread(inspect):
    names = ["Onion", "Leek", "Kale", "Yam", "Tomato"]
    pdf = Pdf().text(50, 60, "Prices on 16 May 2024")
    pdf.table(["Product|Min|Max", *(f"{name}|10|12" for name in names)], GRID).next_page()
    pdf.table(["Pune|Agra", *["14.5|15.5"] * len(names)], GRID)
    assert inspect(pdf.content()).summary == "20 numbers: 10 prices; 10 unread"


def test_json_object_around_a_list_names_its_market(quotes):
    items = [{"product": "Onion", "price": 10}, {"product": "Leek", "price": 5}]
    markets = [{"name": name, "items": items} for name in ("Pune", "Agra")]
    body = json.dumps({"date": "2024-05-16", "markets": markets})
    assert quotes(body, "market") == ["Pune", "Pune", "Agra", "Agra"]


@pytest.mark.parametrize("rows", [["Zorba,5,600"], ["Leek,5,6", "Apple,7,9"]])
def test_rows_below_a_row_that_may_be_a_header_are_unread(inspect, rows):
    found = inspect("\n".join([f"{VEGETABLES}Kale,7,8", "Yam,shut,ask office", *rows]))
    assert (found.numbers["price"], found.numbers["unread"]) == (6, 2 * len(rows))


@pytest.mark.slow
def test_word_table_continues_without_a_header_and_in_lines_with_tabs(quotes):
    document, file = docx.Document(), io.BytesIO()
    document.add_paragraph("Prices on 16 May 2024")
    for rows in (["Product|Price", "Onion|10", "Leek|5"], ["Kale|7", "Yam|3"]):
        table = document.add_table(0, 2)
        for row in rows:
            for cell, text in zip(table.add_row().cells, row.split("|"), strict=True):
                cell.text = text
        document.add_page_break()
    for line in ("Fruit\tPrice", "Apple\t\t20", "Mango\t30"):
        document.add_paragraph(line)
    document.save(file)
    assert sorted(map(int, quotes(file.getvalue(), "avg"))) == [3, 5, 7, 10, 20, 30]


def test_table_titled_as_volumes_is_not_read_as_prices(quotes):
    volumes = "\nQuantity supplied (tonnes)\nProduct,Last week,This week\nOnion,90,67\nLeek,5,6\n"
    assert quotes(VEGETABLES + volumes, "low") == ["10", "20"]


def test_layout_of_one_table_reads_a_new_table_by_its_own_title(inspect):
    table = "Prices on 16 May 2024 (Rs/{})\nProduct,Price\n{},90\n{},80\n\n".format
    inspect(first := table("kg", "Onion", "Leek"))
    Path("next.csv").write_text(first + table("quintal", "Maize", "Rice"))
    rows = Workspace().inspect("next.csv", layout="layout.toml").rows
    assert rows["unit"].to_list() == ["Rs/kg", "Rs/kg", "Rs/quintal", "Rs/quintal"]


def test_dates_that_may_be_below_their_tables_are_a_question(inspect):
    pdf = Pdf().table(["Product|Price", "Onion|10", "Leek|5", "Kale|3"], GRID)
    pdf.text(50, 200, "Prices on 13 May 2024").text(50, 380, "Prices on 14 May 2024")
    pdf.table(["Product|Price", "Apple|20", "Mango|30"], GRID, top=300)
    with pytest.raises(UsageError, match="the table above it or the one below"):
        inspect(pdf.content())


@pytest.mark.parametrize(
    ("title", "market"),
    [
        ("Wholesale prices at Kalimati Market on 16 May 2024", "Kalimati Market"),
        ("Market: Kalimati   Date: 16 May 2024", "Kalimati"),
        ("Wholesale market prices on 16 May 2024", ""),
    ],
)
def test_market_in_a_title(quotes, title, market):
    assert quotes(f"{title}\nProduct,Price\nOnion,10\nLeek,5\n", "market")[0] == market
