import csv
import io
import json
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import openpyxl
import polars as pl
import pytest

from marketday.errors import UsageError
from marketday.export import FORMATS, JSON_COLUMNS, Format, tsv_lines, write
from marketday.schema import PRICE, ROW

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", "\rx", "＝1", "＋1", "－1", "＠x", " =1", '"=1"']


def written(frame: pl.DataFrame, format: Format, **options: Any) -> bytes:
    out = io.BytesIO()
    assert write([frame], frame.schema, format, out, **options) == frame.height
    return out.getvalue()


def workbook(data: bytes) -> Any:
    return openpyxl.load_workbook(io.BytesIO(data))


def table(data: bytes, format: Format) -> list[list[Any]]:
    """The header and the rows, as another program reads them."""
    match format:
        case "csv":
            return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))
        case "tsv":
            return [line.split("\t") for line in data.decode().splitlines()]
        case "jsonl":
            rows = [json.loads(line, parse_float=Decimal) for line in data.decode().splitlines()]
            return [list(rows[0]), *(list(row.values()) for row in rows)]
        case "parquet":
            frame = pl.read_parquet(data)
            return [frame.columns, *map(list, frame.rows())]
        case "xlsx":
            return [list(row) for row in workbook(data).active.values]


@pytest.mark.parametrize("format", FORMATS)
def test_frames_are_written_to_a_pipe_in_order(quotes: pl.DataFrame, format: Format) -> None:
    frames = iter([quotes.clear(), quotes, quotes.head(1).select(reversed(quotes.columns))])
    read_end, write_end = os.pipe()
    with os.fdopen(read_end, "rb") as source, ThreadPoolExecutor() as pool:
        received = pool.submit(source.read)
        with os.fdopen(write_end, "wb") as out:
            assert write(frames, ROW, format, out) == 3
        header, *rows = table(received.result(), format)
    assert header == ROW.names()
    assert [row[3] for row in rows] == ["大白菜", "鸡蛋", "大白菜"]


@pytest.mark.parametrize("format", FORMATS)
def test_no_frames_still_make_a_valid_file(format: Format) -> None:
    out = io.BytesIO()
    assert write([], ROW, format, out) == 0
    if format == "jsonl":
        assert out.getvalue() == b""
    else:
        assert table(out.getvalue(), format) == [ROW.names()]


@pytest.mark.parametrize("format", FORMATS)
def test_column_names_are_never_patterns(format: Format) -> None:
    frame = pl.DataFrame({"*": ["a"], "^b$": ["b"], 'c,"d"': ["c"]})
    assert table(written(frame, format), format) == [frame.columns, ["a", "b", "c"]]


def test_unknown_format_names_the_nearest() -> None:
    with pytest.raises(UsageError, match='Did you mean "xlsx"'):
        write([], ROW, "xls", io.BytesIO())  # type: ignore[arg-type]


def test_csv_opens_in_excel(quotes: pl.DataFrame) -> None:
    assert written(quotes.select("date", "product", "low", "avg", "flags"), "csv").decode() == (
        "\ufeffdate,product,low,avg,flags\r\n"
        "2025-06-30,大白菜,0.65,100,avg_outside_range|unknown_unit\r\n"
        "2025-06-29,鸡蛋,,,\r\n"
    )


def test_csv_keeps_awkward_text_and_lone_empty_cells() -> None:
    frame = pl.DataFrame({"a": ['x,"y"\r\nz', None, "a-b"]})
    assert table(written(frame, "csv"), "csv") == [["a"], ['x,"y"\r\nz'], [""], ["a-b"]]


@pytest.mark.parametrize("text", FORMULAS)
def test_formulas_are_neutralised_but_negative_numbers_are_not(text: str) -> None:
    frame = pl.DataFrame({text: [text], "list": [[text]], "number": [Decimal("-1.5")]})
    guarded = f"'{text}"
    assert table(written(frame, "csv"), "csv") == [
        [guarded, "list", "number"],
        [guarded, guarded, "-1.5"],
    ]
    assert tsv_lines(frame).startswith(b"'")
    assert b"'" not in written(frame, "tsv", for_spreadsheets=False)


def test_tsv_escapes_instead_of_quoting() -> None:
    frame = pl.DataFrame({"a\tb": ['1\t2\n3\r4\\n "5"', None], "c": ["", "葱"]})
    lines = '1\\t2\\n3\\r4\\\\n "5"\t\n\t葱\n'.encode()
    assert tsv_lines(frame) == lines
    assert written(frame, "tsv") == b"a\\tb\tc\n" + lines


def test_json_numbers_are_exact_and_unpadded() -> None:
    numbers = ["99999999999999.9999", "100", "0", "-0.05", "0.0001"]
    frame = pl.DataFrame({"n": [*map(Decimal, numbers), None]}, schema={"n": PRICE})
    assert written(frame, "jsonl").decode().split() == [f'{{"n":{n}}}' for n in [*numbers, "null"]]


def test_json_has_no_nan_or_infinity() -> None:
    frame = pl.DataFrame({"x": [float("nan"), float("-inf"), 1e30]})
    assert table(written(frame, "jsonl"), "jsonl")[1:] == [[None], [None], [Decimal("1e30")]]


def test_json_columns_are_embedded_on_request(quotes: pl.DataFrame) -> None:
    frame = quotes.select("date", "flags", "extra")
    assert table(written(frame, "jsonl", json_columns=JSON_COLUMNS), "jsonl")[1:] == [
        ["2025-06-30", ["avg_outside_range", "unknown_unit"], {"id": 7, "rate": Decimal("0.10")}],
        ["2025-06-29", [], None],
    ]
    assert table(written(frame, "jsonl"), "jsonl")[1][2] == quotes["extra"][0]


@pytest.mark.parametrize("text", ["", "12", "{", '{"a":1},"b":2', '{"a":NaN}', '["\n"]', "[01]"])
def test_text_that_is_not_a_json_object_stays_a_string(text: str) -> None:
    line = written(pl.DataFrame({"extra": [text]}), "jsonl", json_columns=JSON_COLUMNS)
    assert json.loads(line) == {"extra": text}


def test_json_row_is_one_line_for_any_splitter() -> None:
    text = 'a\u2028b\u2029c\x85d\n\r\x0b\x1c\x00"\\}'
    extra = json.dumps({"a": text}, ensure_ascii=False, indent=1)
    frame = pl.DataFrame({text: [text], "extra": [extra]})
    (line,) = written(frame, "jsonl", json_columns=JSON_COLUMNS).decode().splitlines()
    assert json.loads(line) == {text: text, "extra": {"a": text}}


@pytest.mark.parametrize(
    ("value", "dtype", "as_json", "as_text"),
    [
        (True, pl.Boolean, "true", "true"),
        (-7, pl.Int128, "-7", "-7"),
        (b"\x00\xff", pl.Binary, '"00ff"', "00ff"),
        ("a", pl.Categorical, '"a"', "a"),
        (time(1, 2), pl.Time, '"01:02:00"', "01:02:00"),
        (timedelta(days=1), pl.Duration, '"P1D"', "P1D"),
        (
            datetime(2025, 1, 2, tzinfo=UTC),
            pl.Datetime("us", "Asia/Shanghai"),
            '"2025-01-02T08:00:00+08:00"',
            "2025-01-02T08:00:00+08:00",
        ),
        ([Decimal("1.50"), None], pl.List(PRICE), "[1.5,null]", "1.5|"),
        ([1, 2], pl.Array(pl.Int8, 2), "[1,2]", "1|2"),
        ([["a"], []], pl.List(pl.List(pl.String)), '[["a"],[]]', '[["a"],[]]'),
        ({"a": Decimal(2)}, pl.Struct({"a": PRICE}), '{"a":2}', '{"a":2}'),
        ({1: "a"}, pl.Map(pl.Int8, pl.String), '{"1":"a"}', '{"1":"a"}'),
        (None, pl.Null, "null", ""),
    ],
)
def test_any_type_can_be_written(value: object, dtype: Any, as_json: str, as_text: str) -> None:
    frame = pl.DataFrame({"v": [value, None]}, schema={"v": dtype})
    assert written(frame, "jsonl").decode() == f'{{"v":{as_json}}}\n{{"v":null}}\n'
    assert tsv_lines(frame).decode() == f"{as_text}\n\n"
    assert pl.read_parquet(written(frame, "parquet")).equals(frame)
    cell = workbook(written(frame, "xlsx")).active["A2"].value
    assert (cell or "") == (value if isinstance(value, int) else as_text)


def test_parquet_keeps_the_exact_schema(quotes: pl.DataFrame) -> None:
    read = pl.read_parquet(written(quotes, "parquet"))
    assert read.schema == ROW
    assert read.equals(quotes)
