"""What holds for every format."""

import shutil
import subprocess
import sys
from datetime import UTC, datetime
from io import BytesIO
from xml.etree import ElementTree
from zipfile import ZipFile

import docx
import openpyxl
import pypdfium2
import pytest
import time_machine
from selectolax.lexbor import LexborHTMLParser

from marketday.errors import UsageError
from marketday.reports.document import BarChart, Column, Paragraph, Table, format_cell
from marketday.reports.formats import FORMATS, render
from tests.support.report_documents import COLUMNS, document_of, full_report, line_chart
from tests.support.skips import unavailable

ODD_TEXTS = (
    "=cmd|' /C calc'!A0",
    "<b>&amp;</b>",
    "<r><t>&</r>",
    "{{report}} {{title}}",
    "007",
    "https://example.org/",
)


def texts(content, format):
    """The text of each paragraph and cell."""
    if format == "xlsx":
        book = openpyxl.load_workbook(BytesIO(content))
        return [c.value for sheet in book for row in sheet for c in row if c.data_type == "s"]
    if format == "docx":
        body = docx.Document(BytesIO(content)).element.body
        return ["".join(p.xpath(".//w:t/text()")) for p in body.xpath(".//w:p")]
    return [
        node.text() for node in LexborHTMLParser(content).css("h1, h2, p, caption, figcaption, td")
    ]


@pytest.mark.parametrize("format", FORMATS)
def test_the_same_document_gives_the_same_bytes_on_any_day(format):
    with time_machine.travel(datetime(2024, 3, 18, tzinfo=UTC)):
        first = render(full_report(), format)
    with time_machine.travel(datetime(2031, 7, 9, 5, 6, 7, tzinfo=UTC)):
        assert render(full_report(), format) == first


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    ("language", "expected"),
    [
        (
            "en",
            {"2. Details", "Figure 1. Basket (CNY/kg)", "Figure 2. Movers", "Table 2. All items"},
        ),
        ("zh", {"二、Details", "图 1　Basket（CNY/kg）", "图 2　Movers", "表 2　All items"}),
    ],
)
def test_sections_tables_and_figures_are_numbered(format, language, expected):
    assert expected <= set(texts(render(full_report(language), format), format))


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS)
def test_text_from_sites_stays_text(format):
    names = (*ODD_TEXTS, "a\x00b\x0bc\ud800\u202e", "长" * 40_000)
    table = Table(ODD_TEXTS[1], (Column(ODD_TEXTS[2]),), tuple((name,) for name in names))
    bars = BarChart("Movers", names, (0.1,) * len(names))
    document = document_of(*map(Paragraph, names), table, bars, title="".join(names))

    content = render(document, format)

    shown = texts(content, format)
    assert all(shown.count(text) >= 2 for text in (*ODD_TEXTS, "a\ufffdb c\ufffd\ufffd"))
    assert any(text.startswith("长" * 30_000) for text in shown)
    if format != "html":
        with ZipFile(BytesIO(content)) as archive:
            for name in archive.namelist():
                if name.endswith((".xml", ".rels")):
                    ElementTree.fromstring(archive.read(name))


@pytest.mark.parametrize("format", FORMATS)
def test_a_chart_without_data_is_replaced_by_a_note(format):
    document = document_of(
        line_chart(None, None), BarChart("Movers", (), ()), Table("None", COLUMNS, ())
    )
    assert {
        "Basket: there is no data to draw.",
        "Movers: there is no data to draw.",
        "Table 1. None",
    } <= set(texts(render(document, format), format))


def test_an_unknown_format_is_refused():
    with pytest.raises(UsageError, match='Did you mean "docx"'):
        render(full_report(), "doc")


@pytest.mark.slow
def test_the_libraries_are_not_imported_before_they_are_needed():
    code = "import sys, marketday.reports.formats; print({'docx', 'xlsxwriter'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.slow
@pytest.mark.parametrize("format", ["docx", "xlsx"])
def test_libreoffice_prints_the_text_and_the_same_digits(format, tmp_path):
    if not (soffice := shutil.which("soffice")):
        unavailable("LibreOffice is not installed")
    rows = (
        ("a", 1.005, -0.0004, 1234567),
        ("b", 0.01235, 0.0125, 2.5),
        ("c", 98765432.1, -0.0125, None),
    )
    summary = full_report("zh").sections[0].blocks
    bars = BarChart("Movers", ("黄瓜", "Kale"), (0.3335, -0.2))
    path = tmp_path / f"report.{format}"
    path.write_bytes(
        render(document_of(*summary, Table("Digits", COLUMNS, rows), bars, language="zh"), format)
    )
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"

    command = [soffice, "--headless", profile, "--convert-to", "pdf", path]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=120)

    pages = pypdfium2.PdfDocument(tmp_path / "report.pdf")
    printed = "".join("".join(page.get_textpage().get_text_range() for page in pages).split())
    for text in ("一、Summary", "Thebasketroseby15.0%.", "Thisyear", "黄瓜", "+33.4%", "-20.0%"):
        assert text in printed
    for row in rows:
        assert "".join(map(format_cell, row, (column.kind for column in COLUMNS))) in printed
