"""Finds the columns that give each row of a price index its month."""

import re
from collections.abc import Sequence

from marketday.clean import date_formats
from marketday.clean.text import fold
from marketday.cpi.series import parse_month
from marketday.errors import UsageError
from marketday.extract.cell_kinds import is_year
from marketday.extract.grid import Line, header_key
from marketday.infer_layout.hints import column_option

YEAR_WORDS = ("year", "年", "年份", "年度", "año", "ano", "année", "jahr", "tahun", "mwaka")
_MONTH_WORDS = ("month", "mon", "period", "月", "月份", "mes", "mês", "mois", "bulan", "mwezi")
_PERIOD = re.compile(r"period|month|monat|mois|\bmes\b|\bref|月|统计|报告期")
_OTHER_DATE = re.compile(
    r"releas|publi|updat|revis|modif|issued|vintage|realtime|download|retriev|\bbase|veroffentl"
    r"|actualiz|mise a jour|发布|公布|更新|修订|基期"
)

Dates = tuple[int, ...]
"""The column of the months, after that of the years if there is one."""


def is_month(text: str) -> bool:
    return not re.fullmatch(r"\d{5}[.,]\d+", text) and bool(
        parse_month(text) or date_formats([text])
    )


def date_columns(header: Line, row: Line, given: Sequence[int] | None) -> list[Dates]:
    """Each way to read the row's month. `given` are the columns that the user named."""
    months = range(len(row)) if given is None else given
    whole = [n for n in months if is_month(row[n])]
    # 44927 is a date to a spreadsheet, but may be an index, so a written date comes first.
    serial = [n for n in whole if re.fullmatch(r"\d{5}", row[n])]
    years = (
        n for n, text in enumerate(row) if header_key(header[n]) in YEAR_WORDS and is_year(text[:4])
    )
    named = [n for n in months if given or header_key(header[n]) in _MONTH_WORDS]
    worded = [n for n in months if re.search(r"[^\W\d]", row[n])]
    pairs = ((year, n) for year in years for n in (*named, *worded) if n not in whole)
    joined: list[Dates] = [(y, m) for y, m in pairs if parse_month(f"{row[y]} {row[m]}")]
    return [(n,) for n in whole if n not in serial] + joined[:1] or [(n,) for n in serial[:1]]


def choose_dates(
    header: Line, columns: Sequence[Line], found: Sequence[Dates]
) -> tuple[Dates, list[str]]:
    """The month that the figures are for, and a sentence about the choice if there was one."""

    def names(some: Sequence[Dates]) -> str:
        return ", ".join(f'"{header[dates[-1]]}"' for dates in some)

    def agree(some: Sequence[Dates]) -> bool:
        rows = (zip(*(columns[n] for n in dates), strict=True) for dates in some)
        return len({tuple(parse_month(" ".join(cells)) for cells in each) for each in rows}) == 1

    own = [dates for dates in found if not _OTHER_DATE.search(fold(header[dates[-1]]))]
    periods = [dates for dates in own if _PERIOD.search(fold(header[dates[-1]]))]
    choice = column_option("month", "HEADER")
    if not (chosen := next(filter(agree, (own, periods)), None)):
        raise UsageError(
            f"It is not clear which month each figure is for: its dates are {names(found)}. "
            f"Name the column with {choice}."
        )
    others = names([dates for dates in found if dates != chosen[0]])
    note = f"The month is read from {names(chosen[:1])}, not {others}. {choice} chooses another."
    return chosen[0], [note] if others else []


def check_years(years: Line, months: Line) -> None:
    """Refuse a year that runs on past December, as a fiscal year or an empty cell can."""
    year, previous = "", None
    for written, text in zip(years, months, strict=True):
        year = written or year
        if not (month := parse_month(f"{year} {text}")):
            continue
        max_step = 10 if written else 6  # rows that are sorted as text go from 12 to 2
        if (
            previous
            and previous.year == month.year
            and abs(month.month - previous.month) > max_step
        ):
            raise UsageError(
                f'"{text}" follows {previous:%Y-%m}, but has no new year. Write the calendar year '
                "in each row."
            )
        previous = month
