"""Finds where the date is: in a column, in the headers, or in the text around the table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from itertools import pairwise

from marketday.clean import find_dates, parse_date
from marketday.errors import UsageError
from marketday.extract.cell_kinds import is_number, is_year
from marketday.extract.headings import find_headings
from marketday.extract.partial_dates import DAY_AS_NAME, complete_date, day_in_month, is_bare
from marketday.infer_layout.choose_table import TableProfile
from marketday.infer_layout.cross_tab import CrossTabProfile
from marketday.infer_layout.date_columns import assign_date_column, is_full_date
from marketday.infer_layout.date_format import choose_format
from marketday.infer_layout.date_in_text import YEAR, pick_date
from marketday.infer_layout.draft import LayoutDraft
from marketday.infer_layout.hints import column_option
from marketday.option_names import option

_DAY_AND_MONTH = r"(?<![\d/.])\d\d?/\d\d?(?![\d/.])"
_MONTH_AND_YEAR = "%b-%y"
_MAX_COMPARED_DATES = 4
_ALMOST_A_YEAR = 300


def find_date_source(draft: LayoutDraft) -> None:
    hints, across = draft.hints, draft.profile.across
    in_headers = [header.date for header in across.prices] if across and across.is_dated else []
    if draft.may_assign("date"):
        assign_date_column(
            draft, needs_year=bool(in_headers) and not all(map(is_full_date, in_headers))
        )
    if hints.date:
        draft.values["date"] = hints.date.isoformat()
    texts = [*filter(None, in_headers), *_row_dates(draft)]
    if _are_months_and_years(draft, texts):
        draft.table["date_format"] = _MONTH_AND_YEAR
        draft.explain("table.date_format", "Dates are a month and a year", texts[0])
    elif texts or draft.has("date"):
        headers = [h.column.header for h in across.prices if h.date] if across else []
        choose_format(draft, [*texts, *re.findall(_DAY_AND_MONTH, " ".join(headers))])
    format = draft.date_format
    lacks_year = any(_is_partial(text, format) for text in set(texts[:500]))
    is_split = in_headers and draft.has("date")  # such as years down and months across
    # Among dated columns, only one such as "Today" may take the document's date.
    is_today = across and any(not h.date and h.meanings & {"value", "price"} for h in across.prices)
    is_most = 2 * in_headers.count("") < len(in_headers)
    is_given = draft.has("date") or (is_most and not is_today)
    reference = str(hints.date or "")
    if hints.date and is_given and not lacks_year:
        draft.warnings.append(
            f"The table has its own dates, so {option('date')} only fills empty cells."
        )
    elif (
        not hints.date
        and not is_split
        and (lacks_year or not is_given or any(map(is_year, in_headers)))
    ):
        by_sheet = "" if lacks_year else _day_of_sheet(draft)
        reference = by_sheet or pick_date(draft, for_year=lacks_year)
        if not reference:
            _without_date(draft, texts[0] if lacks_year else "")
    if (
        across
        and in_headers
        and not is_split
        and _compares_dates(across, reference, draft.date_format)
    ):
        draft.across["latest"] = True
        draft.explain(
            "table.across.latest", "Only the latest date is read; the others are for comparison"
        )


def _is_partial(text: str, format: str | None) -> bool:
    return is_bare(text) or (not is_full_date(text, format) and any(find_dates(text, format)))


def _day_of_sheet(draft: LayoutDraft) -> str:
    """Sets `values.date` for a month's workbook that has a sheet for each day."""
    month, name = draft.document.response.context.get("link_month", ""), _name(draft.parts[0])
    if draft.format.name != "sheet" or not (day := day_in_month(name, month)):
        return ""
    # Sheets "1" and "2" may also be the parts of one list. Those have other products.
    labels = [
        {text for row in table.rows for text in row if not is_number(text)}
        for table in draft.siblings
        if day_in_month(_name(table), month)
    ]
    is_repeated = any(2 * len(one & other) > len(one) for one, other in pairwise(labels))
    if name.isdecimal() and not is_repeated:
        return ""
    pick = {"title": "table", "pattern": DAY_AS_NAME}
    draft.set_value("date", pick, name, "the sheet's name, in the month that its link names")
    return str(day)


def _name(table: TableProfile) -> str:
    return table.candidate.grid.title.strip()


def _without_date(draft: LayoutDraft, example: str) -> None:
    link = draft.document.response.context
    if link.get("link_reference" if example else "link_date"):
        draft.set_value("date", "{link_date}", link["link_date"], "the link to each document")
        if not (example or link["link_is_named"]):
            draft.warnings.append(
                "The documents show no date, so each gets the date beside its link or in its URL, "
                f"such as {link['link_date']}. Check that this is not a later day of posting."
            )
        return
    if example:
        raise UsageError(
            f'The date "{example}" has no year. Give a date of the same period with '
            f"{option('date')}, or the form of the dates with {option('date_format')}."
        )
    if draft.latest:
        draft.set_value("date", {"latest": True}, draft.latest, "the table before")
    elif draft.document.is_listed:
        raise UsageError(
            f'No date with a year was found in the document, or in its link "{link["link_text"]}". '
            f"If a column has it, name that with {column_option('date')}"
        )
    elif draft.document.is_file:
        raise UsageError(
            f"No date was found. Give it with {option('date')}, "
            f"or name its column with {column_option('date')}"
        )
    else:
        draft.values["date"] = "{today}"
        draft.comments["values.date"] = "the page shows no date"
        draft.warnings.append("The page shows no date, so rows get the date of the crawl.")


def _row_dates(draft: LayoutDraft) -> list[str]:
    profile = draft.profile
    if "date" in draft.columns:
        is_plain = draft.columns["date"].keys().isdisjoint(("join", "pattern"))
        return [*dict.fromkeys(filter(None, profile.cells(draft.used["date"])))] if is_plain else []
    headings = find_headings(profile.rows).values() if draft.has("date") else ()
    return [text[found.start : found.end] for text in headings for found in find_dates(text)]


def _are_months_and_years(draft: LayoutDraft, texts: Sequence[str]) -> bool:
    """Whether "Oct-24" is a month. It is a day if the document has a date near such a day."""
    if draft.hints.date_format or not texts:
        return False
    if not all(re.fullmatch(r"[^\W\d]+[-' ]+\d\d", text) for text in texts[:500]):
        return False
    months = [parse_date(text, _MONTH_AND_YEAR) for text in texts]
    years = {
        int(y) for s in draft.snippets if s.label != "created" for y in re.findall(YEAR, s.text)
    }
    if not all(months) or len({month.month for month in months if month}) < min(2, len(texts)):
        return False
    return not years or max(month.year for month in months if month) in years


def _compares_dates(across: CrossTabProfile, reference: str, format: str | None) -> bool:
    """Earlier dates are not quotes if they have fewer prices, or are a year ago beside a change."""
    roles: defaultdict[str, defaultdict[date, int]] = defaultdict(lambda: defaultdict(int))
    for header in across.prices:
        if day := complete_date(header.date or reference, reference, format):
            roles[header.name][day] += 1
    has_change = any("change" in header.meanings for header in across.headers)
    return any(
        1 < len(days) <= _MAX_COMPARED_DATES
        and (
            min(days.values()) < days[max(days)]
            or (has_change and (max(days) - min(days)).days > _ALMOST_A_YEAR)
        )
        for days in roles.values()
    )
