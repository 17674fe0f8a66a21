import io
import zipfile
from datetime import date

import openpyxl
import pytest
import xlsxwriter

from marketday.extract.grid import DateCell
from tests.support.grids import candidates, document, format_of, grids, only_table


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def messages(body):
    format, file = format_of(body), document(body)
    return [*format.warnings(file)], [*format.unreadable_parts(file)]


def test_hidden_sheet_is_read_only_by_its_exact_name():
    body = workbook(["old"], old=[["fig", 9]], new=[["fig", 1]])
    assert only_table(body).place == 'sheet "new"'
    for keys in ({}, {"all": True}, {"at": "???", "all": True}):
        assert [grid.title for grid in grids(body, **keys)] == ["new"]
    assert [grid.title for grid in grids(body, at="old/new", all=True)] == ["old", "new"]
    (hidden,) = format_of(body).hidden_candidates(document(body))
    assert grids(body, **hidden.settings)[0].rows == [["fig", "9"]]
    assert messages(body)[0][0].endswith(': "old".')


def test_xml_spreadsheet_can_hide_a_sheet():
    row = "<Row><Cell><Data>1</Data></Cell></Row>"
    hide = "<WorksheetOptions><Visible>SheetHidden</Visible></WorksheetOptions>"
    body = (
        '<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">'
        f'<Worksheet Name="a">{row}{hide}</Worksheet>'
        f'<Worksheet Name="b">{row}</Worksheet></Workbook>'
    )
    assert [candidate.grid.title for candidate in candidates(body)] == ["b"]


def test_merged_cell_fills_its_range():
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.merge_range("A1:A2", "fig")
        sheet.write_column("B1", [1, 2])
    assert only_table(file.getvalue()).rows == [["fig", "1"], ["fig", "2"]]


def test_open_document_is_read():
    space = "urn:oasis:names:tc:opendocument:xmlns"
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    with zipfile.ZipFile(file := io.BytesIO(), "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<a/>")
        book.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{space}:office:1.0" '
            f'xmlns:table="{space}:table:1.0"><office:body><office:spreadsheet>'
            f'<table:table table:name="a"><table:table-row>{cell(1)}{cell(2.5)}</table:table-row>'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert only_table(file.getvalue()).rows == [["1", "2.5"]]


def test_date_cell_differs_from_text():
    (row,) = only_table(workbook(a=[[date(2024, 11, 3), "2024-11-03"]])).rows
    assert [(text, type(text)) for text in row] == [("2024-11-03", DateCell), ("2024-11-03", str)]


def test_formula_without_a_value_is_unreadable_among_numbers_and_otherwise_a_warning():
    warnings, unreadable = messages(workbook(a=[["fig", 1], ["yam", "=B1*2"]], b=[["x", "=NOW()"]]))
    assert [text[:50] for text in unreadable] == [
        'Sheet "a" has formulas with no saved value, in B2.'
    ]
    assert [text[:9] for text in warnings] == ['Sheet "b"']


@pytest.mark.parametrize(("saved", "count"), [(0, 1), (2, 0)])
def test_zero_is_not_a_saved_value_in_a_workbook_that_was_never_calculated(saved, count):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, 1)
        sheet.write_formula(1, 0, "=A1*2", value=saved)
    assert len(messages(file.getvalue())[1]) == count


@pytest.mark.parametrize("is_inline", [False, True])
@pytest.mark.parametrize(
    ("parts", "seen"),
    [
        (["52", {"font_script": 1}, "3"], "52"),
        ([{"font_strikeout": True}, "61", "58"], "58"),
        (["<Fig> & nut", {"font_script": 1}, "b"], "<Fig> & nutᵇ"),
        (["52", {"font_color": "red"}, "3"], "52 | 3"),
        (["5", {"bold": True}, "2"], "52"),
        (["Rs/m", {"font_script": 1}, "3"], "Rs/m3"),
    ],
)
def test_styled_runs_are_joined_as_a_reader_sees_them(parts, seen, is_inline):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"constant_memory": is_inline}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["yam", 7])
        styled = (book.add_format(part) if isinstance(part, dict) else part for part in parts)
        sheet.write_rich_string(0, 2, *styled)
    assert only_table(file.getvalue()).rows == [["yam", "7", seen]]


def test_run_that_may_be_struck_out_by_the_font_of_its_cell_is_kept_apart():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        struck = book.add_format({"font_strikeout": True})
        book.add_worksheet().write_rich_string(0, 0, "61", book.add_format(), "58", struck)
    assert only_table(file.getvalue()).rows == [["61 | 58"]]


def test_xml_spreadsheet_has_styled_runs():
    body = (
        '<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet Name="a"><Row>'
        "<Cell><Data><S><Font>61</Font></S>58<Sup>2</Sup></Data></Cell></Row></Worksheet></Workbook>"
    )
    assert only_table(body).rows == [["58"]]


def test_hidden_rows_and_columns_are_read_and_those_with_numbers_are_named():
    rows = [["Name", "Note", "May", "June", "July"], *[["fig", "red", 1, 2, 3]] * 5]
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet("a")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
            sheet.set_row(number, options={"hidden": number in (0, 2, 3, 5)})
        for columns in ("B:D", "H:XFD"):
            sheet.set_column(columns, options={"hidden": True})
    assert only_table(file.getvalue()).rows == [[*map(str, row)] for row in rows]
    (warning,), unreadable = messages(file.getvalue())
    assert warning.startswith('Sheet "a" has numbers in hidden columns C-D and rows 3-4, 6. ')
    assert not unreadable
