"""An HTML table is what a reader sees."""

import pytest

from marketday.clean import Vocabulary
from marketday.extract import extract
from marketday.infer_layout.hints import Hints
from marketday.infer_layout.infer import infer_layout
from tests.support.grids import candidates, document, grids, only_table

STYLE = """<style>/* a { */ td .key, .x:hover { display: none }
.old { text-decoration: line-through }
.tab { display: none } .tab.open { display: block }
@media print { .wide { display: none } }</style>"""


def table(*rows):
    cells = ("".join(f"<td>{cell}</td>" for cell in row) for row in rows)
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"


def page(body):
    return f"<html><head>{STYLE}</head><body>{body}</body></html>"


@pytest.mark.parametrize(
    ("cell", "seen"),
    [
        ('<span style="DISPLAY: none">001</span>11.5', "11.5"),
        ('<span style="visibility:hidden">fig !</span>Fig', "Fig"),
        ('<span style="font-size:0">7</span>11', "11"),
        ('<span style="font-size:0"><b>11</b></span> kg', "11 kg"),
        ('<span style="font-size:0.8em">Rs</span> 11', "Rs 11"),
        ("<b hidden><i>7</i></b>11", "11"),
        ('<span class="sr-only">Price</span> 11', "11"),
        ('<span class="key">a</span>Fig', "Fig"),
        ('<p class="tab">7</p><p class="tab open">11</p>', "11"),
        ('<span class="wide">Red</span> fig', "Red fig"),
        ('<span class="d-none d-md-inline">Red</span> fig', "Red fig"),
        ("<s>50</s> 45", "45"),
        ('<span class="old">$50</span> $45', "$45"),
        ("<del>50</del>", "50"),
        ("45<sup>1</sup>", "45"),
        ("45 <sup><a href=#n>[12]</a></sup>", "45"),
        ("2024-05-06<sup>a</sup>", "2024-05-06"),
        ("2.<sup>99</sup>", "2.99"),
        ("2<sup>99</sup>", "2 | 99"),
        ("m<sup>2</sup>", "m2"),
        ("Fig<sup>b</sup>", "Figᵇ"),
        ("Fig<sup>1,2 </sup>dried", "Fig¹,² dried"),
        ("Fig (red) <sup>[3]</sup>", "Fig (red) [³]"),
        ("白菜<sup>2)</sup>", "白菜²⁾"),
        ("45/kg<sup>2</sup>", "45/kg"),
        ("Fig<sup>*</sup>", "Fig*"),
        ("Fig<sup>(kg)</sup>", "Fig(kg)"),
        ("N<sup>o</sup> 5", "No 5"),
        ("Rs<sup>45</sup>", "Rs45"),
        ("1<sup>st</sup> May", "1st May"),
        ("Fig 1<sup>a</sup>", "Fig 1a"),
        ("10<sup>3</sup> t", "103 t"),
        ('45<span class="up"><i></i>2</span>', "45 | 2"),
        ("45 <span>-2</span>", "45 | -2"),
        ("45<img src=up.png>2", "45 | 2"),
        ("95<br>110", "95 | 110"),
        ("<b>95</b> <b>110</b>", "95 | 110"),
        ("<b>40</b>-<b>45</b>", "40-45"),
        ("12<small>.50</small>", "12.50"),
        ("1<span>&nbsp;</span>250", "1\xa0250"),
        ('<span lang="en">1</span><span style="font-family:serif">2.5</span>', "12.5"),
        ('<font face="a">45</font><font face="a" color="red">2</font>', "45 | 2"),
        ("<span>20</span>24-05-06", "2024-05-06"),
    ],
)
def test_cell(cell, seen):
    assert only_table(page(table(["fig", cell]))).rows == [["fig", seen]]


def test_hidden_tables_rows_and_columns_are_data():
    rows = "<tr hidden><td>fig<td hidden>1<tr><td>yam<td style='display:none'>2"
    assert only_table(page(f"<table class=tab>{rows}</table>")).rows == [["fig", "1"], ["yam", "2"]]


def test_hidden_text_is_kept_only_where_its_column_shows_no_numbers():
    rows = [["fig", "<i hidden>7</i>", "<i hidden>999</i>"], ["yam", "<i hidden>8</i>", "2"]]
    assert only_table(page(table(*rows))).rows == [["fig", "7", ""], ["yam", "8", "2"]]


def test_header_keeps_the_text_that_layouts_name():
    body = page("<table><tr><th>Price<span class=sr-only> (sort)</span></th></tr></table>")
    assert only_table(body).rows == [["Price (sort)"]]


HEADER, NORTH, SOUTH = ["Name", "Price"], [["fig", "1"], ["yam", "2"]], [["nut", "3"]]


@pytest.mark.parametrize("header", [table(HEADER), "Name<td>Price"])
def test_tables_nested_for_layout_are_one_table(header):
    body = page(table(["Area", header], ["North", table(*NORTH)], ["South", table(*SOUTH)]))
    assert only_table(body).rows == [
        ["Area", "Name", "Price"],
        ["North", "fig", "1"],
        ["North", "yam", "2"],
        ["South", "nut", "3"],
    ]


def test_nested_tables_with_their_own_headers_stay_apart():
    body = page(table(["North", table(HEADER, *NORTH)], ["South", table(HEADER, *SOUTH)]))
    assert [c.grid.rows for c in candidates(body)[1:]] == [[HEADER, *NORTH], [HEADER, *SOUTH]]


def test_context_is_the_visible_text_since_the_previous_table():
    menu = "".join(f"<li>{n}" for n in range(9))
    second = table(HEADER).replace("<table>", "<table><caption>Per kg</caption>")
    body = page(
        f"<ul>{menu}</ul><div>{table(HEADER)}<p>Note</p></div><script>x</script><p hidden>Old</p>"
        f"<h2>South <b>h</b>all<br>6 May</h2><div>{second}</div>"
    )
    expected = [([*"45678"], "table 1"), (["Note", "South hall", "6 May", "Per kg"], "table 2")]
    assert [(c.grid.context, c.grid.place) for c in candidates(body)] == expected
    assert [(g.context, g.place) for g in grids(body, all=True, title="market")] == expected


@pytest.mark.parametrize("wrap", ["{}", "<div>{}</div>"])
@pytest.mark.parametrize("other", ["", table(["Home", "Contact"])])
def test_header_and_body_in_consecutive_tables_are_one_table(wrap, other):
    halves = "".join(map(wrap.format, (table(HEADER), table(*NORTH))))
    file = document(page(f"{other}<h1>Prices on 3 May 2031</h1>{halves}<p>End</p>{other}"))
    fields = extract(file, infer_layout(file, Hints(), Vocabulary.load()).layout).fields
    assert [*zip(fields["product"], fields["avg"], strict=True)] == [("fig", "1"), ("yam", "2")]


def test_layout_that_selects_one_half_reads_only_that_half():
    assert grids(page(table(HEADER) + table(*NORTH)))[0].rows == [HEADER]


def test_table_with_its_own_header_is_not_a_second_half():
    assert len(candidates(page(table(["Home", "Contact"]) + table(HEADER, *NORTH)))) == 2
