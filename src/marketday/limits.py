"""How much a site or a file may ask of marketday. `docs/limits.md` is the manual of these."""

from typing import Final

MAX_BODY_BYTES: Final = 256 * 2**20
"""Bytes of a response or a file, as it comes and once it is unpacked."""
MAX_WORKBOOK_BYTES: Final = 4 * MAX_BODY_BYTES
"""A sheet's XML is many times the size of its cells."""
MAX_TOML_BYTES: Final = 16 * 2**20

MAX_DATA_DEPTH: Final = 100
"""Levels of JSON or XML."""
MAX_HTML_DEPTH: Final = 2_000
"""Far more, since a page that forgets an end tag in each row gets deeper with each."""
MAX_REOPENED_TAGS: Final = 1_000_000
"""Copies that the parser makes of tags such as <font> that were left open."""
MAX_ATTRIBUTES: Final = 10_000

MAX_COLUMNS: Final = 16_384
MAX_CELLS: Final = 30_000_000
"""Of a sheet, filled or not; and of any other table, those that its rows leave empty."""
MAX_COLSPAN: Final = 1_000
MAX_SPANNED_CELLS: Final = 5_000_000
"""Places that spanning and merged cells cover."""
MAX_VALUE_LENGTH: Final = 1_000
"""Characters of a date, a number or a unit."""

MAX_REDIRECTS: Final = 10
MAX_PAGES: Final = 2**21
MAX_RETRY_AFTER: Final = 900
"""Seconds that a site may ask a crawl to pause for."""

PATTERN_SECONDS: Final = 2.0
"""For a user's regular expression on one page, and as much again for each million characters."""
