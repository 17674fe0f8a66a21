"""Refuses a file of a price index that would give wrong prices, and names what is not read."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from decimal import Decimal
from itertools import chain, pairwise

from dateutil.rrule import MONTHLY, rrule

from marketday.clean import currency_of, extra_cells
from marketday.clean.numbers import is_placeholder, parse_rate
from marketday.clean.text import fold
from marketday.cpi.series import month_list, month_number, parse_month
from marketday.errors import UsageError
from marketday.extract import Document, extract
from marketday.extract.cells import read_tables, uncut_grids
from marketday.extract.grid import Line, lone_cell, table_titles
from marketday.extract.layout import Layout, Table
from marketday.infer_layout import cpi_headers
from marketday.infer_layout.cpi_months import is_month
from marketday.localized import name_list
from marketday.option_names import option

_COUNTRY = re.compile(r"country|area|iso3|location|geo|pais|pays|国家|地区|currency|币种|货币")
_ITEM = re.compile(
    r"\b(?:item|indicator|series|product|category|group|division|coicop|measure|subject|unit)"
    r"|项目|指标|类别|分类"
)
_BASE = re.compile(r"(?:index )?bas(?:e|is)(?:[ _]?(?:year|per|period|jahr))?|基期|基年")
_LONGER_PERIOD = re.compile(
    r"\d{4}年?|.*(?:annual|total|average|mean|year|quarter|half|q[1-4]|m13|全年|平均|季度|累计|\d-\d+月).*"
)
_MAX_INFLATION = 50
"""Figures below this may be percentages."""
_MAX_FALL, _MAX_SHARE_OF_FALLS = Decimal("0.98"), 0.1
"""Prices rarely fall by 2% in a month, while a rate of inflation often does."""
_NEAR_100 = (95, 110)
_ADVICE = (
    "Real prices need the level of prices on a fixed base, such as 2020=100 (定基指数). "
    "Nothing was imported."
)

_Fields = Mapping[str, Sequence[str]]


def check_cpi(document: Document, layout: Layout) -> list[str]:
    """Return warnings. Raise UsageError if the file is not one index of prices."""
    fields, table = extract(document, layout).fields, layout.table
    if not fields.get("avg"):
        return []
    labels = _labels(fields, table)
    _check_one_series(labels, fields["currency"])
    is_fixed = _check_headers(document, layout, labels)
    values, skipped = _read_values(fields, table, labels)
    if not values:
        raise UsageError("No row has both a month and an index. An index must be monthly.")
    _check_monthly(sorted(values), fields["date"])
    warnings = [] if is_fixed else [*_check_level([values[month] for month in sorted(values)])]
    if skipped:
        warnings.append(f"These rows are not months, and are skipped: {name_list(skipped)}.")
    listed = [*filter(None, (parse_month(text, table.date_format) for text in fields["date"]))]
    every = {moment.date() for moment in rrule(MONTHLY, min(listed), until=max(listed))}
    if gaps := every - values.keys():
        warnings.append(f"It has no index for {month_list(gaps)}.")
    return warnings


def _labels(fields: _Fields, table: Table) -> dict[str, set[str]]:
    """The texts of the months' other columns, by header. Numbers are left out, except bases."""
    found = defaultdict(set)
    for label, extra in zip(fields["date"], fields.get("extra", ()), strict=False):
        cells = extra_cells(extra) if parse_month(label, table.date_format) else {}
        for header, text in cells.items():
            is_label = re.search(r"[^\W\d]|^%$|=", text) or _BASE.fullmatch(fold(header))
            if is_label and not is_placeholder(text):
                found[header].add(text)
    return found


def _check_one_series(labels: Mapping[str, set[str]], currencies: Sequence[str]) -> None:
    for header, texts in [*labels.items(), ("currency", set(currencies))]:
        name = fold(header)
        kinds = {
            "countries or places": _COUNTRY.search(name),
            "bases": _BASE.fullmatch(name) or len(cpi_headers.base_years(texts)) > 1,
            "items": _ITEM.search(name),
        }
        if len(texts) > 1 and (kind := next(filter(kinds.get, kinds), None)):
            raise UsageError(
                f'It has several {kind}: "{header}" is {name_list(sorted(texts))}. Keep the rows '
                "of one, and import each on its own."
            )
        is_code = name == "currency" and re.fullmatch("[A-Z]{3}", text := min(texts))
        if is_code and (currency_of(text) or text) != currencies[0]:
            raise UsageError(f"Its currency is {text}, not {currencies[0]}.")


def _check_headers(document: Document, layout: Layout, labels: Mapping[str, set[str]]) -> bool:
    """Refuse figures that are called changes. Return whether a fixed base is stated."""
    table = layout.table
    reading = read_tables(document.opened(table.member, table.encoding), layout)[0]
    columns, data = reading.columns, reading.data
    header = " ".join(columns.header[n] for n, field in columns.used.items() if field == "avg")
    notes = _notes(document, table, data.rows)
    titles = table_titles(reading.grid, [*data.skipped, *data.above, *filter(lone_cell, notes)])
    own = [header, *(min(texts) for texts in labels.values() if len(texts) == 1)]
    changes = [*filter(cpi_headers.is_change, own)]
    if not any(map(cpi_headers.has_fixed_base, own)):  # a title may be that of other columns too
        if len(bases := cpi_headers.base_years([*titles, *chain(*notes)])) > 1:
            raise UsageError(
                f"It states several bases: {name_list(bases)}. Keep the rows of one. If all are "
                'on one base, name it in the header, as in "CPI (2020=100)".'
            )
        changes += filter(cpi_headers.has_moving_base, titles)
        if not any(map(cpi_headers.names_index, own)):
            changes += filter(cpi_headers.is_change, titles)
    if changes:
        raise _not_an_index(changes[0])
    return any(map(cpi_headers.has_fixed_base, [*own, *titles]))


def _notes(document: Document, table: Table, rows: Sequence[Line]) -> list[Line]:
    """The rows with no month, among and under those of the table. An empty row may end it."""
    sheets = (
        uncut_grids(document.opened(table.member, table.encoding), table) if table.matching else ()
    )
    last = rows[-1]
    below = (sheet.rows[sheet.rows.index(last) :] for sheet in sheets if last in sheet.rows)
    return [line for line in chain(rows, *below) if not any(map(is_month, line))]


def _not_an_index(text: str) -> UsageError:
    return UsageError(f'"{text}" means changes against an earlier month, not an index. {_ADVICE}')


def _read_values(
    fields: _Fields, table: Table, labels: Mapping[str, set[str]]
) -> tuple[dict[date, Decimal], list[str]]:
    """The index of each month, and the labels of the rows of years and quarters."""
    values, skipped = dict[date, Decimal](), []
    rejections = fields.get("rejection") or [""] * len(fields["date"])
    for label, text, rejection in zip(fields["date"], fields["avg"], rejections, strict=True):
        month = parse_month(label, table.date_format)
        is_remark = not month and bool(re.search(r"[^\W\de]|=|^\W+$", text))
        is_remark |= not month and not values and bool(re.search(r"\d[-/]\d", text))  # a date
        if is_remark and not values and cpi_headers.is_change(text):  # a row of units
            raise _not_an_index(text)
        if is_remark or is_placeholder(text):
            continue
        if rejection:
            raise UsageError(f"{label}: {rejection}. Correct it, or put its values in quotes.")
        if not month:
            if not _LONGER_PERIOD.fullmatch(fold(label)):
                raise UsageError(
                    f'"{label}" is not a month, but has the index {text}. Write it as 2023-01, '
                    f"or give {option('date_format')}."
                )
            skipped.append(label)
        elif (value := _value(label, text, table)) and values.setdefault(month, value) != value:
            kinds = [f'"{header}"' for header, texts in labels.items() if len(texts) > 1]
            raise UsageError(
                f"It has two values for {month:%Y-%m}: {float(values[month]):g} and {text}. Keep "
                f"the rows of one index{f' (see {name_list(kinds)})' * bool(kinds)}, with one row "
                "for each month."
            )
    return values, skipped


def _value(label: str, text: str, table: Table) -> Decimal | None:
    try:
        return parse_rate(text, table.decimal)
    except ValueError:
        if re.fullmatch(r"[-−].*\d|[0.,]+|.*%", text):
            problem = f"but an index is above zero and has no % sign. {_ADVICE}"
        else:
            problem = "which is not a number. Correct it, or leave it empty."
        raise UsageError(f'{label} has "{text}", {problem}') from None


def _check_monthly(months: Sequence[date], labels: Sequence[str]) -> None:
    """Two months far apart may be an addition, unless they are written as days."""
    step = math.gcd(*(month_number(b) - month_number(a) for a, b in pairwise(months)))
    has_days = any(re.search(r"\d+\W\w+\W\d+", label) for label in labels)
    if step and step % 3 == 0 and (len(months) > 2 or has_days):
        raise UsageError(
            f"Its figures are {step} months apart, so they seem to be for quarters or years. An "
            "index must be monthly."
        )


def _check_level(values: Sequence[Decimal]) -> Iterator[str]:
    """With no stated base, only the figures can show that they are changes."""
    low, high = min(values), max(values)
    span = f"Its figures are all between {float(low):g} and {float(high):g}"
    if high < _MAX_INFLATION:
        falls = sum(later < value * _MAX_FALL for value, later in pairwise(values))
        if falls > _MAX_SHARE_OF_FALLS * len(values):
            raise UsageError(f"{span}, and often fall, as rates of inflation do. {_ADVICE}")
        yield f"{span}. Check that they are an index, and not rates of inflation."
    elif _NEAR_100[0] <= low and high <= _NEAR_100[1] and len(values) > 12:
        yield (
            f"{span}. Check that they have a fixed base: figures against the previous year or "
            "month (上年同月=100, 上月=100) give wrong real prices."
        )
