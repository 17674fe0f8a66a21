"""What headings, names and footnotes give to a table's rows."""

from pathlib import Path

import pytest

from marketday import Workspace
from tests.support.pdfs import Pdf

TITLE = "Prices on 16 May 2024\nProduct,Min,Max\n"


def test_heading_that_is_a_product_has_varieties_and_a_unit(quotes):
    body = f"{TITLE}Onion (20 kg),,\nRed,10,12\nWhite,11,13\nApple (kg),,\nRed,3,4\nGala,4,5\n"
    assert quotes(body, "product spec unit low")[1:3] == ["Onion|White|20 kg|11", "Apple|Red|kg|3"]


def test_name_without_a_bullet_ends_the_varieties(quotes):
    body = f"{TITLE}Zorba (20 kg),,\n*Large,10,12\n*Small,8,9\nQuux (5 kg),3,4\nTomato,5,6\n"
    assert quotes(body, "product spec unit")[1:] == [
        "Zorba|Small|20 kg",
        "Quux (5 kg)||5 kg",
        "Tomato||",
    ]


def test_heading_above_products_is_their_category(quotes):
    body = f"{TITLE}Vegetables,,\nOnion,10,12\nTomato,11,13\nFruits,,\nApple,3,4\nMango,4,5\n"
    assert quotes(body, "category product")[1:3] == ["Vegetables|Tomato", "Fruits|Apple"]


def test_headings_above_the_same_products_are_markets(quotes):
    rows = "Onion,10,12\nTomato,11,13\n"
    body = f"{TITLE}Pune,,\n{rows}Agra,,\n{rows}"
    assert quotes(body, "market product")[1:3] == ["Pune|Tomato", "Agra|Onion"]


def test_names_that_go_on_in_the_next_row_are_joined(quotes):
    body = f"{TITLE}Onion,10,12\n(imported),,\nPineapple - Large,5,6\n- Small,3,4\n"
    assert quotes(body, "product") == ["Onion (imported)", "Pineapple - Large", "Pineapple - Small"]


def test_unit_in_a_name_or_a_footnote_overrides_that_of_the_table(quotes):
    body = (
        "Prices on 16 May 2024 (Rs/kg)\nProduct,Price\n"
        "Onion,10\nLettuce (per dozen),20\nEgg*,3\nRice (5 kg),40\n\n* per piece\n"
    )
    assert quotes(body, "unit") == ["Rs/kg", "per dozen", "per piece", "Rs/kg"]


def test_footnote_applies_to_a_product_across(quotes):
    body = (
        "Prices on 16 May 2024 (PHP/kg)\nMarket,Rice,Tomato,*Egg\n"
        "North,45,60,8\nSouth,46,61,9\n\n* per piece\n"
    )
    assert quotes(body, "avg unit")[1:3] == ["60|PHP/kg", "8|per piece"]


def test_codes_under_a_product_header_are_not_the_product(quotes):
    body = (
        "Preços em 16/05/2024\nProduto - Tipo,Códigos,Códigos,Cotação,Cotação\n"
        "Frutos,Produto,Embalagem,Mínima,Máxima\n"
        "Tomate,TOM,C 18,10,12\nChuchu,CHU,C 20,5,6\nPepino,PEP,C 10,7,8\n"
    )
    assert quotes(body, "product unit low") == ["Tomate||10", "Chuchu||5", "Pepino||7"]


def test_name_in_bold_type_ends_the_varieties(quotes):
    rows = ["*Product|*Price", "*Onion", "Red|10", "White|11", "*Apple", "Gala|4", "*Wheat|30"]
    pdf = Pdf().text(50, 60, "Prices on 16 May 2024").rows(rows).content()
    assert quotes(pdf, "product spec")[2:] == ["Apple|Gala", "Wheat|"]


def test_label_that_all_headings_share_is_removed(quotes):
    rows = "Onion,10,12\nTomato,11,13\n"
    body = f"{TITLE}Market: Pune,,\n{rows}Market: Agra,,\n{rows}"
    assert quotes(body, "market")[1:3] == ["Pune", "Agra"]


def test_rows_of_volumes_changes_and_extremes_are_not_quotes(quotes):
    body = (
        "Prices on 16 May 2024\nProduct,Price\nOnion,10\n% change on year,5.2\nTomato,20\n"
        "Maximum,20\nArrivals (tonnes),\nOnion,500\nTomato,700\n"
    )
    assert quotes(body, "product avg") == ["Onion|10", "Tomato|20"]


@pytest.mark.parametrize(("price", "unit"), [(2400, "100 kg"), (24, "Rs/kg")])
def test_weight_in_a_name_is_the_unit_if_the_price_is_far_higher(quotes, price, unit):
    body = (
        f"Prices on 16 May 2024 (Rs/kg)\nProduct,Price\nOnion,37\nWheat (100 kg),{price}\n"
        "Eggs (dozen),72\n"
    )
    assert quotes(body, "unit") == ["Rs/kg", unit, "dozen"]


def test_multiplier_in_a_header_stays_in_the_unit(quotes):
    body = "Giá ngày 14/05/2024\nProduct,Price (1.000 đồng/kg)\nOnion,37\nLeek,40\n"
    assert quotes(body, "unit price_per_kg")[0] == "1.000 đồng/kg|"


def test_prices_in_rand(quotes):
    assert quotes(f"{TITLE}Onion,R 271.00,R1 278.50\n", "low high") == ["271|1278.5"]


def test_raised_mark_is_no_part_of_a_name_but_a_layout_may_name_it(quotes):
    rows = "<td>Product<td>Price<sup>a</sup><tr><td>Onion<sup>1</sup><td>37<tr><td>Leek<td>4"
    assert quotes(f"<h1>16 May 2024</h1><table><tr>{rows}</table>", "product")[0] == "Onion"
    Path("l.toml").write_text('[columns]\nproduct = "Product"\navg = "Pricea"')
    assert len(Workspace().inspect("prices", layout="l.toml", date="2024-05-16").rows) == 2


def test_headings_in_capitals_stand_out_in_a_sheet(quotes):
    body = f"{TITLE}VEGETABLES (per kg),,\nOnion,10,12\nLeek,5,6\nEGGS (per tray),,\nLarge,7,8\n"
    assert quotes(body, "product spec unit")[1:] == ["Leek||per kg", "EGGS|Large|per tray"]


def test_summaries_below_a_list_of_markets_are_not_markets(quotes):
    labels = ("Dodoma", "Arusha", "Average this week", "Same period last year", "Highest price")
    body = "Prices on 16 May 2024\nMarket,Maize,Rice\n" + "".join(f"{x},7,9\n" for x in labels)
    assert set(quotes(body, "market")) == {"Dodoma", "Arusha"}


@pytest.mark.parametrize("head", ["Rate: 1 USD = 71\nProduct,Price,", "Product,Price,Price (USD)"])
def test_currency_of_a_rate_or_of_another_column_is_not_used(quotes, head):
    body = f"Prices on 16 May 2024\n{head}\nOnion,710,1.5\nLeek,350,2.5\n"
    assert quotes(body, "avg currency")[0] == "710|"
