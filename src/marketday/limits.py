"""Limits on the size and shape of what marketday reads. `docs/limits.md` documents them."""

from typing import Final

MAX_BODY_BYTES: Final = 256 * 2**20
"""Bytes of a response or a file, both before and after unpacking."""
MAX_WORKBOOK_BYTES: Final = 4 * MAX_BODY_BYTES
"""Higher, because a sheet's XML is many times larger than its cells."""
MAX_OFFICE_XML_BYTES: Final = 64 * 2**20
"""The XML of a Word document, or a workbook's list of sheets. Lower, because it is parsed whole."""
MAX_ZIP_BYTES: Final = MAX_BODY_BYTES
"""All the files of a zip that a user inspects or imports, unpacked."""
MAX_ZIP_MEMBERS: Final = 1_000
MAX_ZIP_DEPTH: Final = 3
"""Levels of zips and gzips inside each other, including the outermost."""
MAX_TOML_BYTES: Final = 16 * 2**20
MAX_CAPTURE_BYTES: Final = MAX_BODY_BYTES
"""A HAR or cURL file, and all the replies that a browser records."""
MAX_REPLAYED_REQUESTS: Final = 20
"""Requests of a capture that are sent again to find the one with the prices."""

MAX_DATA_DEPTH: Final = 100
"""Levels of JSON or XML."""
MAX_HTML_DEPTH: Final = 2_000
"""Much higher, because a page that omits an end tag in each row gets deeper with each row."""
MAX_REOPENED_TAGS: Final = 1_000_000
"""Copies that the parser makes of tags such as <font> that were left open."""
MAX_ATTRIBUTES: Final = 10_000
MAX_STYLE_RULES: Final = 1_000
"""Selectors of a page's <style> that hide text. Later ones are ignored."""

MAX_COLUMNS: Final = 16_384
MAX_CELLS: Final = 30_000_000
"""All cells of a sheet. For any other table, the empty cells that pad its short rows."""
MAX_COLSPAN: Final = 1_000
MAX_SPANNED_CELLS: Final = 5_000_000
"""Positions covered by spanning and merged cells."""
MAX_ROWS_TEXT: Final = 100_000_000
"""Characters in all rows of a table, with the headers and titles that are copied into them."""
MAX_MEAN_ROW_TEXT: Final = 2_000
"""A table may pass MAX_ROWS_TEXT if its rows have at most this many characters on average."""
MAX_VALUE_LENGTH: Final = 1_000
"""Characters of a date, a number or a unit."""

MAX_PDF_PAGES: Final = 500
MAX_PDF_CHARACTERS: Final = 2_000_000
MAX_PDF_SHAPES: Final = 2_000_000
"""Lines, areas, images and pieces of text. Each dot of a dotted line can be a shape."""
MAX_PDF_PAGE_ITEMS: Final = 100_000
"""Characters of one page, and also its shapes."""
MAX_DRAWN_CELLS: Final = 20_000
"""Cells of each table that `inspect --show` draws."""
MAX_DRAWN_TEXT_LENGTH: Final = 300

MAX_REDIRECTS: Final = 10
MAX_PAGES: Final = 2**21
MAX_RETRY_AFTER: Final = 900
"""The longest pause, in seconds, that a site may request."""

PATTERN_SECONDS: Final = 2.0
"""For a user's regular expression on one page, plus the same for each million characters."""
