"""Reads dates as markets write them. An ambiguous date is not read without a format.

`words` replaces the words of any language by markers, and `expressions` finds dates and ranges in
the marked text. `cells` reads a text that is one date, and `search` finds the dates in a title.
"""

from marketday.clean.dates.cells import date_formats, parse_date
from marketday.clean.dates.search import FoundDate, find_date, find_dates
from marketday.clean.dates.words import weekdays_in

__all__ = ["FoundDate", "date_formats", "find_date", "find_dates", "parse_date", "weekdays_in"]
