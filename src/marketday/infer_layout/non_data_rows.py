"""Finds the rows that are not quotes: totals, tags, notes, pagination links and ends of names."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise

from marketday.extract.data_rows import continues_name, shares_name
from marketday.extract.grid import Line, lone_cell
from marketday.extract.packed import selected
from marketday.infer_layout import find_header, header_words, picks
from marketday.infer_layout.draft import LayoutDraft

_TOTAL = re.compile(
    rf"(?:{header_words.PHRASES['total'].removeprefix('(?x)')})\s*[:：]?", re.I | re.X
)
_STATISTICS = {"low", "avg", "high"}
_PERIODS = {"value", "previous", "week", "month", "year"}
_MAX_NAME_LENGTH = 30
_MAX_ROWS = 2_000


def find_non_data_rows(draft: LayoutDraft) -> None:
    """Sets `table.wrapped` and `table.skip`, and removes those rows from the profile."""
    _find_wrapped_names(draft)
    skip = dict([*_total_patterns(draft), *_note_patterns(draft)])
    if skip:
        draft.table["skip"] = [*skip]
        rows = draft.profile.rows
        for pattern, example in skip.items():
            before, search = len(rows), re.compile(pattern).search
            rows = selected(rows, (not search(_row_text(row)) for row in rows))
            if skipped := before - len(rows):
                which = "1 row that is" if skipped == 1 else f"{skipped} rows that are"
                draft.explain("table.skip", f"Skipped {which} not price data", example)
        draft.profile = replace(draft.profile, rows=rows)


def _find_wrapped_names(draft: LayoutDraft) -> None:
    rows = draft.profile.rows
    pairs = [(n, row, above) for n, (above, row) in enumerate(pairwise(rows[:_MAX_ROWS]), 1)]
    ends = {n for n, row, above in pairs if continues_name(row, above)}
    if any(header_words.has("remark", _row_text(rows[n])) for n in ends):
        return
    if first := min(ends | {n for n, row, above in pairs if shares_name(row, above)}, default=0):
        draft.table["wrapped"] = True
        draft.explain("table.wrapped", "Some names go on in the next row", _row_text(rows[first]))
        draft.profile = replace(
            draft.profile, rows=[r for n, r in enumerate(rows) if n not in ends]
        )


def _total_patterns(draft: LayoutDraft) -> Iterator[tuple[str, str]]:
    profile = draft.profile
    if profile.rows and find_header.is_tags(profile.rows[0]):
        yield r"^#\S+ #", _row_text(profile.rows[0])
    if profile.rows and not _row_text(profile.rows[0]).strip("-–=:+ "):
        yield "^[-–=:+ ]+$", _row_text(profile.rows[0])
    for row in filter(find_header.is_codes, profile.rows[:2]):
        yield f"^{re.escape(' '.join(_row_text(row).split()[:3]))}(?: |$)", _row_text(row)
    index = re.compile(header_words.PHRASES["headers"]["index"])
    labels = (text for column in profile.columns if column.is_text for text in column.filled)
    yield from ((index.pattern, text) for text in islice(filter(index.search, labels), 1))
    firsts = {next(filter(None, row)) for row in profile.rows}
    totals = set(filter(_TOTAL.fullmatch, firsts))
    if len(firsts) <= _MAX_ROWS:
        counts = Counter(next(filter(None, row)) for row in profile.rows if not lone_cell(row))
        rare = (label for label, count in counts.items() if count <= counts.total() / 2)
        totals.update(filter(_is_summary, rare))
    if profile.across and profile.across.row_roles:
        totals.difference_update(profile.across.row_roles.filled)
    for text in sorted(totals):
        # With more words it is another name, such as "Average Wholesale Prices".
        longer = any(text != first and first.startswith(f"{text} ") for first in firsts)
        yield "^" + picks.literal(text) + (r"(?: [^A-Za-z]|$)" if longer else "(?: |$)"), text
    for column in (
        profile.fields[name] for name in ("product", "market") if name in profile.fields
    ):
        for text in sorted(
            filter(_TOTAL.fullmatch, set(profile.cells(column)) if column.index else ())
        ):
            pattern = rf" {picks.literal(text)} "
            hit = (row for row in profile.rows if re.search(pattern, _row_text(row)))
            if all(text in row[column.index : column.index + 1] for row in hit):
                yield pattern, text


def _is_summary(label: str) -> bool:
    """Whether a row's label is like "% change", "Highest price" or "Same period last year"."""
    meanings, unknown = header_words.parse_header(label)
    is_statistic = meanings & _STATISTICS and meanings <= _STATISTICS | _PERIODS | {"price"}
    return (
        bool(is_statistic and len(meanings) > 1 and not unknown)
        or header_words.names_other_figures(label)
        or header_words.has("earlier_period", label)
    )


def _note_patterns(draft: LayoutDraft) -> Iterator[tuple[str, str]]:
    """One-cell rows that look like a note or pagination, or end a table and name no product."""
    for part in draft.parts:
        last = next((n for n in reversed(range(len(part.rows))) if not lone_cell(part.rows[n])), -1)
        titles = {lone_cell(line) for line in part.above[:-1]}
        prices = {column.index for column in part.prices}
        for n, row in enumerate(part.rows):
            text = lone_cell(row)
            if not text or last < 0 or draft.vocabulary.commodity(text):
                continue
            if "wrapped" in draft.table and n and continues_name(row, part.rows[n - 1]):
                continue
            if part.candidate.node and header_words.has("pager", text):
                yield header_words.PHRASES["pager"], text
            elif (
                header_words.has("note", text)
                or text in titles
                or (row.index(text) in prices and not any(map(str.isdecimal, text)))
                or (n > last and not _may_be_quote(draft, row))
            ):
                start = " ".join(text.split())[:_MAX_NAME_LENGTH]
                yield (
                    f"^{picks.literal(start)}{'$' if len(start) < _MAX_NAME_LENGTH else ''}",
                    text,
                )


def _may_be_quote(draft: LayoutDraft, row: Line) -> bool:
    """A product with no price, or the start of a row in a file that was cut short."""
    text, product = lone_cell(row) or "", draft.profile.fields.get("product")
    if len(text) > _MAX_NAME_LENGTH or re.search("[:：]", text):
        return False
    if draft.format.has_elements and len(row) == 1:
        return False
    return len(row) == 1 or bool(product and text in row[product.index : product.index + 1])


def _row_text(row: Line) -> str:
    return " ".join(filter(None, row))
