"""The PDF reader gives the cells that the same table would have in a spreadsheet."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from marketday.errors import Cause, PageError
from marketday.extract import Document
from marketday.extract.formats.pdf import PdfFormat, pages
from marketday.extract.formats.registry import find_binary_format
from marketday.extract.grid import Emphasis, Grid
from marketday.messages import Response
from tests.support.pdfs import CHINESE, GRID, HEIGHT, WIDTH, Pdf, in_script, with_font

FORMAT = PdfFormat()
HEADER = "Item|Min|Max"
PRICES = [HEADER, "Onion|1.50|2.00", "Red pepper|1,200.00|1,350.50", "Leek||7.25"]
MORE = ["Garlic|9.00|9.50", "Kale|3.10|3.30"]


def document(pdf):
    content = pdf if isinstance(pdf, bytes) else pdf.content()
    return Document(Response("file:///prices.pdf", 200, (), content))


def read(pdf):
    """Each text as a string, and each grid as a list of rows. "*" marks emphasis."""
    return [
        ["|".join("*" * isinstance(cell, Emphasis) + cell for cell in row) for row in block.rows]
        if isinstance(block, Grid)
        else block
        for block in FORMAT.blocks(document(pdf))
    ]


def error_of(pdf):
    with pytest.raises(PageError) as error:
        read(pdf)
    return error.value


@pytest.mark.parametrize(
    "style",
    [
        [],
        [GRID],
        [(*GRID, None, (1, 2))],
        [(*GRID, None, None, None, 2, 1)],
        [("BOX", (0, 0), (-1, -1), 1, "black")],
        [("GRID", (0, 0), (-1, 0), 1, "black")],
        [("GRID", (1, 0), (-1, -1), 1, "black")],
        [("GRID", (0, 1), (-1, -1), 1, "black")],
        [("LINEBELOW", (0, 0), (-1, -1), 1, "black")],
        [("LINEAFTER", (0, 0), (-1, -1), 1, "black")],
        [("ROWBACKGROUNDS", (0, 0), (-1, -1), ["lightgrey", None])],
    ],
)
@pytest.mark.parametrize("align", ["LEFT", "CENTRE", "RIGHT"])
def test_cells_are_the_same_with_any_rules_and_alignment(style, align):
    pdf = Pdf().text(50, 90, "Prices of 2 May 2024").text(50, 195, "Source: the market")
    pdf.table(PRICES, *style, ("ALIGN", (1, 0), (-1, -1), align), widths=[120, 70, 70])
    assert read(pdf) == ["Prices of 2 May 2024", PRICES, "Source: the market"]


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, "Onion|1.50|2.00"],
        ["Item|Price", "Onion|40", "Leek|30", "Kale|20", "Yam|10"],
        ["Item|Min|Mode|Max", "Onion|1.50||2.00", "Leek|3.00||4.00"],
        ["Item|Oslo|Bern|Riga", "Onion|1.50||", "Leek||3.00|", "Kale|||4.00"],
        ["Item|Oslo|Bern|Riga", "Onion|10|-|20", "Leek|30|-|40", "Kale|35|-|45"],
        [HEADER, "Yam|n.a.|n.a.", "Onion|1.50|2.00", "Leek|n.a.|-", *MORE, "Taro|n.a.|n.a."],
        ["Item|Price", "Yam|n.a.", "Onion|1.50", "Leek|n.a.", "Kale|3.00"],
        ["Item|Price", "Rice|1.50", "of which: red|2.00", "Kale|3.00"],
        [HEADER, "Onion|1 200|1 350,50", "Leek|950|12 000"],
        [HEADER, "Maize|2000|2000", "Rice|1950|2050"],
        ["Item|2023|2024", "Onion|1.50|2.00", *MORE],
        ["Date|Min|Max", "01/05/2024|1.50|2.00", "02/05/2024|1.60|2.10"],
        ["Item|Range|Mean", "Onion|250.00 - 258.00|254.60", "Leek|90.00|90.00"],
        [HEADER, "Onion|Rs. 40|Rs. 45", "Leek|$1.50|€ 2"],
        [HEADER, "*Roots||", "Onion|1.50|2.00", "Yam||", "*Leaves||", *MORE],
    ],
)
def test_unruled_table_keeps_each_value_in_its_place(rows):
    assert read(Pdf().rows(rows)) == [rows]


def test_typed_table_is_cut_at_single_spaces():
    lines = [
        "ITEM         UNIT    MIN    MAX",
        "-------------------------------",
        "Onion....... kg     1.50   2.00",
        "Red pepper   box  120.00 135.50",
        "Sweet potato kg     7.00   7.25",
        "Kale         kg     3.00   3.25",
    ]
    assert read(Pdf("Courier").rows(lines, step=12)) == [
        [
            "ITEM|UNIT|MIN|MAX",
            "Onion|kg|1.50|2.00",
            "Red pepper|box|120.00|135.50",
            "Sweet potato|kg|7.00|7.25",
            "Kale|kg|3.00|3.25",
        ]
    ]


def test_currency_sign_and_parts_of_a_range_stay_in_their_cell():
    rows = ["Onion|$|1.50|10|-|12", "Leek|$|22.00|100|-|120"]
    pdf = (
        Pdf()
        .rows(["Item|Price|Range"], "<50 ^230 ^330")
        .rows(rows, "<50 <200 >250 >320 ^330 >358", 114)
    )
    assert read(pdf) == [["Item|Price|Range", "Onion|$ 1.50|10 - 12", "Leek|$ 22.00|100 - 120"]]


def test_ruled_cell_is_split_only_under_several_headers():
    rows = ["Item|Min|Max|Range", "Onion|10|12|240     260", "Leek|20|22|100  -  120"]
    rules = [("LINEBEFORE", (n, 0), (n, -1), 1, "black") for n in (0, 1, 3)]
    assert read(Pdf().table(rows, *rules)) == [
        ["Item|Min|Max|Range", "Onion|10|12|240 260", "Leek|20|22|100 - 120"]
    ]


@pytest.mark.parametrize("valign", ["TOP", "MIDDLE", "BOTTOM"])
@pytest.mark.parametrize("style", [[], [GRID]], ids=["unruled", "ruled"])
def test_wrapped_cells_are_joined(style, valign):
    rows = ["Item|Lowest\nprice|Max", "Sweet\nPotato|1.50|2.00", MORE[0], "Red Hot\nPepper|5|6"]
    pdf = Pdf().table(rows, *style, ("VALIGN", (0, 0), (-1, -1), valign), widths=[100, 60, 60])
    assert read(pdf) == [[row.replace("\n", " ") for row in rows]]


def test_unfinished_name_continues_on_an_evenly_spaced_line():
    rows = [HEADER, "Gulf ports -|1.50|2.00", "LA", "Onion|3|4", "(red)", *MORE]
    assert read(Pdf().rows(rows)) == [
        [HEADER, "Gulf ports - LA|1.50|2.00", "Onion (red)|3|4", *MORE]
    ]


def test_merged_cells_are_copied_to_each_position():
    rows = ["Group|Item|Oslo||Bern|", "||Min|Max|Min|Max", "Roots|Yam|1|2|3|4", "|Taro|5|6|7|8"]
    spans = [
        ((0, 0), (0, 1)),
        ((1, 0), (1, 1)),
        ((2, 0), (3, 0)),
        ((4, 0), (5, 0)),
        ((0, 2), (0, 3)),
    ]
    assert read(Pdf().table(rows, GRID, *(("SPAN", *span) for span in spans))) == [
        [
            "Group|Item|Oslo|Oslo|Bern|Bern",
            "Group|Item|Min|Max|Min|Max",
            "Roots|Yam|1|2|3|4",
            "Roots|Taro|5|6|7|8",
        ]
    ]


def test_names_with_no_rules_between_them_stay_apart():
    rules = [("BOX", (0, 0), (-1, -1), 1, "black"), ("GRID", (1, 0), (-1, -1), 1, "black")]
    assert read(Pdf().table([*PRICES, *MORE], *rules)) == [[*PRICES, *MORE]]


@pytest.mark.parametrize(
    ("lower", "upper"),
    [
        ("Min|Max|Min|Max", "^275 ^415"),
        ("Min|Max|Min|Max", "<230 <370"),
        ("Mon|Tue|Wed|Thu", "^275 ^415"),
    ],
)
def test_unruled_upper_headers_span_their_columns(lower, upper):
    rows = [f"Item|{lower}", "Yam|1.00|2.00|3.00|4.00", "Taro|5.00|6.00|7.00|8.00"]
    pdf = Pdf().rows(["Oslo|Bern"], upper, top=86).rows(rows)
    assert read(pdf) == [["|Oslo|Oslo|Bern|Bern", *rows]]


def test_underline_gives_the_span_of_a_header():
    rows = ["Item|Stock|Min|Mode|Max", "Yam|9|1.00|2.00|3.00", "Taro|8|5.00|6.00|7.00"]
    pdf = Pdf().text(295, 84, "Price").line(290, 88, 465, 88).rows(rows)
    assert read(pdf) == [["||Price|Price|Price", *rows]]


def test_headings_and_headers_inside_a_table_stay_in_it():
    rows = ["Item|Min|Max|Min|Max", "Yam|1.00|2.00|3.00|4.00", "", "", "Cod|5.00|6.00|7.00|8.00"]
    pdf = Pdf().rows(rows).text(255, 128, "*F R E S H   F I S H", "^")
    pdf.rows(["Southern harbour|Northern harbour"], "^275 ^415", top=142)
    rows[2:4] = [
        "*FRESH FISH||||",
        "|Southern harbour|Southern harbour|Northern harbour|Northern harbour",
    ]
    assert read(pdf) == [rows]


def test_shaded_heading_is_emphasised():
    rows = [HEADER, "Roots||", *MORE, "Yam||"]
    pdf = Pdf().table(rows, GRID, ("BACKGROUND", (0, 1), (-1, 1), "lightgrey"))
    assert read(pdf) == [[HEADER, "*Roots||", *MORE, "Yam||"]]


def test_turned_headers_are_read():
    pdf = Pdf().rows(["Item", *MORE], "<50 ^240 ^270")
    pdf.canvas.rotate(90)
    pdf.canvas.drawString(HEIGHT - 100, -243, "Oslo market")
    pdf.canvas.drawString(HEIGHT - 100, -273, "Bern")
    assert read(pdf) == [["Item|Oslo market|Bern", *MORE]]


def test_titles_are_separate_texts_but_a_label_keeps_its_value():
    pdf = Pdf().rows(
        ["Market|: Oslo|Date:|01/03/2023", "Daily prices||No. 7"], "<50 <150 <400 <470", 50
    )
    assert read(pdf.rows(PRICES)) == [
        "Market : Oslo",
        "Date: 01/03/2023",
        "Daily prices",
        "No. 7",
        PRICES,
    ]


def test_superscripts_stay_in_their_line_but_not_in_a_number():
    pdf = Pdf().text(80, 60, "05", ">").text(80, 56.5, "th", size=6).text(88, 60, "May")
    pdf.rows([HEADER, "Onion|45|50", *MORE]).text(250, 110.5, "1", size=6)
    assert read(pdf) == ["05th May", [HEADER, "Onion|45¹|50", *MORE]]


def test_number_that_is_drawn_in_pieces_is_whole():
    pdf = Pdf().rows([HEADER, "Onion|,300|2,400", *MORE])
    pdf.text(250 - pdf.canvas.stringWidth(",300"), 114, "2", ">").text(229, 114, " ")
    assert read(pdf) == [[HEADER, "Onion|2,300|2,400", *MORE]]


def test_tables_above_each_other_keep_their_titles():
    other = ["Fish|Price", "Cod|8.00", "Eel|9.00"]
    pdf = Pdf().text(50, 80, "Vegetables").rows(PRICES).text(50, 170, "Fish").rows(other, top=186)
    assert read(pdf) == ["Vegetables", PRICES, "Fish", other]


def test_ruled_tables_side_by_side_keep_their_titles():
    other = ["Fish|Price", "Cod|8.00", "Eel|9.00"]
    pdf = Pdf().text(50, 94, "Vegetables").table(PRICES, GRID)
    pdf.text(350, 94, "Seafood").table(other, GRID, x=350)
    assert read(pdf) == ["Vegetables", PRICES, "Seafood", other]


@pytest.mark.parametrize("top", [100, 121])
def test_unruled_blocks_side_by_side_are_separate(top):
    pdf = Pdf().rows(PRICES, "<50 >180 >240").rows([HEADER, *MORE], "<300 >430 >490", top, step=17)
    assert read(pdf) == [PRICES, [HEADER, *MORE]]


def test_prose_beside_a_table_is_text():
    prose = [f"prices rose by {n} percent in the week as" for n in range(11, 18)]
    blocks = read(Pdf().rows([*PRICES, *MORE]).rows(prose, "<350", top=103, step=11))
    assert blocks == [[*PRICES, *MORE], *prose]


def test_prose_and_charts_are_not_tables():
    pdf = Pdf().rows(["Onions sold at 1.50 on 2 May,", "and leeks at 7.25 on 3 May."], top=50)
    pdf.rows(["400", "300", "200", "100"], ">80", step=30).rows(
        ["Jan|Feb|Mar"], "^120 ^180 ^240", 205
    )
    pdf.rows(["80", "60", "40", "20"], "<300", step=30)
    pdf = pdf.content()
    assert not [block for block in read(pdf) if isinstance(block, list)]
    assert not FORMAT.unreadable_parts(document(pdf))


def report(*bodies):
    """Pages that each have the same title and footer, and a number."""
    pdf = Pdf()
    for number, (title, rows) in enumerate(bodies, 1):
        pdf.text(50, 40, "2 May 2024").text(50, 70, title).rows(rows)
        pdf.rows(
            [f"Source: the market|Page {number} of {len(bodies)}"], "<50 >550", 770
        ).next_page()
    return pdf


@pytest.mark.parametrize("header", [[HEADER], []], ids=["repeated header", "no header"])
@pytest.mark.parametrize("title", ["Wholesale", ""])
def test_table_continues_on_the_next_page(header, title):
    pdf = report(("Wholesale", PRICES), (title, [*header, *MORE])).content()
    assert read(pdf) == ["2 May 2024", "Wholesale", [*PRICES, *MORE], "Source: the market"]
    assert [found.grid.place for found in FORMAT.candidates(document(pdf))] == ["pages 1-2"]


@pytest.mark.parametrize("rows", [["Yam||4.00", "Taro||5.00"], ["Yam||4.00"], ["Yam|n.a.|4.00"]])
def test_next_page_keeps_the_columns_that_it_leaves_empty(rows):
    assert read(report(("", PRICES), ("", rows)))[1] == [*PRICES, *rows]


@pytest.mark.parametrize(
    ("title", "rows"), [("Retail", [HEADER, *MORE]), ("Wholesale", ["Item|Oslo|Bern", *MORE])]
)
def test_other_title_or_header_starts_a_new_grid(title, rows):
    blocks = read(report(("Wholesale", PRICES), (title, rows)))
    assert blocks == [
        "2 May 2024",
        "Wholesale",
        PRICES,
        "2 May 2024",
        title,
        rows,
        "Source: the market",
    ]


def test_header_of_numbers_is_dropped_only_if_it_is_the_same():
    days, later = "Day|5|6", "Day|7|8"
    pdf = report(("", [days, *PRICES[1:]]), ("", [days, *MORE]), ("", [later, *MORE]))
    assert read(pdf)[1:4] == [[days, *PRICES[1:], *MORE], "2 May 2024", [later, *MORE]]


def test_part_with_a_new_title_and_no_header_gets_the_header():
    assert read(report(("Wholesale", PRICES), ("Retail", [""] * 2 + MORE)))[4:6] == [
        "Retail",
        [HEADER, *MORE],
    ]


def test_other_footer_starts_a_new_grid():
    pdf = Pdf().rows(PRICES).text(50, 770, "Market: Oslo").next_page()
    pdf.rows([HEADER, *MORE]).text(50, 770, "Market: Bern")
    assert read(pdf) == [PRICES, "Market: Oslo", [HEADER, *MORE], "Market: Bern"]


def test_heading_at_the_foot_of_a_page_comes_just_before_its_table():
    blocks = read(report(("Corn", [*PRICES, *[""] * 30, "Soybeans"]), ("", [HEADER, *MORE])))
    assert blocks[2:] == [PRICES, "2 May 2024", "Soybeans", [HEADER, *MORE], "Source: the market"]


def test_merged_label_fills_both_sides_of_a_page_break():
    widths = [60, 60, 60]
    pdf = Pdf().table(
        ["Group|Item|Price", "|Yam|1", "|Taro|2"], GRID, ("SPAN", (0, 1), (0, 2)), widths=widths
    )
    rows = ["Roots|Beet|3", "|Leek|4", "Fish|Cod|5"]
    pdf.next_page().table(rows, GRID, ("SPAN", (0, 0), (0, 1)), widths=widths)
    assert read(pdf) == [
        [
            "Group|Item|Price",
            "Roots|Yam|1",
            "Roots|Taro|2",
            "Roots|Beet|3",
            "Roots|Leek|4",
            "Fish|Cod|5",
        ]
    ]


def test_text_that_a_reader_does_not_see_is_left_out():
    pdf = Pdf().rows(PRICES).text(60, 140, "DRAFT 99", size=90).text(250, 142, "8.88", ">", mode=3)
    pdf.text(200, 114, "3.00", ">").line(180, 111, 200, 111)
    pdf.canvas.setFillColor("white")
    pdf.text(400, 114, "7.77")
    pdf.canvas.setFillColor("black")
    pdf.canvas.rotate(45)
    pdf.canvas.drawString(600, 320, "COPY 12")
    assert read(pdf) == [PRICES]


def test_text_that_is_drawn_twice_is_read_once():
    pdf = Pdf().rows(PRICES).rows(PRICES, top=100.3)
    assert [row.replace("*", "") for row in read(pdf)[0]] == PRICES


def test_clipped_name_stays_whole_in_its_cell():
    name = "Potatoes from the northern hills"
    pdf = Pdf().table([HEADER, "|1.50|2.00", *MORE], GRID, widths=[60, 60, 60])
    clip = pdf.canvas.beginPath()
    clip.rect(50, HEIGHT - 136, 60, 18)
    pdf.canvas.clipPath(clip, stroke=0)
    assert read(pdf.text(56, 131, name)) == [[HEADER, f"{name}|1.50|2.00", *MORE]]


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_rotated_table_is_read(angle):
    pdf = Pdf()
    pdf.canvas.translate(WIDTH / 2, HEIGHT / 2)
    pdf.canvas.rotate(angle)
    pdf.canvas.translate(-WIDTH / 2, -HEIGHT / 2)
    assert read(pdf.table(PRICES, GRID, x=200, top=350)) == [PRICES]


def test_table_inside_a_form_object_is_read():
    pdf = Pdf()
    pdf.canvas.beginForm("table")
    pdf.table(PRICES, GRID).canvas.endForm()
    pdf.canvas.scale(0.8, 0.8)
    pdf.canvas.doForm("table")
    assert read(pdf) == [PRICES]


def test_chinese_is_joined_without_spaces():
    rows = ["品    名|最高\n价格|最低", "大白\n菜|2.5|1.5", "甘蓝|3.5|3.0"]
    assert read(Pdf(CHINESE).table(rows, GRID)) == [
        ["品名|最高价格|最低", "大白菜|2.5|1.5", "甘蓝|3.5|3.0"]
    ]


@pytest.mark.parametrize(
    ("rows", "right_to_left"),
    [
        (["สินค้า|ต่ำสุด|สูงสุด", "ผักชี|80|90", "มะนาว|3.5|4"], False),
        (["الصنف|أدنى سعر|أعلى سعر", "بصل أحمر|1.50|2.25", "ثوم|30|45"], True),
    ],
    ids=["Thai", "Arabic"],
)
def test_other_scripts_are_in_logical_order(rows, right_to_left):
    assert read(in_script(rows, right_to_left=right_to_left)) == [rows]


def test_font_with_no_unicode_mapping_gives_no_digits():
    font = (
        "/Subtype /Type0 /BaseFont /X /Encoding /Identity-H /DescendantFonts [<</Type /Font "
        "/Subtype /CIDFontType2 /BaseFont /X /CIDToGIDMap /Identity>>]"
    )
    error = error_of(with_font(font, "BT /F 10 Tf 50 700 Td <003100320033> Tj ET"))
    assert str(error) == "is a PDF whose fonts do not name their characters"


def test_scan_is_refused_with_advice():
    error = error_of(Pdf().scan())
    assert str(error) == "is a scanned PDF with no text"
    assert "OCR" in error.detail


def test_scan_with_ocr_text_is_read_with_a_warning():
    pdf = Pdf().scan()
    for y, row in enumerate(PRICES):
        for x, cell in enumerate(row.split("|")):
            pdf.text(50 + 100 * x, 100 + 14 * y, cell, mode=3)
    content = pdf.content()
    assert read(content) == [PRICES]
    assert "OCR" in next(FORMAT.warnings(document(content)))


def test_pages_that_give_no_cells_are_named():
    numbers = [f"{n}.5|{n * n}" for n in range(6)]
    pdf = Pdf().rows(PRICES).next_page().scan().next_page().rows(numbers)
    assert FORMAT.unreadable_parts(document(pdf)) == [
        "Page 2 is an image with no text.",
        "Page 3 has columns of numbers that form no table.",
    ]


def test_password_is_named():
    assert str(error_of(Pdf(encrypt="secret").rows(PRICES))) == "is a PDF that needs a password"


@pytest.mark.parametrize("length", [9, 700, -30])
def test_cut_file_is_refused(length):
    assert error_of(Pdf().rows(PRICES).content()[:length]).cause is Cause.TRUNCATED


def test_error_page_is_not_a_pdf():
    assert (
        error_of(b"<title>Busy</title>").in_full()
        == """has no PDF (the response's title is "Busy")"""
    )


@pytest.mark.parametrize(
    "limit", ["MAX_PDF_PAGES", "MAX_PDF_CHARACTERS", "MAX_PDF_SHAPES", "MAX_PDF_PAGE_ITEMS"]
)
def test_limits_are_enforced(monkeypatch, limit):
    monkeypatch.setattr(pages, limit, 1)
    assert error_of(report(("", PRICES), ("", MORE))).cause is Cause.OVER_LIMIT


def test_format_is_recognised_and_gives_the_creation_date():
    content = Pdf().rows(PRICES).content()
    assert find_binary_format(content).name == "pdf"
    assert [(t.text, t.label) for t in FORMAT.outside_texts(document(content))] == [
        ("2000-01-01", "created")
    ]


def test_threads_can_read_at_the_same_time():
    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(read, [Pdf().rows(PRICES).content()] * 16)] == [[PRICES]] * 16
