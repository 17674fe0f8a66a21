"""A report as a Word document. `templates/body.xml` is its text, and this adds the other parts."""

from datetime import datetime, time
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Final
from zipfile import ZipFile

from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.oxml import serialize_part_xml
from docx.opc.part import Part
from docx.oxml.ns import nsmap, qn
from docx.oxml.parser import OxmlElement, parse_xml
from docx.parts.document import DocumentPart

from marketday.reports.document import Document, Table
from marketday.reports.formats.charts import Chart
from marketday.reports.formats.docx_template import built_in_template, read_template
from marketday.reports.formats.layout import CHARACTER_WIDTH, fitted_widths, natural_widths
from marketday.reports.formats.markup import markup
from marketday.reports.formats.text import LOCALES
from marketday.reports.formats.workbook import Workbook, chart_height

_TABLE_STYLES: Final = {"ReportTable": 9, "ReportWideTable": 8}
"""How the ids of the cells' styles start, and their font sizes in `templates/styles.xml`."""
_TWIPS: Final = 20
"""In a point."""

_CHART_SETTINGS: Final = {
    "c:lang": {"roundedCorners": "0"},
    ".//c:grouping": {"varyColors": "0"},
    ".//c:barChart/c:ser/c:spPr": {"invertIfNegative": "0"},
    ".//c:lineChart/c:ser/c:val": {"smooth": "0"},
    ".//c:dLbls/c:txPr": {"showLegendKey": "0"},
    ".//c:showVal": dict.fromkeys(
        ("showCatName", "showSerName", "showPercent", "showBubbleSize"), "0"
    ),
    ".//c:scaling": {"delete": "0"},
    ".//c:legend/c:layout": {"overlay": "0"},
    ".//c:plotVisOnly": {"dispBlanksAs": "gap"},
}
"""Settings that XlsxWriter omits, by the element that they follow in the schema.

It writes files of Excel 2007, which has other defaults. In Word, a gap would be drawn as zero.
"""


def write_docx(document: Document, path: Path | None) -> bytes:
    template = read_template(path) if path else built_in_template(document)
    styles = template.add_styles(parse_xml(markup("styles.xml", document)))
    filled = template.fill({"title": document.title, "period": document.subtitle})
    body = markup(
        "body.xml",
        document,
        styles=styles,
        filled=filled,
        has_numbered_headings=template.is_numbered(styles["Heading1"]),
        first_id=template.part.next_id,
        width=template.text_width,
        table_layout=partial(_table_layout, total=template.text_width),
        chart_height=chart_height,
        add_chart=partial(_add_chart, template.part, document),
    )
    template.insert(list(parse_xml(body)))
    properties = template.part.core_properties
    properties.title, properties.subject = document.title[:255], document.subtitle[:255]
    properties.language, properties.last_modified_by = LOCALES[document.language], "marketday"
    properties.created = properties.modified = datetime.combine(document.date, time())
    return template.to_bytes()


def _table_layout(table: Table, total: int) -> tuple[str, list[int]]:
    """Its styles and its columns' widths. A table that would wrap much gets a smaller font."""
    characters = {
        style: total / (size * CHARACTER_WIDTH * _TWIPS) for style, size in _TABLE_STYLES.items()
    }
    is_wide = sum(natural_widths(table)) > 1.2 * characters["ReportTable"]
    style = "ReportWideTable" if is_wide else "ReportTable"
    widths = fitted_widths(table, characters[style])
    return style, [round(width / characters[style] * total) for width in widths]


def _add_chart(parent: DocumentPart, document: Document, chart: Chart) -> str:
    """Add a chart, with a workbook in which Word edits its data. Return its relationship's id."""
    package = parent.package
    assert package is not None
    data = Workbook(document)
    data.write_chart_data(chart, data.add_sheet("Data"), 0)
    name = package.next_partname("/word/embeddings/Microsoft_Excel_Sheet%d.xlsx")
    workbook = Part(name, CONTENT_TYPE.SML_SHEET, data.to_bytes(), package)
    name = package.next_partname("/word/charts/chart%d.xml")
    part = Part(name, CONTENT_TYPE.DML_CHART, _chart_xml(document, chart, "rId1"), package)
    part.load_rel(RELATIONSHIP_TYPE.PACKAGE, workbook, "rId1")
    return parent.relate_to(part, RELATIONSHIP_TYPE.CHART)


def _chart_xml(document: Document, chart: Chart, workbook_id: str) -> bytes:
    book = Workbook(document)
    sheet = book.add_sheet("Data")
    sheet.insert_chart(0, 0, book.add_chart(chart, sheet, 0))
    with ZipFile(BytesIO(book.to_bytes())) as archive:
        root = parse_xml(archive.read("xl/charts/chart1.xml"))
    for path, settings in _CHART_SETTINGS.items():
        for element in root.findall(path, nsmap):
            for name, value in reversed(settings.items()):
                if element.getparent().find(f"c:{name}", nsmap) is None:
                    element.addnext(OxmlElement(f"c:{name}", {"val": value}))
    source = OxmlElement("c:externalData", {qn("r:id"): workbook_id})
    source.append(OxmlElement("c:autoUpdate", {"val": "0"}))
    root.replace(root.find("c:printSettings", nsmap), source)
    return serialize_part_xml(root)
