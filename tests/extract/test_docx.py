import io
import zipfile

import docx
import pytest

from marketday.errors import PageError
from marketday.extract.formats import docx as docx_format
from marketday.extract.formats.unsupported import OLE
from marketday.extract.grid import Emphasis
from tests.support.grids import candidates, document, format_of, only_table


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return file.getvalue()


def word(body):
    return zipped({"word/document.xml": f"<document><body>{body}</body></document>"})


def run(text, style=""):
    return f"<r><rPr>{style}</rPr><t>{text}</t></r>"


def paragraph(text):
    return f"<p>{run(text)}</p>"


def table(*rows):
    """A cell is text, or XML. A row's properties come first."""

    def cell(text):
        if text.startswith("<trPr"):
            return text
        return f"<tc>{text if text.startswith('<') else paragraph(text)}</tc>"

    return f"<tbl>{''.join('<tr>' + ''.join(map(cell, row)) + '</tr>' for row in rows)}</tbl>"


def test_document_gives_its_page_header_text_and_merged_cells():
    made = docx.Document()
    made.sections[0].header.paragraphs[0].text = "6 May 2024"
    made.sections[0].first_page_header.paragraphs[0].text = "Not in use"
    made.add_paragraph("Prices")
    grid = made.add_table(3, 3)
    grid.cell(0, 0).paragraphs[0].add_run("Name", style="Strong")
    grid.cell(0, 1).merge(grid.cell(0, 2)).text = "Price"
    grid.cell(1, 0).merge(grid.cell(2, 0)).text = "fig"
    for row, column in ((1, 1), (1, 2), (2, 1), (2, 2)):
        grid.cell(row, column).text = f"{row}.{column}"
    made.save(file := io.BytesIO())
    found = only_table(file.getvalue())
    assert found.rows == [["Name", "Price", "Price"], ["fig", "1.1", "1.2"], ["fig", "2.1", "2.2"]]
    assert (found.context, found.place) == (["6 May 2024", "Prices"], "table 1")
    assert [type(text) for text in found.rows[0]] == [Emphasis, str, str]


@pytest.mark.parametrize(
    ("runs", "seen"),
    [
        (run("4") + run("5"), "45"),
        (f"<del>{run('9')}</del><ins>{run('45')}</ins>", "45"),
        (run("9", "<vanish/>") + run("8", "<strike/>") + run("45", '<strike val="0"/>'), "45"),
        (run("45") + run("1", '<vertAlign val="superscript"/>'), "45"),
        (run("45") + '<r><footnoteReference id="1"/></r>', "45"),
        (f"<sdt><sdtContent>{run('45')}</sdtContent></sdt>", "45"),
        (f"<sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent>{run('0')}</sdtContent></sdt>", ""),
        (f"{run('95')}</p><p>{run('110')}", "95 | 110"),
        ("<r><t>Red</t><br/><t>fig</t></r>", "Red fig"),
    ],
)
def test_cell_is_what_a_reader_sees(runs, seen):
    assert only_table(word(table(["fig", f"<p>{runs}</p>"]))).rows == [["fig", seen]]


def test_rows_can_start_late_or_be_deleted():
    late, deleted = '<trPr><gridBefore val="1"/></trPr>', "<trPr><del/></trPr>"
    body = word(table(["fig", "1"], [late, "2"], [deleted, "yam", "3"]))
    assert only_table(body).rows == [["fig", "1"], ["", "2"]]


def test_tables_are_found_in_other_tables_and_in_text_boxes():
    box = f"<txbxContent>{table(['yam', '2'])}</txbxContent>"
    drawing = f"<p><r><Choice>{box}</Choice><Fallback>{box}</Fallback></r></p>"
    body = word(table(["North", table(["fig", "1"])]) + drawing)
    assert [(c.grid.context, c.grid.rows, c.grid.place) for c in candidates(body)] == [
        (["North"], [["fig", "1"]], "table 1"),
        ([], [["yam", "2"]], "table 2"),
    ]


def test_picture_without_a_table_is_reported():
    body = word("<p><r><drawing><blip/></drawing></r></p>")
    assert "picture" in "".join(format_of(body).unreadable_parts(document(body)))


def test_size_is_limited(monkeypatch):
    monkeypatch.setattr(docx_format, "MAX_OFFICE_XML_BYTES", 50)
    with pytest.raises(PageError, match="unpacks to more than"):
        candidates(word(paragraph("fig")))


def ole(*streams):
    return OLE.ljust(512, b"\0") + b"".join(
        s.encode("utf-16-le").ljust(128, b"\0") for s in streams
    )


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (ole("WordDocument", "Workbook"), r"old Word document.*save it as \.docx"),
        (ole("Workbook", "WordDocument"), "spreadsheet that is cut short"),
        (ole("EncryptedPackage"), "needs a password"),
        (b"{\\rtf1 fig 1}", r"Rich Text.*save it as \.docx"),
        (zipped({"ppt/presentation.xml": ""}), "presentation"),
        (
            zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": ""}),
            r"\.odt.*save it as \.docx",
        ),
    ],
    ids=["doc", "xls", "password", "rtf", "pptx", "odt"],
)
def test_unsupported_file_is_named(body, message):
    with pytest.raises(PageError, match=message):
        candidates(body)
