import csv
import io
import math
import shutil
import subprocess
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from marketday.errors import MarketdayError
from marketday.export import write, xlsx
from marketday.schema import PRICE
from tests.export.test_formats import table, workbook, written
from tests.support.skips import unavailable

PIECES = [
    *"_xX04a &<>\"'=\t\n\r\x00\x1f\x85\ufffe\uffff葱🥬",
    "_x0041",
    "_x005F_",
    "_x9_",
    "&lt;",
    "]]>",
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=6).map("".join) | st.text(max_size=5)
VALUES = {
    pl.String(): TEXTS,
    pl.Boolean(): st.booleans(),
    pl.Int64(): st.integers(-(2**63), 2**63 - 1),
    pl.Float64(): st.floats(),
    pl.Float32(): st.floats(width=32),
    PRICE: st.integers(1 - 10**18, 10**18 - 1).map(lambda n: Decimal(n).scaleb(-4)),
    pl.Date(): st.dates() | st.dates(date(1899, 12, 30), date(1900, 3, 2)),
    pl.Datetime(): st.datetimes().map(lambda time: time.replace(microsecond=0)),
}


@st.composite
def frames(draw: st.DrawFn) -> pl.DataFrame:
    height = draw(st.integers(1, 8))
    columns = []
    for name in draw(st.lists(TEXTS.filter(bool), min_size=1, max_size=5, unique=True)):
        dtype = draw(st.sampled_from([pl.String(), *VALUES]))
        values = st.lists(st.none() | VALUES[dtype], min_size=height, max_size=height)
        columns.append(pl.Series(name, draw(values), dtype))
    return pl.DataFrame(columns)


def expected_cell(value: Any) -> object:
    match value:
        case None:
            return ""
        case str() | bool():
            return value
        case float():
            return value if math.isfinite(value) else str(value)
        case date():
            return value if value.year >= 1900 else str(value)
        case _:
            return (
                float(value) if len(str(value).replace(".", "").strip("-0")) <= 15 else str(value)
            )


def typed(cell: object) -> tuple[type, object]:
    """True is not 1, and calamine gives a date for midnight."""
    if type(cell) is date:
        cell = datetime.combine(cell, datetime.min.time())
    return type(cell), cell


@pytest.mark.slow
@settings(max_examples=100, deadline=None, derandomize=True)
@given(frames())
def test_another_library_reads_every_cell_as_it_was(frame: pl.DataFrame) -> None:
    frame = frame.with_row_index("the row's number")  # a reader drops empty rows at the end
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(xlsx, "SHEET_ROWS", 6)
        patch.setattr(xlsx, "_BATCH_ROWS", 3)
        book = CalamineWorkbook.from_filelike(io.BytesIO(written(frame, "xlsx")))
    sheets = [
        book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    ]
    assert [sheet[0] for sheet in sheets] == [frame.columns] * math.ceil(len(frame) / 5)
    assert [[*map(typed, row)] for sheet in sheets for row in sheet[1:]] == [
        [typed(expected_cell(value)) for value in row] for row in frame.rows()
    ]


@pytest.mark.slow
def test_libreoffice_shows_every_cell(tmp_path: Path) -> None:
    if not (soffice := shutil.which("soffice")):
        unavailable("LibreOffice is not installed")
    texts = ["=1+1", " 007 ", "<r>&</r>", "_x0041_x0042_", "_x9_", "a\x01\nb", "葱" * 32_767]
    frame = pl.DataFrame({"text": texts}).with_columns(
        day=date(2025, 6, 30),
        at=datetime.fromisoformat("2025-06-30 01:02:03"),
        low=Decimal("0.65"),
        change=0.125,
        ok=True,
    )
    (tmp_path / "a.xlsx").write_bytes(written(frame, "xlsx", percent_columns=["change"]))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    as_shown = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true"

    command = [soffice, "--headless", profile, "--convert-to", as_shown, "a.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=120)

    others = ["2025-06-30", "2025-06-30 01:02:03", "0.65", "12.5%", "TRUE"]
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [frame.columns, *([text, *others] for text in texts)]


def test_has_real_numbers_and_dates_under_a_frozen_header(quotes: pl.DataFrame) -> None:
    sheet = workbook(written(quotes.select("date", "low", "flags"), "xlsx")).active
    assert sheet["A2"].value.date() == date(2025, 6, 30)
    assert (sheet["B2"].value, sheet["C2"].value) == (0.65, "avg_outside_range|unknown_unit")
    assert sheet.freeze_panes == "A2" and sheet["A1"].font.bold
    assert sheet.column_dimensions["C"].width > 30


@pytest.mark.parametrize("text", ["=1+1", "{=1+1}", "http://example.invalid/", "007", "<r>&</r>"])
def test_text_stays_text(text: str) -> None:
    (column,) = workbook(written(pl.DataFrame({text: [text]}), "xlsx")).active.columns
    assert [(c.value, c.data_type, c.hyperlink) for c in column] == [(text, "s", None)] * 2


def test_keeps_as_text_what_excel_would_distort() -> None:
    frame = pl.DataFrame({"id": [2**53 + 1], "day": [date(1850, 1, 1)], "x": [float("inf")]})
    assert table(written(frame, "xlsx"), "xlsx")[1] == ["9007199254740993", "1850-01-01", "inf"]


def test_continues_on_further_sheets(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 3)
    sheets = workbook(written(pl.DataFrame({"n": [1, 2, 3, 4]}), "xlsx")).worksheets
    assert [[n for (n,) in sheet.values] for sheet in sheets] == [["n", 1, 2], ["n", 3, 4]]


def test_refuses_to_cut_a_long_cell() -> None:
    frame, out = pl.DataFrame({"note": ["x" * 32_767, "x" * 32_768]}), io.BytesIO()
    with pytest.raises(MarketdayError, match='"note" in row 3 of Sheet1 has 32,768 characters'):
        write([frame], frame.schema, "xlsx", out)
    assert out.getvalue() == b""


def test_heading_is_above_the_table_and_notes_are_on_a_sheet_of_their_own() -> None:
    options = {"heading": ["Prices", "June"], "notes": ["=a"], "notes_title": 'N & "n"'}
    rows, notes = workbook(written(pl.DataFrame({"n": [1]}), "xlsx", **options)).worksheets
    assert [(cell.value, cell.font.b) for cell in rows["A"]] == [
        ("Prices", True),
        ("June", False),
        (None, False),
        ("n", True),
        (1, False),
    ]
    assert rows.freeze_panes is None
    assert (notes.title, list(notes.values)) == ('N & "n"', [('N & "n"',), ("=a",)])


def test_each_sheet_states_its_size_for_readers_that_stream() -> None:
    frame = pl.DataFrame({str(n): [n, n] for n in range(28)})
    with ZipFile(io.BytesIO(written(frame, "xlsx"))) as package:
        assert b'<dimension ref="A1:AB3"/>' in package.read("xl/worksheets/sheet1.xml")
