"""The cells and native charts of a workbook. A Word chart is also made here, with its data."""

import math
from collections.abc import Sequence
from datetime import datetime, time
from decimal import Decimal
from io import BytesIO
from itertools import chain, count
from typing import Any, Final

from rich.cells import cell_len, set_cell_size
from xlsxwriter import Workbook as XlsxWorkbook

from marketday.export.xlsx_rows import CELL_CHARACTERS
from marketday.reports.document import (
    NO_VALUE,
    BarChart,
    Cell,
    Document,
    Kind,
    LineChart,
    Table,
    decimals,
)
from marketday.reports.formats.charts import (
    Chart,
    data_table,
    dotted_points,
    label_step,
    price_ticks,
)
from marketday.reports.formats.layout import PALETTES, direction
from marketday.reports.formats.text import Labels

Sheet = Any
Style = dict[str, Any]

_CELL_FONT: Final = {"font_name": "Arial", "font_size": 10}
_FONT: Final = {"name": "Arial", "size": 9, "color": "#404040"}
_NO_TICK_MARKS: Final = {"major_tick_mark": "none", "minor_tick_mark": "none"}
_CHANGE_FORMAT: Final = "+#,##0.0%;-#,##0.0%;0.0%"
_LINES: Final[dict[str, Style]] = {
    "current": {"width": 2.25},
    "last_year": {"width": 1.5, "dash_type": "dash"},
    "normal": {"width": 1.5, "dash_type": "round_dot"},
}
_MARKERS: Final = {"current": "circle", "last_year": "diamond", "normal": "square"}
_MAX_TURNED_LABELS: Final = 26
_MAX_LABEL_WIDTH: Final = 40
_DATA_COLUMN_WIDTH: Final = 18


def chart_height(chart: Chart) -> int:
    """In points."""
    return 225 if isinstance(chart, LineChart) else min(24 + 15 * len(chart.labels), 400)


class Workbook:
    def __init__(self, document: Document) -> None:
        self.words = Labels(document.language)
        self.colours = {name: f"#{rgb}" for name, rgb in PALETTES[document.language].items()}
        self._file = BytesIO()
        self._book = XlsxWorkbook(
            self._file, {"in_memory": True, "default_format_properties": _CELL_FONT}
        )
        self._book.set_properties(
            {
                "title": document.title,
                "subject": document.subtitle,
                "created": datetime.combine(document.date, time()),
            }
        )
        self._formats: dict[frozenset[tuple[str, object]], Any] = {}

    def to_bytes(self) -> bytes:
        self._book.close()
        return self._file.getvalue()

    def add_sheet(self, name: str) -> Sheet:
        """Excel restricts the names of sheets, so the sheet's own may differ from `name`."""
        allowed = "".join(" " if letter in "[]:*?/\\'" else letter for letter in name)
        taken = {"", "history", *(sheet.name.lower() for sheet in self._book.worksheets())}
        name = _cut(allowed, 28).strip()
        names = chain([name], (f"{name} {number}".strip() for number in count(2)))
        return self._book.add_worksheet(next(n for n in names if n.lower() not in taken))

    def format(self, style: Style) -> Any:
        key = frozenset(style.items())
        if key not in self._formats:
            self._formats[key] = self._book.add_format({"valign": "vcenter"} | style)
        return self._formats[key]

    def write(self, sheet: Sheet, row: int, column: int, value: Cell, style: Style) -> None:
        cell_format = self.format(style)
        if not isinstance(value, str | None):
            sheet.write_number(row, column, round(value, 9), cell_format)
        else:
            text = _cut(NO_VALUE if value is None else value, CELL_CHARACTERS)
            _write_text(sheet, row, column, text, cell_format)

    def cell_style(self, value: Cell, kind: Kind) -> Style:
        """A style that shows the same digits as `format_cell`."""
        style = {"align": "left" if kind == "text" else "right", "indent": int(kind == "text")}
        if isinstance(value, str | None):
            return style | {"text_wrap": True}
        if colour := direction(value, kind):
            style |= {"font_color": self.colours[colour], "num_format": _CHANGE_FORMAT}
        elif kind == "change":
            style["num_format"] = "0.0%;0.0%"  # no sign, even if it is slightly negative
        else:
            style["num_format"] = _number_format(decimals(value, kind))
        return style | {"shrink": True}  # in a wider font, a number shrinks and is not ####

    def heading_style(self, kind: Kind) -> Style:
        look = {"bold": True, "bg_color": self.colours["shade"], "top": 1, "bottom": 1}
        return self.cell_style("", kind) | look | {"border_color": self.colours["accent"]}

    def write_chart_data(self, chart: Chart, sheet: Sheet, top: int) -> Table:
        table = data_table(chart, self.words)
        sheet.set_column(0, 0, _MAX_LABEL_WIDTH)
        sheet.set_column(1, len(table.columns), _DATA_COLUMN_WIDTH)
        for x, column in enumerate(table.columns):
            self.write(sheet, top, x, column.title, self.heading_style(column.kind))
            for y, row in enumerate(table.rows, top + 1):
                if (value := row[x]) is not None:  # a chart would draw a dash as zero
                    value = _short_label(value) if isinstance(value, str) else value
                    self.write(sheet, y, x, value, self.cell_style(value, column.kind))
        return table

    def add_chart(self, chart: Chart, sheet: Sheet, top: int) -> Any:
        """Write the chart's data from the row `top` down, and return a chart of those cells."""
        table = self.write_chart_data(chart, sheet, top)
        first, last = top + 1, top + len(table.rows)
        series = [
            {
                "name": [sheet.name, top, x],
                "name_data": [column.title],
                "categories": [sheet.name, first, 0, last, 0],
                # Without the space, XlsxWriter would store a label such as "007" as a number.
                "categories_data": [f"{_short_label(label)} " for label in chart.labels],
                "values": [sheet.name, first, x, last, x],
            }
            for x, column in enumerate(table.columns[1:], 1)
        ]
        if isinstance(chart, LineChart):
            native = self._line_chart(chart, series)
        else:
            native = self._bar_chart(chart, series)
        native.set_title({"none": True})
        native.set_chartarea({"border": {"none": True}, "fill": {"color": "#FFFFFF"}})
        native.set_plotarea({"fill": {"none": True}})
        return native

    def _line_chart(self, chart: LineChart, series: Sequence[Style]) -> Any:
        native = self._book.add_chart({"type": "line"})
        for line, cells in zip(chart.lines, series, strict=True):
            colour = {"color": self.colours[line.role]}
            look = {"line": _LINES[line.role] | colour}
            if dotted_points(line.values):
                shape = {"type": _MARKERS[line.role], "size": 4}
                look["marker"] = shape | {"fill": colour, "border": colour}
            native.add_series(cells | look)
        native.set_x_axis(
            {
                **_NO_TICK_MARKS,
                # LibreOffice ignores the interval, and would wrap labels that are not turned.
                "num_font": _FONT | {"rotation": -45 if label_step(chart) > 1 else 0},
                "line": {"color": self.colours["muted"]},
                "interval_unit": _turned_label_step(len(chart.labels)),
                "text_axis": True,
                "label_position": "low",
            }
        )
        ticks = [value for value, _ in price_ticks(chart)]
        step = Decimal(f"{ticks[1] - ticks[0]:.1g}")
        native.set_y_axis(
            {
                **_NO_TICK_MARKS,
                "num_font": _FONT,
                "num_format": _number_format(-step.adjusted()),
                "min": ticks[0],
                "max": ticks[-1],
                "major_unit": float(step),
                "line": {"none": True},
                "major_gridlines": {"visible": True, "line": {"color": self.colours["rule"]}},
            }
        )
        native.set_legend({"position": "top", "font": _FONT})
        return native

    def _bar_chart(self, chart: BarChart, series: Sequence[Style]) -> Any:
        native = self._book.add_chart({"type": "bar"})
        labels = {"value": True, "num_format": _CHANGE_FORMAT, "font": _FONT}
        for colour, cells in zip(("rise", "fall"), series, strict=True):
            look = {"fill": {"color": self.colours[colour]}, "gap": 45, "overlap": 100}
            native.add_series(cells | look | {"data_labels": labels})
        native.set_y_axis(
            {
                **_NO_TICK_MARKS,
                "num_font": _FONT,
                "line": {"color": self.colours["muted"]},
                "interval_unit": 1,
                "label_position": "low",
                "reverse": True,
            }
        )
        low, high = min(0, *chart.changes), max(0, *chart.changes)
        room = 0.2 * (high - low) or 0.01  # for the labels at the ends of the bars
        limits = {"min": low - room if low else 0, "max": high + room}
        native.set_x_axis(limits | {"visible": False, "major_gridlines": {"visible": False}})
        native.set_legend({"none": True})
        return native


def _write_text(sheet: Sheet, row: int, column: int, text: str, cell_format: Any) -> None:
    """Text is always written as text, never as a formula, a link or a number."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter treats such text as its own markup, and would not escape it.
        sheet.write_rich_string(row, column, "<", "r", text[2:], cell_format)
    else:
        sheet.write_string(row, column, text, cell_format)


def _turned_label_step(labels: int) -> int:
    """Labels start at the first period. If it can, the step also gives the last one a label."""
    least = math.ceil(labels / _MAX_TURNED_LABELS)
    return next((step for step in range(least, 2 * least) if (labels - 1) % step == 0), least)


def _number_format(places: int) -> str:
    return f"#,##0.{'0' * places}" if places > 0 else "#,##0"


def _short_label(label: str) -> str:
    if cell_len(label) <= _MAX_LABEL_WIDTH:
        return label
    return set_cell_size(label, _MAX_LABEL_WIDTH - 2).rstrip() + "…"


def _cut(text: str, length: int) -> str:
    """Excel counts UTF-16 units."""
    units = text.encode("utf-16-le")
    if len(units) <= 2 * length:
        return text
    return units[: 2 * length - 2].decode("utf-16-le", "ignore") + "…"
