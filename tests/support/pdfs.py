"""Makes small PDFs. Rows are written as "Onion|kg|1.50", and y is measured from the top."""

import io

from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Table

WIDTH, HEIGHT = 600, 800
CHINESE = "STSong-Light"
GRID = ("GRID", (0, 0), (-1, -1), 0.5, "black")

pdfmetrics.registerFont(UnicodeCIDFont(CHINESE))


class Pdf:
    def __init__(self, font="Helvetica", **options):
        self.font = font
        self.canvas = Canvas(io.BytesIO(), (WIDTH, HEIGHT), invariant=True, **options)

    def text(self, x, y, text, align="<", size=10, **options):
        """Text that starts with "*" is bold. `align` is "<", "^" or ">"."""
        self.canvas.setFont(f"{self.font}-Bold" if text.startswith("*") else self.font, size)
        draw = {"<": "drawString", "^": "drawCentredString", ">": "drawRightString"}[align]
        getattr(self.canvas, draw)(x, HEIGHT - y, text.removeprefix("*"), **options)
        return self

    def rows(self, rows, columns="<50 >250 >320 >390 >460", top=100, step=14):
        """A table with no rules. Each of `columns` is an alignment and an x."""
        for number, row in enumerate(rows):
            for cell, column in zip(row.split("|"), columns.split(), strict=False):
                self.text(int(column[1:]), top + number * step, cell, column[0])
        return self

    def table(self, rows, *style, x=50, top=100, widths=None):
        """A table with reportlab's layout and its style commands."""
        font = ("FONTNAME", (0, 0), (-1, -1), self.font)
        table = Table([row.split("|") for row in rows], widths, style=[font, *style])
        _, height = table.wrapOn(self.canvas, WIDTH, HEIGHT)
        table.drawOn(self.canvas, x, HEIGHT - top - height)
        return self

    def line(self, left, top, right, bottom):
        self.canvas.line(left, HEIGHT - top, right, HEIGHT - bottom)
        return self

    def scan(self):
        self.canvas.drawImage(ImageReader(Image.new("L", (8, 8), 200)), 0, 0, WIDTH, HEIGHT)
        return self

    def next_page(self):
        self.canvas.showPage()
        return self

    def content(self):
        return self.canvas.getpdfdata()


def with_font(font, stream):
    """A PDF with a font that reportlab cannot write. The stream calls it /F."""
    return (
        "%PDF-1.4\n1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj\n"
        "2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj\n"
        f"3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 {WIDTH} {HEIGHT}] /Contents 4 0 R\n"
        f"/Resources <</Font <</F <</Type /Font {font}>> >> >> >> endobj\n"
        f"4 0 obj <</Length {len(stream)}>> stream\n{stream}\nendstream endobj\n"
        "trailer <</Root 1 0 R>>\n%%EOF"
    ).encode()


def in_script(rows, *, right_to_left=False):
    """A table in any script. Its glyphs have Unicode names, but no shapes are needed."""
    letters = sorted({letter for letter in "".join(rows) if not letter.isascii()})
    names = " ".join(f"/uni{ord(letter):04X}" for letter in letters)
    font = (
        "/Subtype /Type1 /BaseFont /Mono /FirstChar 0 /LastChar 255 "
        f"/Widths [{'500 ' * 32} 250 {'500 ' * 223}] /Encoding <</Differences [128 {names}]>>"
    )
    commands = []
    for number, row in enumerate(rows):
        for column, cell in enumerate(row.split("|")):
            shown = cell[::-1] if right_to_left and not cell.isascii() else cell
            codes = bytes(128 + letters.index(c) if c in letters else ord(c) for c in shown)
            x = 400 - 100 * column - 5 * len(cell) if right_to_left else 50 + 100 * column
            commands.append(f"BT /F 10 Tf {x} {700 - 14 * number} Td <{codes.hex()}> Tj ET")
    return with_font(font, "\n".join(commands))
