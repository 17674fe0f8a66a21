"""For each format and kind of table, a quote leads to its own cells."""

import gzip
import io
import json
import zipfile

import docx
import openpyxl
import pypdfium2
import pytest
from PIL import Image

from marketday import Workspace
from tests.support.pdfs import HEIGHT, Pdf, in_script

VALUES = '[values]\ndate = "2024-03-04"\nmarket = "M"\n'
PLAIN = '[columns]\nproduct = "name"\navg = "price"\n' + VALUES
RECORDS = [("leek", "1.50"), ("kale", "2.50"), ("okra", "3.50")]


@pytest.fixture
def read(tmp_path):
    """Imports a file, and gives the excerpts of its quotes in order."""

    def read(content, table, columns=PLAIN):
        file, layout = tmp_path / "prices.dat", tmp_path / "layout.toml"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        layout.write_text(f"[table]\n{table}\n{columns}", encoding="utf-8")
        workspace = Workspace(tmp_path / "store")
        workspace.import_files(file, source="a", layout=layout)
        ids = workspace.originals.ids(workspace.quotes().to_dicts())
        return [workspace.originals.trace(id).excerpt for id in ids]

    return read


def marks(excerpt):
    return {cell.field: cell.text for row in excerpt.rows for cell in row.cells if cell.field}


def price_headers(excerpt):
    header = next(row for row in excerpt.rows if row.is_header).cells
    return [cell.text for cell, c in zip(header, excerpt.columns, strict=True) if c.has_price]


def zipped(files):
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return saved.getvalue()


def workbook(rows):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.title = "Veg"
    for row in rows:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


def word():
    document, saved = docx.Document(), io.BytesIO()
    document.add_table(1, 1).cell(0, 0).text = "Ministry"
    document.add_paragraph("Prices")
    for row, texts in zip(
        document.add_table(4, 2).rows, [("name", "price"), *RECORDS], strict=True
    ):
        row.cells[0].text, row.cells[1].text = texts
    document.save(saved)
    return saved.getvalue()


def each(template):
    return "".join(template.format(*record) for record in RECORDS)


def ods():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    row = f"<table:table-row><table:table-cell/>{cell}{cell}</table:table-row>"
    empty = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    content = (
        '<office:document-content><office:body><office:spreadsheet><table:table table:name="Veg">'
        f"{empty}{row.format('name', 'price')}{each(row)}"
        "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<m/>", "content.xml": content})


CSV = "name,price\n" + each("{},{}\n")
XML_ROW = "<Cell><Data>{}</Data></Cell>" * 2 + "</Row>"
FORMATS = {
    "csv": (CSV, 'format = "csv"', ("", 3, [])),
    "csv with a cell of two lines": (
        'name,price,note\r\nleek,1.50,"a\r\nb\r\n"\r\n\r\nkale,2.50,\r\nokra,3.50,\r\n',
        'format = "csv"',
        ("", 6, []),
    ),
    "utf-16": (CSV.encode("utf-16"), 'format = "csv"\nencoding = "utf-16"', ("", 3, [])),
    "gzip": (gzip.compress(CSV.encode()), 'format = "csv"', ("", 3, [])),
    "zip": (
        zipped({"a.txt": "Read me", "b.csv": CSV}),
        'format = "csv"\nmember = "*.csv"',
        ("", 3, []),
    ),
    "xlsx": (
        workbook([[], [None, "name", "price"], *([None, *record] for record in RECORDS)]),
        'format = "sheet"',
        ("Veg", 4, ["C4"]),
    ),
    "ods": (ods(), 'format = "sheet"', ("Veg", 5, ["C5"])),
    "xml spreadsheet": (
        '<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet"><Worksheet Name="Veg">'
        f'<Table><Row Index="7">{XML_ROW.format("name", "price")}{each("<Row>" + XML_ROW)}'
        "</Table></Worksheet></Workbook>",
        'format = "sheet"',
        ("Veg", 9, ["B9"]),
    ),
    "json": (
        json.dumps({"rows": [{"name": name, "price": price} for name, price in RECORDS]}),
        'format = "json"\nat = "rows"',
        ("rows", 2, []),
    ),
    "xml": (
        f"<all>{each('<q><name>{}</name><price>{}</price></q>')}</all>",
        'format = "xml"\nat = "all/q"',
        ("all/q", 2, []),
    ),
    "html": (
        "<html><table><tr><td>Menu</table><table id=p><tr><td>name<td>price"
        f"{each('<tr><td>{}<td>{}')}</table></html>",
        'at = "#p"',
        ("2", 3, []),
    ),
    "word": (word(), 'format = "docx"\nmatching = true', ("2", 3, [])),
    "regex": (
        "Prices\n\n" + each("{} costs {}\n\n"),
        "format = \"regex\"\nat = '(?P<name>\\w+) costs (?P<price>\\S+)'",
        ("", 5, []),
    ),
}


@pytest.mark.parametrize("name", FORMATS)
def test_quote_is_marked_among_its_neighbours_and_has_its_place(read, name):
    content, table, place = FORMATS[name]
    kale = read(content, table)[1]
    assert marks(kale) == {"product": "kale", "avg": "2.50"}
    assert kale.place[1:] == place
    assert price_headers(kale) == ["price"]
    assert {"leek", "okra"} <= {cell.text for row in kale.rows for cell in row.cells}


@pytest.mark.slow
def test_cross_tabulation_marks_only_the_cell_of_this_quote(read):
    markets = [f"M{n}" for n in range(26)]
    found = read(
        workbook([["name", *markets], ["leek", *[2] * 26]]),
        'format = "sheet"\nacross = { field = "market" }',
        '[columns]\nproduct = "name"\n[values]\ndate = "2024-03-04"',
    )
    assert [price_headers(excerpt) for excerpt in found] == [[market] for market in markets]
    assert (found[25].place.cells, found[25].width, len(found[25].columns)) == (["AA2"], 27, 7)
    assert marks(found[25]) == {"product": "leek", "avg": "2"}


@pytest.mark.slow
@pytest.mark.parametrize("table", ["block_width = 3", "matching = true\nall = true"])
def test_lists_side_by_side_keep_their_own_columns(read, table):
    rows = [["name", "price", None] * 2]
    rows += [[name, price, None, f"red {name}", price] for name, price in RECORDS]
    found = read(workbook(rows), f'format = "sheet"\n{table}')
    cells = {marks(excerpt)["product"]: excerpt.place.cells for excerpt in found}
    assert (cells["kale"], cells["red kale"]) == (["B3"], ["E3"])


def test_row_is_shown_under_the_header_that_was_repeated_in_another_order(read):
    kale = read("name,price\nleek,1.50\nprice,name\n2.50,kale\n", 'format = "csv"')[1]
    assert marks(kale) == {"product": "kale", "avg": "2.50"}
    assert (price_headers(kale), kale.rows[0].number) == (["price"], 3)


@pytest.mark.slow
def test_heading_far_above_is_shown(read):
    text = "name,price\nRoots,\n" + "".join(f"beet {n},1.5\n" for n in range(8))
    last = read(text, 'format = "csv"\ngroups = "category"')[-1]
    assert [row.number for row in last.rows] == [1, 2, *range(5, 11)]
    assert [row.number for row in last.rows if row.follows_gap] == [5]


def test_values_read_with_selectors_are_marked_in_their_cell_or_listed(read):
    page = f"<html><ul>{each('<li data-p={1}><b><i>{0}</i></b><b>fresh</b></li>')}</ul></html>"
    columns = '[columns]\nproduct = { css = "i" }\navg = { attribute = "data-p" }\n' + VALUES
    kale = read(page, 'rows = "li"', columns)[1]
    assert (marks(kale), kale.selected) == ({"product": "kale"}, [("[data-p]", ("2.50", "avg"))])


def outline(excerpt):
    """The bounds of the red pixels, in points."""
    red, green, _ = Image.open(io.BytesIO(excerpt.pdf.as_png())).split()
    blank = Image.new("L", red.size)
    mask = Image.composite(red, blank, green.point(lambda value: 255 * (value == 40)))
    return [side * HEIGHT / 2000 for side in mask.point(lambda value: value == 214).getbbox()]


@pytest.mark.slow
@pytest.mark.parametrize("rotation", [0, 90])
def test_pdf_page_is_drawn_upright_with_the_price_outlined(read, rotation):
    first = ["name|price", *(f"beet {letter}|1.10" for letter in "abcd")]
    second = ["name|price", *map("|".join, RECORDS)]
    document = pypdfium2.PdfDocument(Pdf().rows(first).next_page().rows(second).content())
    document[1].set_rotation(rotation)
    document.save(saved := io.BytesIO())
    kale = read(saved.getvalue(), 'format = "pdf"\nmatching = true\nall = true')[5]
    assert (marks(kale)["product"], kale.place.number) == ("kale", 2)
    assert outline(kale) == pytest.approx([227, 117, 253, 134], abs=3)


def test_pdf_in_a_right_to_left_script_is_outlined_where_it_is_printed(read):
    rows = ["اسم|سعر", "بصل|1.50", "جزر|2.50", "ثوم|3.50"]
    columns = "[columns]\nproduct = 1\navg = 2\n" + VALUES
    [box] = read(in_script(rows, right_to_left=True), 'format = "pdf"', columns)[1].pdf.boxes
    assert (box.left, box.right) == pytest.approx((280, 300), abs=2)
