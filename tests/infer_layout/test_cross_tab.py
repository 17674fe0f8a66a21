"""Tables whose headers name markets, dates or products, and the roles of their numbers."""

import json
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.errors import MarketdayError, UsageError

MARKETS = """Wholesale prices on 16 May 2024 (Rs/kg)
Commodity,Pune,,,Agra,,
,Min,Max,Arrivals,Min,Max,Arrivals
Onion,10,12,500,11,13,600
Tomato,20,24,700,,,
"""


def test_each_market_has_its_own_low_high_and_volume(quotes):
    assert quotes(MARKETS, "market date product low high volume unit") == [
        "Pune|2024-05-16|Onion|10|12|500|Rs/kg",
        "Agra|2024-05-16|Onion|11|13|600|Rs/kg",
        "Pune|2024-05-16|Tomato|20|24|700|Rs/kg",
    ]


def test_layout_fits_an_issue_with_another_date_title_and_market(inspect):
    inspect(MARKETS)
    Path("next.csv").write_text(
        "Ministry of Agriculture\nWholesale prices on 3 June 2024 (Rs/kg)\n"
        "Commodity,Goa,,,Pune,,,Agra,,\n,Min,Max,Arrivals,Min,Max,Arrivals,Min,Max,Arrivals\n"
        "Garlic,1,2,30,3,4,50,5,6,70\n"
    )
    rows = Workspace().inspect("next.csv", layout="layout.toml").rows
    assert rows.select("market", "low", "volume").rows() == [
        ("Goa", 1, 30),
        ("Pune", 3, 50),
        ("Agra", 5, 70),
    ]
    assert set(map(str, rows["date"])) == {"2024-06-03"}


def test_each_market_can_have_its_own_date_and_a_range(quotes):
    body = (
        "Variety,16/5/2024,15/5/2024\nVariety,North Market,South Market\n"
        "Beans,90 - 100,120 - 140\nCarrot,-,150 - 180\n"
    )
    assert [q for q in quotes(body, "market date product low high") if q[-1] != "|"] == [
        "North Market|2024-05-16|Beans|90|100",
        "South Market|2024-05-15|Beans|120|140",
        "South Market|2024-05-15|Carrot|150|180",
    ]


def test_volume_belongs_to_its_own_date(quotes):
    body = (
        "Product,15 May 2024,,16 May 2024,\n,Price,Volume,Price,Volume\n"
        "Onion,10,500,11,600\nTomato,20,700,21,800\n"
    )
    assert quotes(body, "date avg volume")[:2] == ["2024-05-15|10|500", "2024-05-16|11|600"]


def test_earlier_prices_and_changes_are_kept_in_extra(inspect):
    found = inspect(
        "Prices on 16 May 2024\nItem,North Market,,,South Market,,\n"
        ",Yesterday,Today,% Change,Yesterday,Today,% Change\n"
        "Onion,10,11,10,20,18,-10\nTomato,40,50,25,30,30,0\n"
    )
    assert found.rows["avg"].to_list() == [11, 18, 50, 30]
    kept = json.loads(found.rows["extra"][1])
    assert kept == {"South Market Yesterday": "20", "South Market % Change": "-10"}
    assert found.summary == "12 numbers: 4 prices, 4 earlier prices, 4 changes; none unread"


def test_prices_of_last_year_beside_a_change_are_not_quotes(quotes):
    body = (
        "Fish,2023,2024,2024,% Change\n"
        "Fish,Average of 4th week of Sep.,Average of Sep. 3rd week,Average of Sep. 4th week,Year\n"
        "Tuna,100,110,120,20\nSardine,50,45,40,-20\n"
    )
    assert quotes(body, "date product avg") == ["2024-09-22|Tuna|120", "2024-09-22|Sardine|40"]


def test_a_row_can_give_the_role(quotes):
    body = (
        "Prices on 16 May 2024\nProduct,Price,North Market,South Market\n"
        "Onion,Min,10,11\nOnion,Max,12,13\nTomato,Min,20,21\nTomato,Max,22,23\n"
    )
    assert quotes(body, "market product low high")[1:3] == [
        "South Market|Onion|11|13",
        "North Market|Tomato|20|22",
    ]


def test_products_across_have_a_row_of_units(quotes):
    body = ",Maize,Bananas,Rice\n,($/mt),($/kg),($/mt)\n1992M10,95,0.4,260\n1992M11,96,0.5,261\n"
    assert quotes(body, "date product unit avg")[1:4] == [
        "1992-10-01|Bananas|$/kg|0.4",
        "1992-10-01|Rice|$/mt|260",
        "1992-11-01|Maize|$/mt|96",
    ]


def test_index_and_a_date_inside_a_name_are_neither_price_nor_date(quotes):
    body = (
        'Month,"Tea basket, 2005 = 100",Maize,Wheat,Barley,Rice (new series since July 1998)\n'
        "1992M10,80,95,150,70,260\n1992M11,81,96,151,71,261\n"
    )
    assert quotes(body, "date avg")[:4] == [f"1992-10-01|{n}" for n in (95, 150, 70, 260)]


@pytest.mark.parametrize(
    ("title", "headers", "days"),
    [
        ("Prices in 2024", "January,February", ["2024-01-01", "2024-02-01"]),
        ("Precios 2024", "Enero,Febrero", ["2024-01-01", "2024-02-01"]),
        ("Цены за 2024 год", "январь,февраль", ["2024-01-01", "2024-02-01"]),
        ("Prices in 2024", "25 Dec,1 Jan,8 Jan", ["2023-12-25", "2024-01-01", "2024-01-08"]),
        ("Prices", "Oct-23,Nov-23", ["2023-10-01", "2023-11-01"]),
        ("Prices", "01/02/2024,13/02/2024", ["2024-02-01", "2024-02-13"]),
        ("Prices January to March 2024", "Jan,Feb", ["2024-01-01", "2024-02-01"]),
        ("Prices in 2023\nUpdated 15 March 2024", "Jan,Feb", ["2023-01-01", "2023-02-01"]),
        ("Preise 2024", "KW 18,KW 19", ["2024-04-29", "2024-05-06"]),
        ("Prices in May 2024", "Week 1,Week 2", ["2024-05-01", "2024-05-08"]),
        ("Prices in May 2024", "2,3,6,7,8", [f"2024-05-0{n}" for n in "23678"]),
        ("Prices 13 - 17 May 2024", "Monday,Friday", ["2024-05-13", "2024-05-17"]),
        ("ราคา ปี 2567", "ม.ค.,ก.พ.", ["2024-01-01", "2024-02-01"]),
        ("ราคา", "1 พ.ค. 2567,2 พ.ค. 2567", ["2024-05-01", "2024-05-02"]),
    ],
)
def test_dates_across_in_any_form(quotes, title, headers, days):
    cells = ",".join(str(10 + n) for n in range(len(days)))
    body = f"{title}\nProduct,{headers}\nOnion,{cells}\nTomato,{cells}\n"
    assert quotes(body, "date avg")[: len(days)] == [f"{d}|{10 + n}" for n, d in enumerate(days)]


def test_years_down_and_months_across(quotes):
    body = "Price of maize\nYear,Jan,Feb\n2023,1.5,2.5\n2024,3.5,4.5\n"
    assert quotes(body, "date avg")[1:3] == ["2023-02-01|2.5", "2024-01-01|3.5"]


def test_column_in_two_languages_is_not_two_markets(quotes):
    rows = "".join(f"2024-05-16,{p},{n},{n}\n" for n, p in enumerate(("Pig", "Egg", "Rice"), 5))
    body = f"Date,Product,Price (this morning),價錢 (今早)\n{rows}"
    assert quotes(body, "market avg") == ["|5", "|6", "|7"]


def test_two_columns_that_seem_the_same_are_a_question(inspect):
    body = (
        "Prices on 16 May 2024\nProduct,North Market,North Market,South Market,South Market\n"
        "Onion,10,500,11,600\nTomato,20,700,21,800\n"
    )
    with pytest.raises(UsageError, match="seems to mean the same as another"):
        inspect(body)


def test_two_unknown_headers_that_may_be_low_and_high_are_a_question(inspect):
    rows = "".join(f"Onion {n},{10 + n},{12 + n}\n" for n in range(8))
    with pytest.raises(UsageError, match="No header was recognised as a price"):
        inspect(f"Prices on 16 May 2024\nProduct,Qq,Zz\n{rows}")


@pytest.mark.slow
def test_header_that_is_copied_into_every_row_has_a_limit(inspect):
    rows = "".join(f"2024-05-16,Onion {n},1.5,x\n" for n in range(2_000))
    with pytest.raises(MarketdayError, match="a long text that would be copied"):
        inspect(f"Date,Product,Price,{'long' * 20_000}\n{rows}")


def test_label_centred_above_its_columns_applies_to_all_of_them(quotes):
    body = (
        "Prices on 16 May 2024\nProduct,,Pune,,,Agra,\n,Min,Max,Avg,Min,Max,Avg\n"
        "Onion,10,14,12,20,24,22\nTomato,30,34,32,40,44,42\n"
    )
    assert quotes(body, "market low avg high")[:2] == ["Pune|10|12|14", "Agra|20|22|24"]


def test_each_market_can_have_its_own_currency(quotes):
    body = (
        "Prices on 16 May 2024\nProduct,Kampala,Kampala,Nairobi,Nairobi\n,UGX,USD,KES,USD\n"
        "Onion,3700,0.98,52,0.35\nTomato,4600,1.22,82,0.63\n"
    )
    assert quotes(body, "market avg currency")[:2] == ["Kampala|3700|UGX", "Nairobi|52|KES"]


def test_average_of_all_the_months_is_not_a_quote(quotes):
    body = "Prices to March 2024\nProduct,Jan,Feb,Mar,Average\nOnion,10,20,60,30\nLeek,4,5,9,6\n"
    assert quotes(body, "avg") == ["10", "20", "60", "4", "5", "9"]


def test_volume_with_no_date_belongs_to_its_markets_only_date(quotes):
    body = (
        "Product,Pune 2 May 2024 Price,Pune Arrivals,Agra 3 May 2024 Price,Agra Arrivals\n"
        "Onion,10,500,11,600\nTomato,20,700,21,800\n"
    )
    assert quotes(body, "market date volume")[:2] == ["Pune|2024-05-02|500", "Agra|2024-05-03|600"]


@pytest.mark.parametrize("other", ["5-year average", "Week avg", "1 Month Back", "Last 7 days"])
def test_price_of_a_longer_period_is_not_the_price(quotes, other):
    body = f"Prices on 16 May 2024\nProduct,{other},Price\nOnion,10,11\nTomato,20,21\n"
    assert quotes(body, "avg") == ["11", "21"]


@pytest.mark.parametrize(
    ("title", "headers", "message"),
    [
        ("Prices on 13 May 2024", "Monday,Tuesday,Wednesday", "the last date of its week"),
        ("Prices. Updated 15 February 2024", "Jan,Feb,Mar,Apr", "year of the columns is unclear"),
    ],
)
def test_dates_across_that_may_be_in_two_periods_are_a_question(inspect, title, headers, message):
    cells = ",1.5" * len(headers.split(","))
    with pytest.raises(UsageError, match=message):
        inspect(f"{title}\nProduct,{headers}\nOnion{cells}\nTomato{cells}\n")


def test_layout_refuses_a_new_column_that_is_not_a_market(inspect):
    body = "Prices on 16 May 2024\nProduct,Pune,Agra{0}\nOnion,10,11{1}\nLeek,21,20{1}\n"
    inspect(body.format("", ""))
    Path("next.csv").write_text(body.format(",Arrivals", ",15"))
    with pytest.raises(MarketdayError, match='column "Arrivals" that would be read as prices'):
        Workspace().inspect("next.csv", layout="layout.toml")


def test_year_that_is_written_once_applies_to_the_months_below_it(quotes):
    body = "Year,Month,Onion,Potato\n2023,November,1.5,2\n,December,3.5,4\n2024,January,5.5,6\n"
    assert quotes(body, "date")[::2] == ["2023-11-01", "2023-12-01", "2024-01-01"]


def test_sizes_across_are_specs(quotes):
    body = "Prices on 16 May 2024\nProduct,Large,Medium,Small\nOnion,30,20,10\nLeek,31,21,11\n"
    assert quotes(body, "market spec avg")[:3] == ["|Large|30", "|Medium|20", "|Small|10"]


def test_weights_and_volumes_under_unknown_words_are_not_markets(quotes):
    body = (
        "Precios del 14 de marzo de 2025\n"
        "Producto,Masa de ingreso (t),Equiv. en kg,Precio de pizarra ayer,Precio de pizarra hoy\n"
        "Ajo,130,45,61,59\nCebolla,140,50,71,69\n"
    )
    assert quotes(body, "market avg volume") == ["|59|130", "|69|140"]


def test_market_whose_name_is_a_currency_code_does_not_give_the_currency(quotes):
    text = "Wholesale prices on 16 May 2024 (cedis per kg)\nCommodity,ACCRA,SEK/TDI,TEMA\n"
    assert set(quotes(text + "Maize,11,12,13\nRice,21,22,23\n", "currency")) == {"GHS"}
