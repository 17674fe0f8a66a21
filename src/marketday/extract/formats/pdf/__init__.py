"""PDF files: from positioned characters and drawn lines to lines of text and grids.

1. `pages` reads each page's words and shapes. Only it calls pdfium.
2. `rules` turns the shapes into horizontal and vertical lines.
3. `text` joins words into phrases, and phrases into lines.
4. `regions` finds the lines that form each table.
5. `columns`, `rows` and `tables` divide a region into cells.
6. `joining` joins the tables that continue over pages, and moves running text out of their way.
"""

from marketday.extract.formats.pdf.format import PdfFormat

__all__ = ["PdfFormat"]
