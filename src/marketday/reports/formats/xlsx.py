"""A report as an Excel workbook: a sheet to read and print, long tables, and the charts' data."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Final, NamedTuple

from xlsxwriter.utility import quote_sheetname

from marketday.reports.document import (
    BarChart,
    Block,
    Cell,
    Document,
    LineChart,
    Paragraph,
    Table,
)
from marketday.reports.formats.charts import Chart, description
from marketday.reports.formats.layout import (
    CELL_PADDING,
    CHARACTER_WIDTH,
    MAX_UNSPLIT_ROWS,
    fitted_widths,
    line_count,
    natural_widths,
)
from marketday.reports.formats.workbook import Sheet, Style, Workbook, chart_height

# Sizes are in points.
_PAGE_WIDTH: Final = 504
_PAGE_HEIGHT: Final = 720
"""Less than A4 has, because a printer's rows are not exactly as high as the screen's."""
_MAX_ROW_HEIGHT: Final = 409
_PIXEL: Final = 0.75
_CHARACTER: Final = 10 * CHARACTER_WIDTH
_GRID_COLUMNS: Final = 42
"""The tables of the first sheet need different widths, so their cells span narrow columns."""
_A4: Final = 9


class _Span(NamedTuple):
    """A cell that covers the columns from `start` up to `end`."""

    start: int
    end: int
    value: Cell
    style: Style


def write_xlsx(document: Document) -> bytes:
    return _Report(document).to_bytes()


class _Report:
    def __init__(self, document: Document) -> None:
        self._document, self._book = document, Workbook(document)
        self._words, self._styles = self._book.words, _styles(self._book.colours)
        grid = [_PAGE_WIDTH / _GRID_COLUMNS] * _GRID_COLUMNS
        self._page = _Page(self._book, self._words("report_sheet"), grid)
        self._charts: list[tuple[Chart, str, int]] = []

    def to_bytes(self) -> bytes:
        self._page.add_text(self._document.title, self._styles["title"])
        self._page.add_text(self._document.subtitle, self._styles["subtitle"])
        for section in self._document.sections:
            heading = self._words.heading(section.title)
            self._page.add_text(heading, self._styles["heading"], space=10, keep=True)
            for block in section.blocks:
                self._add(block)
        self._page.set_page_breaks()
        if self._charts:
            self._insert_charts()
        return self._book.to_bytes()

    def _add(self, block: Block) -> None:
        page, styles = self._page, self._styles
        match block:
            case Paragraph():
                page.add_text(block.text, styles[block.role])
            case Table(sheet=""):
                edges = accumulate(fitted_widths(block, _PAGE_WIDTH / _CHARACTER), initial=0.0)
                page.add_text(str(self._words.caption(block)), styles["caption"], keep=True)
                page.add_table(block, _on_grid([edge * _CHARACTER for edge in edges]))
                page.add_text(block.note, styles["note"])
            case Table():
                self._add_table_sheet(block)
            case LineChart() | BarChart():
                caption = str(self._words.caption(block))
                page.add_text(caption, styles["caption"], keep=True)
                self._charts.append((block, caption, page.add_row(chart_height(block) + 4)))
                if isinstance(block, LineChart):
                    page.add_text(block.note, styles["note"])

    def _add_table_sheet(self, table: Table) -> None:
        caption = str(self._words.caption(table))
        widths = [(width + 1) * _CHARACTER for width in natural_widths(table)]
        page = _Page(self._book, table.sheet, widths)
        page.add_text(caption, self._styles["caption"])
        page.add_text(self._document.subtitle, self._styles["note"])
        page.add_text(table.note, self._styles["note"])
        head = page.add_table(table, range(len(widths) + 1), has_filter=True)
        page.sheet.freeze_panes(head + 1, 0)
        page.sheet.repeat_rows(head)
        if sum(widths) > 1.3 * _PAGE_WIDTH:
            page.sheet.set_landscape()
        pointer = self._words("see_sheet", caption=caption, sheet=page.sheet.name)
        self._page.add_text(pointer, self._styles["link"], link=page.sheet.name)

    def _insert_charts(self) -> None:
        sheet, top = self._book.add_sheet(self._words("chart_data")), 0
        _set_up_printing(sheet)
        for chart, caption, row in self._charts:
            self._book.write(sheet, top, 0, caption, {"bold": True})
            native = self._book.add_chart(chart, sheet, top + 1)
            native.set_size(
                {"width": _PAGE_WIDTH / _PIXEL - 2, "height": chart_height(chart) / _PIXEL}
            )
            options = {"description": description(chart, self._words), "y_offset": 2}
            self._page.sheet.insert_chart(row, 0, native, options)
            top += len(chart.labels) + 3


class _Page:
    """Appends rows to a sheet. It sets their heights, since Excel does not fit merged cells."""

    def __init__(self, book: Workbook, name: str, widths: Sequence[float]) -> None:
        self._book, self._widths, self.sheet = book, widths, book.add_sheet(name)
        self._rows = 0
        self._groups: list[list[float]] = [[]]
        """The heights of all rows, in groups that a page break must not split."""
        _set_up_printing(self.sheet)
        self.sheet.hide_gridlines(2)
        self.sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        for column, width in enumerate(widths):
            self.sheet.set_column_pixels(column, column, round(width / _PIXEL))

    def add_row(self, height: float, keep: bool = False) -> int:
        """`keep` puts it on the same page as the next row."""
        height = min(height, _MAX_ROW_HEIGHT)
        self.sheet.set_row(self._rows, height)
        self._groups[-1].append(height)
        if not keep:
            self._groups.append([])
        self._rows += 1
        return self._rows - 1

    def add_text(
        self, text: str, style: Style, space: float = 4, keep: bool = False, link: str = ""
    ) -> None:
        if text:
            span = _Span(0, len(self._widths), text, style | {"text_wrap": True, "valign": "top"})
            self.add_row(space, keep=True)
            self._add_cells([span], keep, link, extra_height=4)

    def add_table(self, table: Table, edges: Sequence[int], has_filter: bool = False) -> int:
        """`edges` are the sheet's columns between which the table's lie. Return its first row."""
        book, head = self._book, self._rows
        columns = list(zip(pairwise(edges), table.columns, strict=True))
        titles = [_Span(*at, c.title, book.heading_style(c.kind)) for at, c in columns]
        if has_filter:  # the buttons go below the titles, which they would otherwise hide
            titles = [title._replace(style=title.style | {"valign": "top"}) for title in titles]
        self._add_cells(titles, keep=True, extra_height=12 * has_filter)
        rule = {"bottom": 1, "bottom_color": book.colours["rule"]}
        for number, row in enumerate(table.rows, 1):
            spans = [
                _Span(*at, value, book.cell_style(value, column.kind) | rule)
                for (at, column), value in zip(columns, row, strict=True)
            ]
            self._add_cells(spans, keep=number < len(table.rows) <= MAX_UNSPLIT_ROWS)
        if has_filter:
            self.sheet.autofilter(head, 0, self._rows - 1, len(columns) - 1)
        return head

    def set_page_breaks(self) -> None:
        breaks, row, used = [], 0, 0.0
        for heights in self._groups:
            if used and used + sum(heights) > _PAGE_HEIGHT:
                breaks.append(row)
                used = 0
            row, used = row + len(heights), used + sum(heights)
        self.sheet.set_h_pagebreaks(breaks)

    def _add_cells(
        self, spans: Sequence[_Span], keep: bool, link: str = "", extra_height: float = 0
    ) -> None:
        row = self.add_row(max(map(self._height, spans)) + extra_height, keep)
        for start, end, value, style in spans:
            if end - start > 1:
                self.sheet.merge_range(row, start, row, end - 1, "", self._book.format(style))
            if link:
                self.sheet.write_url(row, start, f"internal:{quote_sheetname(link)}!A1")
            self._book.write(self.sheet, row, start, value, style)

    def _height(self, span: _Span) -> float:
        size: float = span.style.get("font_size", 10)
        width = sum(self._widths[span.start : span.end]) / (size * CHARACTER_WIDTH)
        text = span.value if isinstance(span.value, str) else ""
        return line_count(text, max(width - CELL_PADDING + 0.25, 1)) * size * 1.35 + 4


def _on_grid(edges: Sequence[float]) -> list[int]:
    """The nearest columns of the grid, with at least one between two edges."""
    columns = (round(edge / _PAGE_WIDTH * _GRID_COLUMNS) for edge in edges)
    return list(accumulate(columns, lambda before, column: max(before + 1, column)))


def _set_up_printing(sheet: Sheet) -> None:
    sheet.set_paper(_A4)
    sheet.set_margins(left=0.63, right=0.63)
    sheet.center_horizontally()
    sheet.fit_to_pages(1, 0)
    sheet.set_footer("&C&9&P / &N")


def _styles(colours: dict[str, str]) -> dict[str, Style]:
    accent, muted = {"font_color": colours["accent"]}, {"font_color": colours["muted"]}
    return {
        "title": accent | {"font_size": 18, "bold": True},
        "subtitle": muted | {"font_size": 11, "bottom": 2, "bottom_color": colours["accent"]},
        "heading": accent | {"font_size": 13, "bold": True},
        "caption": {"bold": True},
        "lead": {"font_size": 11},
        "body": {},
        "link": accent | {"underline": 1},
        "note": muted | {"font_size": 9},
        "code": {"font_name": "Consolas", "font_size": 9, "bg_color": colours["shade"]},
    }
