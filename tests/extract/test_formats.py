import gzip
import io
import zipfile
from datetime import date

import pytest
import xlsxwriter

from marketday.errors import PageError
from marketday.extract import Document, extract
from marketday.extract.layout import Layout
from marketday.messages import Response

NAMED = {"product": "Name", "avg": "Price"}
HEAD = "<tr><th>Name<th>Price"
WEB = "http://market.test/"


def read(body, columns=NAMED, url=WEB, **table):
    content = body if isinstance(body, bytes) else body.encode()
    layout = {"table": table, "columns": columns, "values": {"date": "2024-05-06"}}
    cells = extract(Document(Response(url, 200, (), content)), Layout.model_validate(layout))
    fields = [*columns, *filter(None, [table.get("title")])]
    return list(zip(*(cells.fields.get(field, ()) for field in fields), strict=True))


def cause(*args, **table):
    with pytest.raises(PageError) as error:
        read(*args, **table)
    return error.value.cause


def zipped(**files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


@pytest.mark.parametrize("span", ["", " colspan=1"])
def test_cell_is_the_text_that_a_browser_shows(span):
    cell = "<b>Red</b><br>fig &amp;lt;<script>x('</td>')</script><!-- <td> -->&nbsp;"
    page = f"<table><caption>Today</caption>{HEAD}<TR><TD title='a></td>'{span}>{cell}<td>1</table>"
    assert read(page) == [("Red fig &lt;", "1")]


def test_spans_are_expanded_and_a_nested_table_is_one_cell():
    inner = "<table><tr><td>2<td>kg</table>"
    page = f"<table>{HEAD}<tr><td rowspan=99999999999>fig<td>1<tr><td>{inner}</table>"
    assert [(name, price.split()) for name, price in read(page)] == [
        ("fig", ["1"]),
        ("fig", ["2", "kg"]),
    ]


def test_no_data_row_is_zero_rows_but_a_pager_row_is_never_a_price():
    banner = "<tr><td colspan=2>1"
    assert read(f"<table>{HEAD}{banner}</table>") == []
    assert read(f"<table>{HEAD}<tr><td>fig<td>2{banner}</table>") == [("fig", "2"), ("1", "")]


def test_missing_table_is_zero_rows_if_the_empty_pick_matches():
    assert read("<p>No records</p>", empty={"pattern": "No records"}) == []
    assert cause("<p>Busy</p>", empty={"pattern": "No records"}) == "error page"


def test_unclosed_table_is_cut_unless_the_page_or_file_ends_properly():
    page = f"<table>{HEAD}<tr><td>fig<td>1</td></tr>"
    assert cause(page) == cause(page[:-10], url="file:a.xls") == "cut body"
    assert read(page, url="file:a.xls") == read(f"<html>{page}</html>") == [("fig", "1")]


def test_tables_are_picked_by_number_or_all_read_with_their_titles():
    page = "".join(f"<h2>{n}</h2><table>{HEAD}<tr><td>fig<td>1</table>" for n in "AB")
    assert read(page, nth=2, title="market") == [("fig", "1", "B")]
    assert read(page, all=True, title="market") == [("fig", "1", "A"), ("fig", "1", "B")]


def test_rows_selects_table_rows_or_list_items():
    table = f"<table>{HEAD}<tr class=q><td>fig<td>1<tr><td>next<td>2</table>"
    assert read(table, at="table", rows="tr.q") == [("fig", "1")]
    assert read(table, {"product": 1, "avg": 2}, rows="tr.q") == [("fig", "1")]
    items = "<ul><li data-p=1><i>1</i><b>fig</b></li></ul>"
    columns = {"product": {"css": "b"}, "avg": {"attribute": "data-p"}}
    assert read(items, columns, at="ul", rows="li") == [("fig", "1")]
    assert cause(items[:-5], columns, at="ul", rows="li") == "cut body"


def test_json_list_may_mix_pairs_and_objects():
    columns = {"product": ["1", "name"], "avg": ["2", "y"]}
    body = '{"list": [["fig", 1.10], {"name": "yam", "y": 2}]}'
    assert read(body, columns, format="json", at="list") == [("fig", "1.10"), ("yam", "2")]


def test_nested_json_lists_keep_their_parents_values():
    body = '[{"hall": "A", "items": [{"Name": "fig", "Price": 1}]}]'
    columns = NAMED | {"market": "../hall"}
    assert read(body, columns, format="json", at="*.items") == [("fig", "1", "A")]


def test_xml_rows_have_attributes_children_and_ancestors_attributes():
    body = '<a xmlns="urn:x"><day on="2024-01-02"><q Name="fig"><Price>1</Price></q></day></a>'
    rows = read(body, NAMED | {"date": "on"}, format="xml", at="day/q")
    assert rows == [("fig", "1", "2024-01-02")]
    assert read("<a><day/></a>", format="xml", at="day/q") == []
    assert cause(body[:-4], format="xml", at="q") == "cut body"
    with pytest.raises(PageError, match="entities"):
        read('<!DOCTYPE a [<!ENTITY x "y">]><a/>', format="xml", at="q")


def test_patterns_named_groups_are_headers():
    rows = read("fig=1; yam=2", format="regex", at=r"(?P<Name>\w+)=(?P<Price>\d)")
    assert rows == [("fig", "1"), ("yam", "2")]


def test_zip_and_gzip_are_unpacked():
    text = "Name,Price\nfig,1\n"
    two = zipped(a="notes", b=text)
    assert read(zipped(a=text), format="csv") == read(two, format="csv", member="b")
    assert read(gzip.compress(text.encode()), format="csv") == [("fig", "1")]
    assert (cause(two, format="csv"), cause(two[:-30])) == ("changed layout", "cut body")


def test_sheets_give_merged_cells_dates_and_numbers_as_text():
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("Notes").write(0, 0, "nothing")
        sheet = book.add_worksheet("Hall")
        sheet.merge_range(0, 0, 0, 2, "Title")
        sheet.write_row(1, 0, ["Name", "Price", "Day"])
        sheet.merge_range(2, 0, 3, 0, "fig")
        sheet.write_row(2, 1, [0.1 + 0.2, date(2024, 1, 2)])
        sheet.write_row(3, 1, ["1,5", date(2024, 1, 3)])
    body, columns = buffer.getvalue(), NAMED | {"date": "Day"}
    assert read(body, columns, format="sheet", at="Hall", title="market", decimal=",") == [
        ("fig", "0,3", "2024-01-02", "Hall"),
        ("fig", "1,5", "2024-01-03", "Hall"),
    ]
    assert cause(body[:-99], format="sheet") == "cut body"


def test_xml_spreadsheet_is_a_sheet():
    rows = "".join(
        f'<Row><Cell><Data>{a}</Data></Cell><Cell ss:Index="3"><Data>{b}</Data></Cell></Row>'
        for a, b in (("Name", "Price"), ("fig", "1"))
    )
    space = '"urn:schemas-microsoft-com:office:spreadsheet"'
    body = f"<Workbook xmlns={space} xmlns:ss={space}><Worksheet>{rows}</Worksheet></Workbook>"
    assert read(body, format="sheet") == [("fig", "1")]


def test_json_lines_is_a_list_but_other_text_after_json_is_an_error():
    line = '{"Name": "fig", "Price": 1}'
    assert read(f" {line}\r\n\n{line}\n", format="json") == [("fig", "1")] * 2
    assert cause(f"[{line}] x", format="json") == cause(f"{line}\n{{", format="json") == "cut body"
