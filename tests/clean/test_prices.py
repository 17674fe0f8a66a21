from decimal import Decimal

import pytest

from marketday.clean import Price, currency_of, decimal_marks, parse_price, range_ends


@pytest.mark.parametrize(
    "text", ["2.5-3.0", "2.5~3", "2.5 – 3", "¥2.5～¥3", "2.5至3元", "2.5 to 3"]
)
def test_a_range_has_two_ends(text):
    assert parse_price(text) == Price(Decimal("2.5"), Decimal(3))


def test_a_price_can_name_its_currency_and_unit():
    assert parse_price("2,5 €/kg", ",") == Price(Decimal("2.5"), None, "EUR", "kg")


@pytest.mark.parametrize("text", ["1-2-3", "2022-06-18", "3/4", "3/fortnight", "2-", "2.7（个）"])
def test_other_texts_are_not_prices(text):
    with pytest.raises(ValueError, match="is not a number"):
        parse_price(text)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([], "."),
        (["12", "-", "soon"], "."),
        (["1,234"], ".,"),
        (["1.234", "12"], ".,"),
        (["1.250", "0.875"], "."),
        (["1.250", "12,5"], ","),
        (["1,234", "1,234.50"], "."),
        (["1,5-2,5"], ","),
        (["1.5", "2.5", "3,5"], "."),
        (["1.5", "3,5"], ".,"),
    ],
)
def test_a_column_settles_its_decimal_mark_or_leaves_the_choice(texts, expected):
    assert decimal_marks(texts) == list(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("€", "EUR"),
        ("price_eur", "EUR"),
        ("NT$30", "TWD"),
        ("價格(新台幣)", "TWD"),
        ("Fiyat (TRY)", "TRY"),
        ("美元/吨", "USD"),
        *((text, None) for text in ("$", "元/斤", "Rs./Quintal", "ALL ITEMS", "Europe", "EUR/USD")),
    ],
)
def test_a_currency_is_named_only_if_unambiguous(text, expected):
    assert currency_of(text) == expected


@pytest.mark.parametrize("text", ["45.00*", "45¹", "45 †", "▲ 45", "↓45", "45↑", "Rs. 45**"])
def test_a_footnote_mark_or_an_arrow_is_not_part_of_the_price(text):
    assert parse_price(text)[:2] == (45, None)


@pytest.mark.parametrize("text", ["4*5", "4¹5", "▲", "45→2", "F"])
def test_a_mark_never_joins_two_numbers_or_stands_for_one(text):
    with pytest.raises(ValueError, match="is not a number"):
        parse_price(text)


@pytest.mark.parametrize(
    "text", ["NOT AVAILABLE", "S/C", "…", "..", "\u00ad", "#DIV/0!", "#VALUE!", "#NAME?", "нет"]
)
def test_a_placeholder_or_a_spreadsheets_error_is_no_price(text):
    assert parse_price(text).amount is None


@pytest.mark.parametrize(
    ("text", "code"),
    [
        *(("3,500원", "KRW"), ("원산지", None), ("মূল্য (টাকায়)", "BDT"), ("GH¢ 5", "GHS")),
        *(("TSh/kg", "TZS"), ("5 ر.س", "SAR"), ("в рублях", "RUB"), ("трубка", None)),
    ],
)
def test_a_currency_is_a_whole_word_in_any_script(text, code):
    assert currency_of(text) == code


@pytest.mark.parametrize(
    "change",
    [
        *(" (+3)", "(▲3)", " (-1.5%)", "（−3）", " [↓ 0,5]", " (3▼)", " (+3, +6.1%)", " (0.0%)"),
        *(" (-)", "▲3", " ▲3", " ▼3 (5.5%)", " -1.5%"),
    ],
)
def test_a_change_beside_a_price_is_ignored(change):
    assert parse_price(f"52{change}") == Price(Decimal(52))
    assert parse_price(f"52-54/kg{change}") == Price(Decimal(52), Decimal(54), None, "kg")
    assert range_ends(f"52-54{change}") == ("52", "54")
    assert range_ends(f"52{change}") == (f"52{change}",) * 2


@pytest.mark.parametrize("text", ["52 (49)", "52 (5%)", "52 → 54", "(+3)", "- (+3)", "52 (+3) 54"])
def test_a_second_number_that_may_be_a_price_is_not_a_change(text):
    with pytest.raises(ValueError, match="is not a number"):
        parse_price(text)
