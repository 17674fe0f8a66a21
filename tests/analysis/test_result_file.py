import io
from pathlib import Path

import pytest
from openpyxl import load_workbook

from marketday.analysis import TooLittleHistory
from marketday.analysis.result_file import ResultFile


@pytest.fixture(scope="module")
def analyst(shared_builder):
    shared_builder.daily("leek", [4] * 31 + [5] * 10, spec="retail")
    return shared_builder.daily("garlic", [2], "2024-02-10").publish()


def first_row(sheet):
    return {heading.value: cell for heading, cell in zip(sheet[1], sheet[2], strict=True)}


@pytest.mark.parametrize(
    ("language", "change", "price", "trade", "retail", "title", "note"),
    [
        ("en", "change", "price", "trade", "retail", "Notes", "Skipped 1 of 2 series"),
        ("zh", "涨跌幅", "价格", "环节", "零售", "说明", "2 个价格序列中有 1 个"),
    ],
)
def test_workbook_has_percentages_and_the_notes(
    analyst, language, change, price, trade, retail, title, note
):
    notes = []
    rows = analyst.movers("month", to="a.xlsx", language=language, note=notes.append)
    assert rows.equals(analyst.movers("month"))
    book = load_workbook("a.xlsx")
    cells = first_row(book.active)
    assert (cells[change].value, cells[change].number_format) == (0.25, "0.0%")
    assert (cells[price].value, cells[price].number_format) == (5, "General")
    assert cells[trade].value == retail
    assert [line for (line,) in book[title].values] == [title, *notes]
    assert notes[0].startswith(note)


def test_averages_by_market_are_in_the_terms_of_the_trade(analyst):
    analyst.average(product="leek", to="a.xlsx", language="zh")
    cells = first_row(load_workbook("a.xlsx").active)
    shown = {name: cells[name].value for name in ("规格", "North：均价", "North：环比（%）")}
    assert shown == {"规格": "零售", "North：均价": 5, "North：环比（%）": 25}


def test_workbook_says_that_prices_are_real(analyst):
    ResultFile.of("a.xlsx", None).save("index", analyst.index(), [], "en", real="2024-02")
    assert "money of 2024-02" in load_workbook("a.xlsx")["Notes"]["A2"].value


def test_format_is_used_for_a_stream_and_for_any_ending(analyst):
    analyst.index(to=(stream := io.BytesIO()), format="tsv", language="zh")
    analyst.index(to=Path("a.txt"), format="tsv")
    assert stream.getvalue() == Path("a.txt").read_bytes()
    assert stream.getvalue().startswith(b"period\tindex\n2024-01-01\t100.0\n")


def test_empty_result_is_saved_as_its_headings(analyst):
    analyst.movers("day", to="a.csv", language="zh")
    (line,) = Path("a.csv").read_text(encoding="utf-8-sig").splitlines()
    assert line.startswith("数据来源,市场,品种")


def test_file_is_saved_before_a_note_can_raise(analyst):
    def refuse(note):
        raise LookupError(note)

    with pytest.raises(LookupError):
        analyst.movers("month", to="a.csv", note=refuse)
    assert "leek" in Path("a.csv").read_text(encoding="utf-8")


def test_error_is_in_the_language_and_leaves_no_file(analyst):
    with pytest.raises(TooLittleHistory, match="常年水平"):
        analyst.seasons(to="a.csv", language="zh")
    assert not Path("a.csv").exists()
