"""PDF files: from positioned characters and drawn lines to lines of text and grids.

1. `pages` reads each page's characters and shapes with pdfium, and `words` joins the characters.
2. `layout` divides a page into texts and tables:
   - `rules` turns the shapes into horizontal and vertical lines;
   - `text` joins words into phrases, and phrases into lines;
   - `panels` separates things that are side by side;
   - `regions` finds the lines that form each table;
   - `tables` divides a region into cells, using `columns`, `rows` and `spans`.
3. `joining` joins the tables that continue over pages, and moves `running_text` out of their way.
"""

from marketday.extract.formats.pdf.format import PdfFormat

__all__ = ["PdfFormat"]
