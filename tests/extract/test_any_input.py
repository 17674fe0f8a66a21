"""Whatever a site sends is read or refused, and a table is read as it was written."""

import csv
import io
import json
from contextlib import suppress
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from marketday.errors import PageError
from marketday.extract import Document, extract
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
    "xml": "<r>%s</r>",
    "sheet": '<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet><Row>%s'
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


@pytest.mark.parametrize("format", PIECES)
@seeded
@given(data=st.data())
def test_any_text_gives_columns_of_one_length_or_a_page_error(format, data):
    words = st.sampled_from([*PIECES[format].split(" "), "Name", "Price", "1", "\0", "菜"])
    body = (AROUND[format] % "".join(data.draw(st.lists(words, max_size=25)))).encode()
    body = body[: data.draw(st.none() | st.integers(0, len(body)))]
    with suppress(PageError):
        cells = read(body, format=format, at="a" * (format == "xml"), **data.draw(OPTIONS))
        assert {len(texts) for texts in cells.fields.values()} <= {cells.count}
        assert all(text.encode() or not text for texts in cells.fields.values() for text in texts)


@seeded
@given(
    st.sampled_from([b"", b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"\xff\xfe"]),
    st.binary(),
    st.sampled_from(["html", "csv", "json", "sheet"]),
)
def test_any_bytes_are_no_prices(start, rest, format):
    with suppress(PageError):
        assert read(start + rest, format=format).count == 0


CELL = st.text("ab1 ,;\"'<>&=/\\\n菜", min_size=1).map(str.strip).filter(bool)


@seeded
@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=5))
def test_written_table_is_read_back_in_every_format(rows):
    lines = [("Name", "Price"), *rows]
    csv.writer(as_csv := io.StringIO()).writerows(lines)
    as_html = "".join(f"<tr><td>{escape(name)}<td>{escape(price)}" for name, price in lines)
    written = {
        "csv": as_csv.getvalue(),
        "json": json.dumps([{"Name": name, "Price": price} for name, price in rows]),
        "html": f"<table>{as_html}</table>",
    }
    for format, text in written.items():
        fields = read(text.encode(), format=format).fields
        assert list(zip(fields["product"], fields["avg"], strict=True)) == rows
