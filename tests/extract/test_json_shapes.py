import json

import pytest

from marketday.errors import PageError
from tests.support.grids import candidates, document, format_of, grids, only_table

NAMES, ROWS = ["Name", "Price"], [["fig", 1.5], ["yam", None]]
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]


def objects(key):
    return [{key: name, "type": "text"} for name in NAMES]


@pytest.mark.parametrize(
    ("value", "header_at"),
    [
        ({"columns": NAMES, "data": ROWS}, "columns"),
        ({"metadata": objects("colName"), "resultset": ROWS}, "metadata.*.colName"),
        (
            {"meta": {"view": {"columns": objects("name")}}, "data": ROWS},
            "meta.view.columns.*.name",
        ),
        ({"results": [{"columns": NAMES, "values": ROWS}]}, "results.0.columns"),
        (
            {"cols": objects("label"), "rows": [{"c": [{"v": v} for v in row]} for row in ROWS]},
            "cols.*.label",
        ),
        ([{"page": 1, "pages": 1}, RECORDS], None),
    ],
)
def test_rows_get_their_names(value, header_at):
    body = json.dumps(value)
    found = [c for c in candidates(body) if c.grid.header == NAMES]
    assert [c.settings.get("header_at") for c in found] == [header_at]
    assert not any("Name" in row for c in candidates(body) for row in c.grid.rows)
    (again,) = grids(body, **found[0].settings)
    assert again.rows == found[0].grid.rows == [["fig", "1.5"], ["yam", ""]]


def test_another_list_of_the_same_length_is_not_a_header():
    assert only_table(json.dumps({"days": ["Mon", "Tue"], "data": ROWS, "n": 2})).is_positional


def test_row_that_does_not_fit_the_names_is_an_error():
    with pytest.raises(PageError, match=r"2 column names .* a row of 1 values"):
        grids(json.dumps({"columns": NAMES, "data": [[1.5]]}), at="data", header_at="columns")


def test_google_months_count_from_zero():
    body = '{"cols": [{"label": "Day"}], "rows": [{"c": [{"v": "Date(2024,0,31)"}]}]}'
    assert grids(body, at="rows", header_at="cols.*.label")[0].rows == [["2024-01-31"]]


def test_values_in_a_list_of_one_object_are_outside_texts():
    body = json.dumps({"query": [{"day": "2024-05-06"}], "items": RECORDS, "unit": "kg"})
    texts = [(text.text, text.pick) for text in format_of(body).outside_texts(document(body))]
    assert texts == [("kg", {"json": "unit"}), ("2024-05-06", {"json": "query.0.day"})]


@pytest.mark.parametrize(
    "script",
    ["cb1(%s);\n", "/**/ a.b_$( %s )", "var x = %s;", "/**/typeof f === 'function' && f(%s);"],
)
def test_jsonp_is_json(script):
    body = script % json.dumps({"items": RECORDS})
    assert only_table(body).rows == [["fig", "1.5"], ["yam", ""]]
    assert document(body).is_whole


def test_jsonp_that_is_cut_short_is_an_error():
    body = f"cb({json.dumps(RECORDS)}"
    assert not document(body).is_whole
    with pytest.raises(PageError, match="cut short"):
        grids(body)
