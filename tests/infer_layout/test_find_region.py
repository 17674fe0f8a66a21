"""The state or province of a market is found, and other places are not taken for it."""

import io
import json

import pytest
from openpyxl import Workbook

PLACES = "market region"
APART = ["Alpha|North", "Alpha|South"]


def table(header, *rows):
    """Adds a date and a price to each row that has several cells."""
    lines = (f"{row},2025-03-03,{n}.5" if "," in row else row for n, row in enumerate(rows, 10))
    return "\n".join([f"{header},Date,Price per kg", *lines, ""])


@pytest.mark.parametrize(
    "header",
    [
        *("State", "state_name", "State/UT", "Province", "Region", "admin1", "ADM1_NAME", "省份"),
        *("所在省", "UF", "Estado", "Provinsi", "İl", "Область", "राज्य", "Market State"),
    ],
)
def test_region_is_found_by_its_header_and_stays_in_extra(inspect, header):
    rows = inspect(table(f"{header},Market,Product", "North,Alpha,Onion", "South,Alpha,Onion")).rows
    assert rows.select("market", "region").rows() == [("Alpha", "North"), ("Alpha", "South")]
    assert json.loads(rows["extra"][0]) == {header: "North"}


@pytest.mark.parametrize(
    "header",
    [
        *("District", "admin2", "County", "City", "地区", "产地", "产地省份", "Origin State"),
        *("State (origin)", "Estado de origen", "Producing state", "State code", "Sub-region"),
    ],
)
def test_origin_or_smaller_place_is_no_region(quotes, header):
    body = table(f"{header},Market,Product", "North,Alpha,Onion", "South,Beta,Onion")
    assert quotes(body, PLACES) == ["Alpha|", "Beta|"]


def test_state_of_the_goods_is_no_region(quotes):
    body = table("Estado,Mercado,Producto", "Fresco,Alpha,Pollo", "Congelado,Alpha,Pollo")
    assert quotes(body, "region") == ["", ""]


def test_column_that_changes_with_the_product_is_named_in_a_warning(inspect):
    rows = ("North,Alpha,Onion", "South,Alpha,Tomato", "East,Alpha,Potato")
    found = inspect(body := table("State,Market,Product", *rows))
    assert found.rows["region"].null_count() == 3
    assert any("varies within a market" in warning for warning in found.warnings)
    assert inspect(body, columns={"region": "State"}).rows["region"].null_count() == 0


def test_common_name_can_be_in_many_regions(quotes):
    rows = (f"{state},Central,Onion" for state in ("North", "South", "East"))
    assert quotes(table("State,Market,Product", *rows), "region") == ["North", "South", "East"]


def test_province_outranks_a_group_of_provinces(quotes):
    body = table("Região,UF,Mercado,Produto", "Sul,PR,Alpha,Cebola", "Sul,SC,Beta,Cebola")
    assert quotes(body, PLACES) == ["Alpha|PR", "Beta|SC"]


def test_area_is_the_region_if_its_cells_are_provinces(quotes):
    body = table("地区,市场,品名", "山东,甲,白菜", "河北省,甲,白菜")
    assert quotes(body, PLACES) == ["甲|山东", "甲|河北省"]


@pytest.mark.parametrize("options", [{}, {"columns": {"region": "State"}}])
def test_only_place_is_also_the_market_and_not_in_extra(quotes, options):
    body = table("State,Product", "North,Onion", "South,Onion")
    assert quotes(body, f"{PLACES} extra", **options) == ["North|North|", "South|South|"]


def test_district_is_the_market_below_a_state(quotes):
    rows = ("North,Alpha,Onion", "North,Beta,Onion", "South,Gamma,Onion")
    found = quotes(table("State,District,Product", *rows), PLACES)
    assert found == ["Alpha|North", "Beta|North", "Gamma|South"]


def test_user_can_turn_the_region_off(quotes):
    body = table("State,Market,Product", "North,Alpha,Onion")
    assert quotes(body, PLACES, columns={"region": ""}) == ["Alpha|"]


def test_hxl_tag_names_the_region(quotes):
    body = table("Zone,Market,Product", "North,Alpha,Onion", "South,Alpha,Onion")
    tags = "#adm1+name,#loc+market+name,#item+name,#date,#value"
    assert quotes(body.replace("\n", f"\n{tags}\n", 1), PLACES) == APART


def test_label_that_is_written_once_applies_to_the_rows_below(quotes):
    rows = ("North,Alpha,Onion", ",Beta,Onion", "South,Alpha,Onion", ",Gamma,Onion")
    found = quotes(table("State,Market,Product", *rows), "region")
    assert found == ["North", "North", "South", "South"]


def flat_table(*days):
    lines = (f"2025-03-0{n},{row},{n}.5" for n, rows in enumerate(days, 3) for row in rows)
    return "\n".join(["Date,State,Market,Product,Price per kg", *lines])


def test_empty_region_is_not_filled_if_that_moves_a_market(quotes):
    body = flat_table(["North,Alpha,Onion", ",Beta,Onion"], ["South,Gamma,Onion", ",Beta,Onion"])
    assert quotes(body, "region") == ["North", "", "South", ""]


def test_common_name_under_labels_that_are_written_once_keeps_its_regions(quotes):
    north, south = ["North,Alpha,Onion", ",Beta,Onion"], ["South,Gamma,Onion", ",Beta,Onion"]
    found = quotes(flat_table(north + south, north), "region")
    assert found == ["North", "North", "South", "South", "North", "North"]


def test_filled_region_is_named_in_a_warning_if_the_markets_are_repeated(inspect):
    found = inspect(flat_table(["North,Alpha,Onion", ",Beta,Onion", ",Beta,Leek"]))
    assert found.rows["region"].to_list() == ["North"] * 3
    assert "is read as the region above it" in found.warnings[-1]


def test_empty_region_beside_a_market_is_not_taken_from_the_row_above(quotes):
    rows = ("Alpha,North,Onion", "Beta,,Onion", "Gamma,South,Onion", "Beta,,Leek")
    assert quotes(table("Market,State,Product", *rows), "region") == ["North", "", "South", ""]


@pytest.mark.parametrize(
    ("headings", "regions"),
    [
        (["State: North", "State: South"], ["North", "South"]),
        (["State: North"], ["North"]),
        (["North Province", "South Province"], ["North Province", "South Province"]),
        (["Uttar Pradesh", "Rajasthan"], ["Uttar Pradesh", "Rajasthan"]),
        (["山东", "河北"], ["山东", "河北"]),
        (["District: North", "District: South"], ["", ""]),
        (["Origin state: North", "Origin state: South"], ["", ""]),
    ],
)
def test_group_rows_give_the_region(quotes, headings, regions):
    rows = [row for heading in headings for row in (heading, "Alpha,Onion", "Alpha,Tomato")]
    assert quotes(table("Market,Product", *rows), "region")[::2] == regions


def test_group_rows_can_have_a_column_of_their_own(quotes):
    rows = ("North", ",Alpha,Onion", ",Beta,Onion", "South", ",Alpha,Onion", ",Gamma,Onion")
    assert quotes(table("State,Market,Product", *rows), PLACES)[::2] == APART


def test_provinces_above_the_products_of_one_market_are_no_regions(quotes):
    rows = ("山东", "白菜,一级", "土豆,一级", "河北", "黄瓜,一级", "茄子,一级")
    assert quotes(table("品名,规格", *rows), "region", market="甲") == [""] * 4


def test_title_gives_the_region(quotes):
    body = "State: North\n" + table("Market,Product", "Alpha,Onion", "Beta,Onion")
    assert quotes(body, PLACES) == ["Alpha|North", "Beta|North"]


def test_sheet_for_each_province_keeps_equal_quotes_apart(quotes):
    book = Workbook()
    book.remove(book.active)
    for name in ("山东", "河北"):
        sheet = book.create_sheet(name)
        for line in table("市场,品名", "甲,白菜", "乙,白菜").splitlines():
            sheet.append(line.split(","))
    book.save(content := io.BytesIO())
    assert quotes(content.getvalue(), PLACES) == ["甲|山东", "乙|山东", "甲|河北", "乙|河北"]


def test_region_labels_the_rows_of_a_cross_tabulation(quotes):
    body = (
        "State,Market,Date,Onion,Tomato\nNorth,Alpha,2025-03-03,3,4\nSouth,Alpha,2025-03-03,5,6\n"
    )
    assert quotes(body, PLACES)[::2] == APART
