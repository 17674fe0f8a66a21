"""A well-formed table is read as it was written. Anything else is read or raises PageError."""

import csv
import io
import json
from collections import Counter
from html import escape

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from marketday.errors import PageError
from marketday.extract import Document, dittos, extract
from marketday.extract.layout import Layout
from marketday.messages import Response

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)

PIECES = {
    "html": "<table> </table> <tr> </tr> <td> </td> <th> <tbody> <caption> <li> <b> <p> <!-- --> "
    "<script> </script> <select> <template> <svg> </html> &#0; &#xD800; &#30; "
    "<td\tcolspan=2> <td\trowspan=0> <td\trowspan=3\tcolspan=-1> <td\tcolspan=²>",
    "csv": ', , " "" \n \n \r \ufeff \ue000',
    "json": '[ ] { } , : "Name" "Price" "a": null 1e999 NaN "\\ud800" {"Name":1,"Price":[]}, \n',
    "xml": '<a> </a> <a/> <Name> </Name> <Price/> <a\tName="1"\tPrice=""/> <![CDATA[ ]]> &#0; &x;',
    "sheet": '<Row> </Row> <Row/> <Cell/> <Cell\tIndex="0"/> <Cell\tMergeDown="9"/> '
    '<Cell\tIndex="1001"\tMergeAcross="5"/> <Cell><Data>Name</Data></Cell>',
}
AROUND = {
    "html": "<table><tr><th>Name<th>Price<tr>%s</table>",
    "csv": "Name,Price\n%s",
    "json": '[{"Name":"a","Price":1},%s{}]',
    "xml": '<r><a Name="b" Price="1"/>%s</r>',
    "sheet": '<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet><Row>'
    "<Cell><Data>Name</Data></Cell><Cell><Data>Price</Data></Cell></Row><Row>%s"
    "</Row></Worksheet></Workbook>",
}
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "header_rows": st.integers(0, 2),
        "block_width": st.integers(1, 3),
        "groups": st.just("category"),
        "title": st.sampled_from(["market", "date"]),
        "encoding": st.just("auto"),
    },
)


def read(body, **table):
    columns, values = {"product": "Name", "avg": "Price"}, {"date": "2024-05-06"}
    layout = Layout.model_validate({"table": table, "columns": columns, "values": values})
    return extract(Document(Response("http://market.test/", 200, (), body)), layout)


def read_or_none(body, **table):
    try:
        return read(body, **table)
    except PageError:
        return None


@pytest.mark.slow
@pytest.mark.parametrize("format", PIECES)
def test_damaged_text_gives_columns_of_one_length_or_a_page_error(format):
    outcomes = Counter()

    @seeded
    @given(data=st.data())
    def check(data):
        words = st.sampled_from([*PIECES[format].split(" "), "Name", "Price", "1", "\0", "菜"])
        body = (AROUND[format] % "".join(data.draw(st.lists(words, max_size=25)))).encode()
        body = body[: data.draw(st.none() | st.integers(0, len(body)))]
        cells = read_or_none(body, format=format, at="a" * (format == "xml"), **data.draw(OPTIONS))
        outcomes["refused" if cells is None else "read"] += 1
        for texts in cells.fields.values() if cells else ():
            assert len(texts) == cells.count
            "".join(texts).encode()  # raises on a lone surrogate, which cannot be stored

    check()
    assert outcomes["read"] and outcomes["refused"]


@seeded
@given(
    st.sampled_from([b"", b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"\xff\xfe"]),
    st.binary(),
    st.sampled_from(["html", "csv", "json", "sheet"]),
)
def test_random_bytes_never_give_rows(start, rest, format):
    cells = read_or_none(start + rest, format=format)
    assert cells is None or cells.count == 0


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows([("Name", "Price"), *rows])
    return text.getvalue().encode(), {}


def as_html(rows):
    lines = "".join(f"<tr><td>{escape(name)}<td>{escape(price)}" for name, price in rows)
    return f"<table><tr><th>Name<th>Price{lines}</table>".encode(), {}


def as_json(rows):
    return json.dumps([{"Name": name, "Price": price} for name, price in rows]).encode(), {}


def as_xml(rows):
    lines = (f"<a><Name>{escape(n)}</Name><Price>{escape(p)}</Price></a>" for n, p in rows)
    return f"<r>{''.join(lines)}</r>".encode(), {"at": "a"}


def as_sheet(rows):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, (name, price) in enumerate([("Name", "Price"), *rows]):
            sheet.write_string(number, 0, name)
            sheet.write_string(number, 1, price)
    return file.getvalue(), {}


def as_regex(rows):
    text = "".join(f"[{name}|{price}]" for name, price in rows)
    return text.encode(), {"at": r"\[(?P<Name>[^|]*)\|(?P<Price>[^]]*)\]"}


WRITERS = {
    "csv": as_csv,
    "html": as_html,
    "json": as_json,
    "xml": as_xml,
    "sheet": as_sheet,
    "regex": as_regex,
}
CELL = (
    st.text("ab1 ,;\"'<>&=/\\\n菜", min_size=1)
    .map(str.strip)
    .filter(lambda text: text and text not in dittos.MARKS)
)


@pytest.mark.slow
@pytest.mark.parametrize("format", WRITERS)
@seeded
@given(rows=st.lists(st.tuples(CELL, CELL), min_size=1, max_size=5))
def test_well_formed_table_is_read_as_written(format, rows):
    body, table = WRITERS[format](rows)
    fields = read(body, format=format, **table).fields
    assert list(zip(fields["product"], fields["avg"], strict=True)) == rows
