"""What every format shares: the header, non-data rows, groups and wide tables."""

import json
import tomllib

import pytest

from marketday.config.toml import validate
from marketday.errors import PageError, UsageError
from marketday.extract import Document, extract
from marketday.extract.layout import Layout
from marketday.messages import Response


def layout(table="", columns='product = "Name"\navg = "Price"', values='date = "2024-05-06"'):
    text = f'[table]\nformat = "csv"\n{table}\n[columns]\n{columns}\n[values]\n{values}'
    return validate(Layout, tomllib.loads(text), "test")


def read(text, *args, status=200, **keys):
    response = Response("http://market.test/", status, (), text.encode())
    return extract(Document(response), layout(*args, **keys))


def column(cells, field):
    return list(cells.fields[field])


def test_header_is_found_below_titles_and_skipped_when_repeated():
    cells = read("Prices,\n,\nName,Price\nleek,1\n,\n NAME,Price\nkale,2\n")
    assert (column(cells, "product"), cells.listed) == (["leek", "kale"], 2)


def test_header_repeated_in_another_order_applies_to_the_rows_below_it():
    cells = read("Name,Price\nleek,1\nPrice,Name\n2,kale\n")
    assert (column(cells, "product"), column(cells, "avg")) == (["leek", "kale"], ["1", "2"])


def test_missing_column_is_reported_with_the_nearest_header():
    with pytest.raises(PageError, match='no column "Price" for avg') as error:
        read("Today\nName,Cost\nleek,1\n")
    assert '"Name", "Cost"' in error.value.detail


def test_stacked_header_is_joined():
    text = "Name,Price,\n,Min,Max\nleek,1,2\n"
    cells = read(text, "header_rows = 2", 'product = "Name"\nlow = "Price Min"\nhigh = "Price Max"')
    assert (column(cells, "low"), column(cells, "high")) == (["1"], ["2"])


def test_numbered_columns_need_no_header():
    cells = read("Title\n\nleek,1\n", "header_rows = 0\nskip_rows = 2", "product = 1\navg = 2")
    assert column(cells, "product") == ["leek"]


@pytest.mark.parametrize(("text", "status"), [("Name,Price\n", 200), ("", 204)])
def test_header_alone_or_no_content_is_zero_rows(text, status):
    assert read(text, status=status).count == 0


def test_ragged_rows_are_kept_with_a_reason_to_reject_them():
    cells = read("Name,Price,Note\nleek,1,a\nkale,1,200,b\npea\nyam,3\nfig,2,c,,\n")
    long, short = "the row has 4 cells, not 3", "the row has 1 of 3 cells"
    assert column(cells, "rejection") == ["", long, short, "", ""]
    extras = [json.loads(text or "{}") for text in cells.fields["extra"]]
    assert extras == [{"Note": "a"}, {"Note": "200", "4": "b"}, {}, {}, {"Note": "c"}]


def test_stored_form_of_a_ragged_row_is_the_released_one():
    cells = read("Name,Price\nleek,1\npea\n")
    assert cells.stored_row(0) == {"product": "leek", "avg": "1", "extra": "", "date": "2024-05-06"}
    assert json.dumps(cells.stored_row(1)) == (
        r'{"product": "pea", "avg": "", "extra": "{\"_misfit\": \"the row has 1 of 2 cells\"}", '
        '"date": "2024-05-06"}'
    )


def test_groups_name_the_rows_below_and_skip_drops_totals():
    text = "Roots\nName,Price\nyam,1\nTotal,1\nFruit,\nfig,2\n"
    cells = read(text, "groups = 'category'\nskip = ['^Total ']")
    assert column(cells, "category") == ["Roots", "Fruit"]


def test_columns_are_joined_filled_down_or_left_out():
    columns = """product = { header = "Name", fill_down = true }
    spec = { join = ["Kind", "Grade"] }
    market = { header = "Market", optional = true }
    avg = "Price"
    """
    text = "Name,Kind,Grade,Price\nfig,black,A,1\n,,B,2\n"
    cells = read(text, "", columns, 'date = "2024-05-06"\nmarket = "Hall"')
    assert column(cells, "product") == ["fig", "fig"]
    assert column(cells, "spec") == ["black A", "B"]
    assert column(cells, "market") == ["Hall", "Hall"]


def test_wide_table_gives_a_row_for_each_cell_and_keeps_the_sites_count():
    text = "No,Name,North,South,\n1,fig,1,2,\n2,yam,,3,\n"
    cells = read(text, 'ignore = ["No"]\nacross = { field = "market" }', 'product = "Name"')
    assert column(cells, "market") == ["North", "South", "South"]
    assert column(cells, "avg") == ["1", "2", "3"]
    assert (cells.count, cells.listed, "extra" in cells.fields) == (3, 2, False)


def test_date_is_taken_out_of_a_title():
    text = "Prices of 6 May 2024 at noon\nName,Price\nfig,1\n"
    assert column(read(text, values="date = { pattern = '^.*' }"), "date") == ["2024-05-06"]


def test_csv_that_ends_inside_a_quote_is_cut():
    with pytest.raises(PageError) as error:
        read('Name,Price\n"fig,1\n')
    assert error.value.cause == "cut body"


def test_layout_survives_being_written_down():
    columns = 'product = { join = ["a", 2] }\nspec = { header = ["b", "c"], optional = true }'
    before = layout("encoding = 'auto'\nacross = { field = 'market', columns = ['x'] }", columns)
    assert Layout.model_validate(before.model_dump(by_alias=True, exclude_unset=True)) == before


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("rows = 'li'", "needs format"),
        ("all = true\nnth = 2", "not both"),
        ("encoding = 'nope'", "not a known encoding"),
        ("across = { field = 'product' }", "given by both"),
    ],
)
def test_contradictory_layout_is_refused(table, message):
    with pytest.raises(UsageError, match=message):
        layout(table)


@pytest.mark.parametrize(
    "mark", ["-do-", "- Do -", "do.", "〃", '",,"', '""""', "同上", "Idem", "DITTO", "″", "-//-"]
)
def test_ditto_mark_repeats_the_cell_above(mark):
    cells = read(f"Name,Price\nleek,1\n{mark},2\n{mark},{mark}\n")
    assert (column(cells, "product"), column(cells, "avg")) == (["leek"] * 3, ["1", "2", "2"])


def test_ditto_mark_stays_in_its_own_list():
    cells = read("Name,Price,Name,Price\nleek,1,kale,2\nfig,〃,〃,3\n", "block_width = 2")
    assert column(cells, "product") == ["leek", "kale", "fig", "kale"]
    assert column(cells, "avg") == ["1", "2", "1", "3"]


def test_country_code_and_mark_in_the_first_row_are_kept():
    assert column(read("Name,Price\n〃,1\nleek,2\nDO,3\n"), "product") == ["〃", "leek", "DO"]


def test_row_of_ditto_marks_does_not_start_another_table():
    text = "Name,Size,Price\nleek,A,1\n-do-,B,-do-\n-do-,C,3\n-do-,D,4\n"
    cells = read(text, "matching = true\nall = true")
    assert (column(cells, "product"), column(cells, "avg")) == (["leek"] * 4, [*"1134"])


def test_do_as_a_header_or_a_weekday_is_not_a_ditto_mark():
    text = "Name,Day,Do\nleek,Mi,1\nkale,Do,2\nName,Day,Do\nfig,Fr,3\n"
    cells = read(text, columns='product = "Name"\nspec = "Day"\navg = "Do"')
    assert (column(cells, "spec"), column(cells, "avg")) == (["Mi", "Do", "Fr"], [*"123"])
