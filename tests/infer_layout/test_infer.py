"""Each inferred layout is checked by the cells that it extracts."""

import csv
import io
import json
from collections import Counter
from datetime import date

import pytest
import xlsxwriter

from marketday.clean import Vocabulary, parse_date
from marketday.clean.text import fold
from marketday.errors import UsageError
from marketday.extract import Document, extract
from marketday.extract.layout import Layout
from marketday.infer_layout import Hints, NoPrices, header_words, infer_layout
from marketday.messages import Response
from marketday.option_names import as_flag, spelled

VOCABULARY = Vocabulary.load()
FILE, WEB = "file:prices", "http://market.test/list"
DAY = date(2024, 5, 16)


def document(body, url=FILE):
    content = body if isinstance(body, bytes) else body.encode()
    return Document(Response(url, 200, (), content, {"today": "2030-01-01"}))


def guess(body, url=FILE, **hints):
    with spelled(as_flag):
        return infer_layout(document(body, url), Hints(**hints), VOCABULARY)


def read(body, fields, url=FILE, *, then=None, **hints):
    """The fields of each row of the body, or of another page that is read with its layout."""
    written = guess(body, url, **hints).layout.model_dump(by_alias=True, exclude_unset=True)
    cells = extract(document(then or body, url), Layout.model_validate(written))
    return ["|".join(row) for row in zip(*map(cells.fields.get, fields.split()), strict=True)]


def table(*rows, attributes=""):
    cells = ("".join(f"<td>{cell}</td>" for cell in row.split(",")) for row in rows)
    return f"<table {attributes}>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"strings_to_numbers": True}) as book:
        for name, text in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(csv.reader(text.splitlines())):
                sheet.write_row(number, 0, row)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "header",
    [
        "商品名称,最高价(元),最低价(元),均价(元),日期",
        "作物名稱,上價,下價,平均價,交易日期",
        "Commodity,Max_x0020_Price,Min_x0020_Price,Modal_x0020_Price,Arrival_Date",
        "commodityname,maxprice,minprice,avgprice,date",
        "PName,highestPrice,minimumPrice,middlePrice,reportTime",
        "Producto,Precio Max,Precio Mín,Precio Frec,Fecha",
        "Produto,Máximo,Mínimo,Mais comum,Data",
        "Produit,maxi,mini,Prix moyen,Date",
        "MalAdi,AzamiUcret,AsgariUcret,OrtalamaUcret,Tarih",
    ],
)
def test_headers_are_understood_in_many_languages(header):
    assert read(f"{header}\nx,3,1,2,2024-05-16", "product low avg high") == ["x|1|2|3"]


def test_changes_codes_and_earlier_or_converted_prices_are_not_the_price():
    text = "Code,Item,Previous Price,Price Change,usdprice,Price,Qty\n7,fig,1,2,3,4,5"
    assert read(text, "avg volume", date=DAY) == ["4|5"]


def test_average_is_preferred_to_the_middle_price():
    assert read("品名,中價,平均價\n蒜,1,2", "avg", date=DAY) == ["2"]


@pytest.mark.parametrize(
    "body",
    [
        "品名,价格\n白菜,1.5\n土豆,2\n".encode("gbk"),
        "品名\t价格\r\n白菜\t1.5\r\n土豆\t2\r\n".encode("utf-16"),
        "今日价格,\n,\n品名,价格\n白菜,1.5\n品名,价格\n土豆,2\n合计,3.5\n注：仅供参考,\n",
        "sep=;\n品名;价格\n白菜;1.5\n土豆;2\n",
        "品名,价格,品名,价格\n白菜,1.5,土豆,2\n",
        "a,b\n白菜,1.5\n土豆,2\n",
        '{"n": "白菜", "price": 1.5}\n{"n": "土豆", "price": 2}\n',
        '{"rows": [["name", "price"], ["白菜", 1.5], ["土豆", 2]]}',
        "<r><q name='白菜'><price>1.5</price></q><q name='土豆'><price>2</price></q></r>",
        "Saved report " + table("品名,价格", "白菜,1.5", "土豆,2"),
        f"<div id=p><div>{table('品名,价格')}</div>{table('白菜,1.5', '土豆,2')}</div>",
        "<ul class=p><li><b>品名</b><b>价格</b><li><a><b>白菜</b><b>1.5</b></a>"
        "<li><b>土豆</b><b>2</b></ul>",
        workbook(Notes="nothing here", Prices="Title\n\n品名,价格\n白菜,1.5\n土豆,2"),
    ],
    ids=range(13),
)
def test_the_same_list_is_read_however_it_was_saved(body):
    assert read(body, "product avg", date=DAY) == ["白菜|1.5", "土豆|2"]


def test_decimal_commas_are_not_taken_for_delimiters():
    layout = guess("Produit;Prix\nail;1,5\nchou;2,25\n", date=DAY).layout
    assert (layout.table.delimiter, layout.table.decimal) == (";", ",")


def test_a_typed_number_needs_no_decimal_option():
    assert read(workbook(A="Item,Price\nfig,1.234"), "avg", date=DAY) == ["1.234"]


@pytest.mark.parametrize(
    ("text", "option"),
    [
        ("Item,Price,Day,Entered\nfig,1,2024-05-16,2024-05-17", "--column date="),
        ("Item,Price,Date\nfig,1,03/04/2022", "--date-format"),
        ("Item,Price,Date\nfig,1,05-16", "--date-format"),
        ('Item,Price,Date\nfig,"1,234",2024-05-16', "--decimal"),
        ("Item,Price\nfig,1", "--date"),
        ("白菜,1,2,2024-05-16\n土豆,1,2,2024-05-16", "--column product=1"),
    ],
)
def test_what_is_ambiguous_or_missing_names_its_option(text, option):
    with pytest.raises(UsageError, match=option):
        guess(text)


@pytest.mark.parametrize(
    "hints",
    [
        {"columns": {"avg": "Prise"}},
        {"columns": {"avg": "9"}},
        {"currency": "yuan"},
        {"encoding": "klingon"},
    ],
)
def test_a_wrong_option_is_refused(hints):
    with pytest.raises(UsageError, match="--"):
        guess("Item,Price\nfig,1", date=DAY, **hints)


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
        "a,b\n1,2\n",
        "{}",
        table("Stalls,1200", "Built,2008"),
    ],
    ids=range(5),
)
def test_a_document_without_prices_is_refused(body):
    with pytest.raises(NoPrices):
        guess(body)


def test_numbered_columns_leave_no_row_for_a_header():
    columns = {"product": "1", "avg": "2"}
    text = "Title\n白菜,-,斤,2024-05-16\n土豆,2,斤,2024-05-16\n蒜,3,斤,2024-05-16"
    assert read(text, "product unit", columns=columns) == ["白菜|斤", "土豆|斤", "蒜|斤"]


def test_values_that_contradict_the_header_give_a_warning():
    warnings = guess("Item,Low,Mean,Top high\nfig,1,3,2", date=DAY).warnings
    assert any('"Mean"' in warning and '"Top high"' in warning for warning in warnings)


def test_title_is_read_again_on_each_page():
    def page(title, unit):
        prices = table("地区,市场,当日价格,前一日价格,环比", "北京,新发地,3,2,50")
        return f"<p><b class=t>{title}批发价格行情</b><i>(单位：{unit})</i></p>{prices}"

    first, other = page("2024-05-16黄瓜", "元/公斤"), page("2024-06-01无名菜", "元/斤")
    rows = read(first, "date product market unit avg", WEB, then=other)
    assert rows == ["2024-06-01|无名菜|新发地|元/斤|3"]


def test_product_may_be_a_forms_choice_and_date_a_month_and_a_year():
    form = "<select name=crop><option>Garlic<option selected>Onion</select>"
    prices = table("Market,Month,Year,Price (Rs/q)", "Agra,May,2024,9", ",,Total,9")
    assert read(form + prices, "product date unit") == ["Onion|2024 May|Rs/q"]


def test_json_title_names_the_product_of_a_list_of_places():
    response = {"title": "2024-05-16黄桃价格行情", "list": [["湖南", 8], {"name": "河南", "y": 3}]}
    assert read(json.dumps(response), "date product market avg") == [
        "2024-05-16|黄桃|湖南|8",
        "2024-05-16|黄桃|河南|3",
    ]


def test_date_and_product_may_be_in_the_files_name():
    assert read("Market,Price\nAgra,1", "date product", "file:onion_2024-05-16.csv") == [
        "2024-05-16|onion"
    ]


def test_page_without_a_date_is_of_the_day_it_is_read():
    page = "<ul><li><a href=/n>News</a> 2020-01-01</li></ul>" + table("Item,Price", "fig,1")
    assert read(page, "date", WEB) == ["2030-01-01"]


def test_selector_holds_when_the_layout_tables_change():
    prices, menu = table("序号,品名,价格", "1,蒜,2"), table("Stalls,1200")
    first, other = table(f"{menu},{prices}"), table(f"{menu},{menu},{prices}")
    assert read(first, "product", WEB, then=other) == ["蒜"]
    assert guess(first, WEB).layout.table.ignore == ("序号",)


def test_pager_row_is_left_out_on_every_page():
    def page(pager):
        return table("Item,Price", "fig,1").replace(
            "</table>", f"<tr><td colspan=2>{pager}</table>"
        )

    assert read(page("1 2 3 ..."), "product", WEB, then=page("... 11 12")) == ["fig"]


def test_stacked_header_and_group_rows():
    page = """<table><tr><th rowspan=2>Item<th colspan=2>Price<tr><th>Min<th>Max
    <tr><td colspan=3>Roots<tr><td>yam<td>1<td>2<tr><td colspan=3>Dry<tr><td>fig<td>3<td>4
    </table>"""
    assert read(page, "category low high", WEB) == ["Roots|1|2", "Dry|3|4"]


def test_product_without_a_price_is_not_a_group():
    assert read("Item,Price\nonion,\nfig,1\nleek,", "product", date=DAY) == ["onion", "fig", "leek"]


def test_cell_that_was_merged_is_filled_down():
    text = "Date,Item,Price\n2024-05-16,fig,1\n,yam,2\n2024-05-17,fig,3"
    assert read(text, "date") == ["2024-05-16", "2024-05-16", "2024-05-17"]


@pytest.mark.parametrize(
    ("text", "field", "expected"),
    [
        (
            "Item,2024-05-16,2024-05-17,Change\nonion,1,2,1",
            "date",
            ["2024-05-16|1", "2024-05-17|2"],
        ),
        ("Date,Onion,Potato\n2024-05-16,1,2", "product", ["Onion|1", "Potato|2"]),
        ("No,Item,Date,Agra,Pune\n1,onion,2024-05-16,1,2", "market", ["Agra|1", "Pune|2"]),
    ],
)
def test_wide_tables_are_recognised(text, field, expected):
    assert read(text, f"{field} avg") == expected


def test_each_sheet_keeps_its_own_date():
    book = workbook(A="16 May 2024\nItem,Price\nfig,1", B="17 May 2024\nItem,Price\nfig,2")
    assert read(book, "date avg") == ["16 May 2024|1", "17 May 2024|2"]
    assert read(book, "avg", sheet="B") == ["2"]


def test_similar_tables_are_all_read_with_their_headings():
    page = "".join(
        f"<h3>{a}</h3>" + table("Item,Price", b) for a, b in (("Dry", "fig,1"), ("Roots", "yam,2"))
    )
    assert read(page, "category product", WEB) == ["Dry|fig", "Roots|yam"]


def test_unit_in_a_name_overrides_that_of_the_header():
    text = "Produit,Prix (€/kg)\nail (sec),1\nananas (la pièce),2"
    assert read(text, "unit currency", date=DAY) == ["€/kg|EUR", "la pièce|EUR"]


@pytest.mark.slow
def test_real_pages_are_read_without_options(shared):
    world = shared / "data/world"
    lines = (world / "EXPECTED.tsv").read_text("utf-8").splitlines()
    for case in (c for c in csv.DictReader(lines, delimiter="\t") if int(c["rows"])):
        saved = document((world / case["file"]).read_bytes())
        layout = infer_layout(saved, Hints(), VOCABULARY).layout
        cells = extract(saved, layout)
        day = parse_date(cells.fields["date"][0], layout.table.date_format)
        assert (cells.count, str(day)) == (int(case["rows"]), case["date"]), case["file"]
        assert case["product"] in cells.fields["product"][:2]


def test_prices_that_headers_do_not_tell_apart_are_sorted_by_value():
    text = "PName,MPrice,LPrice,PPrice\n" + "fig,3,1,2\n" * 8
    assert set(read(text, "low avg high", date=DAY)) == {"1|2|3"}


def test_product_may_stand_under_its_label_in_a_summary():
    page = table("市场简介,2008", "摊位,1200") + table("Producto,Calidad", "Xoconostle,Primera")
    layout = guess(page + table("Origen,Precio", "Puebla,1"), WEB).layout
    assert document(page).pick(layout.values["product"]) == "Xoconostle"
    assert "market" not in layout.values


def test_weather_is_not_a_price_table():
    with pytest.raises(NoPrices):
        guess(table("City,Min,Max", "Agra,20,30"), WEB)


@pytest.mark.parametrize(
    "header",
    [
        "urunismi,enyuksekfiyat,endusukfiyat,ortalamafiyat,tarih",
        "pinming,zuigaojia,zuidijia,pingjunjia,riqi",
        "Commodity,Hrate,Lrate,priceMod,Date",
    ],
)
def test_phrases_run_together_are_understood(header):
    assert read(f"{header}\nx,3,1,2,2024-05-16", "product low avg high") == ["x|1|2|3"]


@pytest.mark.parametrize("header", ["Color", "Hue"])
def test_a_colour_is_not_the_product(header):
    body = f"Variety,{header},Price\nHowden,Orange,3\nPie,,4\nMini,,5"
    assert read(body, "product", date=DAY) == ["Howden", "Pie", "Mini"]


def test_known_products_under_type_are_products():
    assert read("type,price\n木瓜,7.28\n哈密瓜,2.51", "product", date=DAY) == ["木瓜", "哈密瓜"]


def test_a_markets_mood_and_a_change_describe_no_quote():
    body = "Produto,Situação Mercado,Mais Comum,Var%\nTomate,firme,110,8.3"
    assert guess(body, date=DAY).layout.table.extra == ("Situação Mercado", "Var%")


@pytest.mark.parametrize(("one", "other"), [("View", "View"), ("E", "N")])
def test_a_link_or_a_flag_is_not_the_market(one, other):
    body = "<h2>Potato</h2>" + table("City,More,Price", f"Lahore,{one},5", f"Multan,{other},4")
    assert read(body, "market", date=DAY) == ["Lahore", "Multan"]


def test_a_summarys_market_may_have_a_colon():
    body = table("Destino", "Puebla: Central") + table("Producto,Precio", "Papa,3", "Ajo,4")
    assert read(body, "market", date=DAY) == ["Puebla: Central"] * 2


def test_a_titles_dates_tell_whether_the_day_is_first():
    prices = table("Fecha,Producto,Precio", "02/01/2024,Papa,3")
    layout = guess(f"<p>Del 01/01/2024 al 31/12/2024</p>{prices}").layout
    assert layout.table.date_format == "%d/%m/%Y"
    with pytest.raises(UsageError, match="--date-format"):
        guess(f"<p>Del 01.01.2024 al 31.12.2024</p>{prices}")


def test_the_currency_identifies_a_thousands_comma():
    assert guess('Item,Price\nOnion,"₹ 1,400"', date=DAY).layout.table.decimal == "."
    for price in ('"€ 1,400"', "₹ 1.400"):
        with pytest.raises(UsageError, match="--decimal"):
            guess(f"Item,Price\nOnion,{price}", date=DAY)


def test_markets_over_their_own_columns_are_all_read():
    body = "Item,Pettah,Pettah,Kandy,Kandy\n,Yesterday,Today,Yesterday,Today\nCarrot,1,2,3,4"
    assert read(body, "market avg", date=DAY) == ["Pettah|2", "Kandy|4"]


def test_unknown_column_that_tells_rows_apart_gives_a_warning():
    body = "Edition,Item,Price\nNorth,Onion,3\nSouth,Onion,4"
    assert "--column market=Edition" in " ".join(guess(body, date=DAY).warnings)


def test_a_stray_cell_far_away_is_refused_but_a_format_there_is_not():
    def book(text):
        buffer = io.BytesIO()
        with xlsxwriter.Workbook(buffer) as file:
            sheet = file.add_worksheet()
            sheet.write_column(0, 0, ["Item", "Onion"])
            sheet.write_column(0, 1, ["Price", 3])
            sheet.write(2000, 16_000, text, file.add_format({"bold": True}))
        return buffer.getvalue()

    assert read(book(""), "avg", date=DAY) == ["3"]
    with pytest.raises(NoPrices, match="row 2,001"):
        guess(book("x"), date=DAY)


def test_a_price_per_kg_and_a_price_per_package_are_not_mixed():
    both = "Item,Package,Package Price,Price per kg\nTomato,10 kg box,50,5"
    assert read(both, "unit avg", date=DAY) == ["10 kg box|50"]
    assert read("Item,Unit,Price per kg\nTomato,10 kg box,5", "unit avg", date=DAY) == ["kg|5"]
    assert "--column unit=" in guess("品名,单位,价格(元/公斤)\n土豆,斤,5", date=DAY).warnings[0]


def test_groups_name_the_product_above_its_varieties():
    body = table("Market,Variety,Price", "Onion", "Agra,Red,5", "Potato", "Pune,Desi,4")
    assert read(body, "product spec", date=DAY) == ["Onion|Red", "Potato|Desi"]


def test_prices_from_and_to_are_the_low_and_the_high():
    assert read("Item,Price From,Price To\nOnion,3,4", "low high", date=DAY) == ["3|4"]


def test_python_callers_see_argument_names_and_not_flags():
    with pytest.raises(
        UsageError, match=r'Give it with `date`, or name its column with `columns=\{"date"'
    ):
        infer_layout(document("Item,Price\nfig,1"), Hints(), VOCABULARY)


def test_a_file_keeps_its_detected_encoding_but_a_site_is_detected_on_each_page():
    body = table("品名,价格", "白菜,1.5", "土豆,2").encode("gbk")
    from_file = guess(body, date=DAY)
    assert "The text is in gb18030." in from_file.notes
    assert from_file.layout.table.encoding == "gb18030"
    assert guess(body, WEB).layout.table.encoding == "auto"


def test_invalid_bytes_give_a_warning_or_an_error():
    body = "品名,价格\n白菜,1.5\n土豆,2\n西红柿,3\n黄瓜".encode()
    assert '"\ufffd": 1.' in guess(body + b"\xe8,4", date=DAY).warnings[0]
    with pytest.raises(NoPrices, match=r"not valid utf-8\. .* --encoding"):
        guess(body.decode().encode("gbk"), date=DAY, encoding="utf-8")


def test_no_header_word_has_two_meanings():
    meanings = header_words._read("words").values()
    counts = Counter(word for words in meanings for word in set(map(fold, words.split())))
    assert [word for word, count in counts.items() if count > 1] == []


def quotes(*names, price=2):
    return [{"date": "2024-05-16", "product": name, "price": price} for name in names]


@pytest.mark.parametrize(
    "reply",
    [
        {"data": quotes("Onion", "Leek"), "featured": quotes("Leek")},
        {"data": quotes("Onion", "Leek"), "last_year": quotes("Onion", "Leek", "Fig", price=3)},
        {"daily": quotes("Onion", "Leek"), "monthly_average": quotes("Onion", "Leek", "Fig")},
        {"market": quotes("Onion", "Leek"), "picks": quotes("Leek")},
        {"vegetables": quotes("Onion"), "herbs": quotes("Leek")},
        {"vegetables": quotes("Onion"), "herbs": quotes("Leek"), "bbox": [1, 2]},
    ],
    ids=lambda reply: [*reply][-1],
)
def test_only_the_parts_of_one_json_list_are_read_together(reply):
    assert read(json.dumps(reply), "product avg") == ["Onion|2", "Leek|2"]


def test_json_lists_for_each_day_may_have_the_same_prices():
    rows = [{"product": "Onion", "price": 2}, {"product": "Leek", "price": 3}]
    body = json.dumps({"2024-05-16": rows, "2024-05-17": rows[:1]})
    expected = ["2024-05-16|2", "2024-05-16|3", "2024-05-17|2"]
    assert read(body, "date avg") == expected


def test_side_list_that_a_site_fills_later_is_not_read():
    today, later = ({"data": quotes("Onion"), "picks": picks} for picks in ([], quotes("Onion")))
    assert read(json.dumps(today), "product", WEB, then=json.dumps(later)) == ["Onion"]


def test_selection_beside_several_categories_is_refused():
    reply = {"vegetables": quotes("Onion"), "fruit": quotes("Fig"), "featured": quotes("Fig")}
    with pytest.raises(UsageError, match='"featured" seems to repeat'):
        guess(json.dumps(reply))


def test_json_list_that_is_not_read_is_named():
    reply = {"vegetables": quotes("Onion", "Leek"), "fruit": quotes("Fig"), "ok": True}
    (other,) = guess(json.dumps(reply)).others
    assert (other.grid.place, other.has_prices) == ('the list "fruit"', True)
