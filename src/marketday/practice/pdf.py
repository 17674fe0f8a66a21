"""Writes a one-page PDF with a title and a table. No library is needed for so little."""

from collections.abc import Sequence

_LEFT, _TOP, _COLUMN, _LINE = 56, 780, 110, 18


def table_pdf(title: str, rows: Sequence[Sequence[str]]) -> bytes:
    """The text must be Latin-1."""
    texts = [_text(_LEFT, _TOP, title, 14)] + [
        _text(_LEFT + _COLUMN * column, _TOP - _LINE * (line + 2), cell, 10)
        for line, row in enumerate(rows)
        for column, cell in enumerate(row)
    ]
    content = "\n".join(texts)
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Count 1 /Kids [3 0 R] /MediaBox [0 0 595 842] >>",
        f"<< /Type /Page /Parent 2 0 R /Contents 4 0 R /Resources << /Font << /F1 {font} >> >> >>",
        f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
    ]
    file, offsets = "%PDF-1.7\n", []
    for number, source in enumerate(objects, 1):
        offsets.append(f"{len(file):010} 00000 n \n")
        file += f"{number} 0 obj\n{source}\nendobj\n"
    size = len(objects) + 1
    index = f"xref\n0 {size}\n0000000000 65535 f \n{''.join(offsets)}"
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(file)}\n%%EOF\n"
    return (file + index + trailer).encode("latin-1")


def _text(x: int, y: int, text: str, size: int) -> str:
    escaped = text.translate({ord(char): f"\\{char}" for char in "\\()"})
    return f"BT /F1 {size} Tf {x} {y} Td ({escaped}) Tj ET"
