"""The list of formats. Extraction, layout inference and the check of `table.format` all use it."""

from marketday.extract.formats import csv, docx, html, json, pdf, regex, unsupported, workbook, xml
from marketday.extract.formats.base import Format

FORMATS: dict[str, Format] = {
    format.name: format
    for format in (
        pdf.PdfFormat(),
        workbook.SheetFormat(),
        docx.DocxFormat(),
        json.JsonFormat(),
        html.HtmlFormat(),
        xml.XmlFormat(),
        csv.CsvFormat(),
        regex.RegexFormat(),
    )
}
"""If a file matches several formats, the first one wins."""

_UNSUPPORTED = unsupported.UnsupportedFormat()


def find_binary_format(content: bytes) -> Format | None:
    formats = (_UNSUPPORTED, *FORMATS.values())
    return next((format for format in formats if format.matches_bytes(content)), None)


def find_text_format(head: str) -> Format:
    """CSV has no signature, so it is the format of any text that matches no other."""
    matching = (format for format in (_UNSUPPORTED, *FORMATS.values()) if format.matches_text(head))
    return next(matching, FORMATS[csv.CsvFormat.name])
