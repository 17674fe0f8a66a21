import pytest

from marketday.infer_layout.header_words import meanings, parse_header, spans


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("MoM", "change"),
        ("YoY", "change"),
        ("M/M", "change"),
        ("45 mm", ""),
        ("Year Ago", "previous"),
        ("Last week", "previous"),
        ("This week", "value"),
        ("Week", "week"),
        ("Price Range", "price range"),
        ("MSP", "reference"),
        ("Support price", "price reference"),
        ("Price incl. tax", "price"),
        ("Price index", "index price"),
        ("Producer price", "price producer"),
        ("Producer", ""),
        ("Média nacional", "avg nation"),
        ("Tomate nacional", ""),
        ("trade_loc", "market"),
        ("ItemLabels", "name product"),
        ("dsc_nivel_comercializacao", "stage"),
        ("Durchschnittspreis", "avg price"),
        ("Harga Rata-rata", "avg price"),
        ("Giá thấp nhất", "low price"),
        ("较昨日", "change previous"),
        ("收购价", "price producer"),
        ("第2周", "week"),
        ("卸売価格", "price wholesale"),
        ("1주일전", "previous"),
        ("평균가격", "avg price"),
        ("품 목", "product"),
        ("Средние розничные цены", "avg price retail"),
        ("أعلى الأسعار", "high price"),
        ("পণ্যের নাম", "name product"),
        ("সর্ব্বোচ্চ", "high"),
        ("न्यूनतम मूल्य", "low price"),
        ("ราคาต่ำสุด", "low price"),
    ],
)
def test_a_header_has_the_meanings_of_its_words(header, expected):
    assert meanings(header) == set(expected.split())


@pytest.mark.parametrize("name", ["Центр", "Минск", "광주", "제주", "দামুড়হুদা", "مسعرات", "ปีก"])
def test_a_word_inside_an_unrelated_one_means_nothing(name):
    assert parse_header(name) == (frozenset(), 1)


@pytest.mark.parametrize(
    ("header", "unknown"),
    [("Цена в Москве", 1), ("서울 가격", 1), ("キャベツ価格", 1), ("周口价格", 2), ("Price on", 0)],
)
def test_unknown_words_are_counted_in_any_script(header, unknown):
    assert parse_header(header).unknown == unknown


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hill  Wholesale Prices", {"Wholesale": "wholesale", "Prices": "price"}),
        ("Straße: Preço do dia", {"Preço": "price", "do": "idle", "dia": "date"}),
        ("minprice_x0020_lastWeek", {"min": "low", "price": "price", "lastWeek": "previous"}),
        ("Price (Rs./kg)", {"Price": "price", "Rs.": "money"}),
        ("All 최저가격", {"최저": "low", "가격": "price"}),
        ("品　名", {"品　名": "product"}),
    ],
)
def test_spans_point_into_the_original_text(text, expected):
    assert [(text[a:b], meaning) for a, b, meaning in spans(text)] == list(expected.items())
