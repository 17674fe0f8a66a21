from io import BytesIO

import openpyxl

from marketday.reports.document import Paragraph, Table
from marketday.reports.formats import render
from tests.support.report_documents import COLUMNS, document_of, full_report, line_chart


def opened(document):
    return openpyxl.load_workbook(BytesIO(render(document, "xlsx")))


def row_of(sheet, text):
    return next(cell.row for cell in sheet["A"] if cell.value == text)


def test_a_long_table_has_its_own_sheet_with_real_numbers():
    book = opened(full_report())
    assert book.sheetnames == ["Report", "Items", "Chart data"]
    sheet = book["Items"]
    head = row_of(sheet, "Item")
    assert sheet.freeze_panes == f"A{head + 1}"
    assert sheet.auto_filter.ref == f"A{head}:D{head + 3}"
    assert sheet.print_title_rows == f"${head}:${head}"
    assert [(cell.value, cell.number_format) for cell in sheet[head + 1][1:]] == [
        (2.5, "#,##0.00"),
        (-0.125, "+#,##0.0%;-#,##0.0%;0.0%"),
        (7, "#,##0"),
    ]


def test_a_missing_price_is_an_empty_cell_of_the_charts_data():
    book = opened(document_of(line_chart(4.5, None, 5.25)))
    [chart] = book["Report"]._charts
    assert chart.series[0].val.numRef.f == "'Chart data'!$B$3:$B$5"
    assert [cell.value for [cell] in book["Chart data"]["B3:B5"]] == [4.5, None, 5.25]


def test_any_name_gives_a_sheet():
    names = ("report", "a/b: [c]", "History", "???", "x" * 40, "x" * 41)
    book = opened(document_of(*(Table("T", COLUMNS, (), sheet=name) for name in names)))
    assert book.sheetnames[1:] == [
        "report 2",
        "a b   c",
        "History 2",
        "2",
        "x" * 27 + "…",
        "x" * 27 + "… 2",
    ]


def test_a_row_is_high_enough_for_its_text():
    sheet = opened(document_of(Paragraph("价格" * 100))).active
    assert sheet.row_dimensions[row_of(sheet, "价格" * 100)].height >= 4 * 13


def test_a_page_break_does_not_part_a_table_from_its_caption():
    table = Table("Items", COLUMNS, (("Kale", 1, 0, 7),) * 16)
    sheet = opened(document_of(table, table)).active
    [page_break] = sheet.row_breaks.brk
    assert page_break.id == row_of(sheet, "Table 2. Items") - 2  # it has a blank row above it
