from decimal import Decimal

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from marketday.clean import parse_number


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2.50", "2.5"),
        (".5", "0.5"),
        ("0", "0"),
        ("-3", "-3"),
        ("−3", "-3"),
        ("-$3", "-3"),
        (" ¥2.5", "2.5"),
        ("￥2.5元", "2.5"),
        ("Rs. 1,200/-", "1200"),
        ("Rs.50", "50"),
        ("NT$ 30", "30"),
        ("12 EUR", "12"),
        ("रू १,०००.००", "1000"),
        ("１２．５", "12.5"),
        ("١٬٢٣٤٫٥", "1234.5"),
        ("1,234,567.5", "1234567.5"),
        ("1,00,000", "100000"),
        ("1\u202f234", "1234"),
        ("1’234.5", "1234.5"),
        ("1.5E+3", "1500"),
        ("0.30000000000000004", "0.3"),
        ("3.3333333333333335", "3.3333"),
        ("2.299999952", "2.3"),
        ("99999999999999.9999", "99999999999999.9999"),
    ],
)
def test_numbers_are_read_exactly(text, expected):
    assert parse_number(text) == Decimal(expected)


@pytest.mark.parametrize(("text", "expected"), [("1,5", "1.5"), ("1.234,5 €", "1234.5")])
def test_decimal_commas_are_read_when_asked_for(text, expected):
    assert parse_number(text, ",") == Decimal(expected)


@pytest.mark.parametrize(
    "text", ["", " ", "-", "——", "暫無", "N/A", "#N/A", "null", "No supply today", "s/c", "$ -"]
)
def test_placeholders_give_none(text):
    assert parse_number(text) is None


@pytest.mark.parametrize(
    "text",
    [
        *("1.2.3", "2.7（个）", "1,5", "0,500", "12,34,5", "1 2", "1,234 567", "1_000", "2-3"),
        *("5²", "1½", "5%", "3万", "inf", "1e999", "100000000000000", "0.00001", "e5"),
    ],
)
def test_unreadable_numbers_are_quoted_in_the_error(text):
    with pytest.raises(ValueError, match=r'^".+" (is|has)') as error:
        parse_number(text)
    assert text in str(error.value)


@pytest.mark.slow
@seed(3)
@settings(deadline=None, database=None)
@given(st.decimals(-(10**13), 10**13, places=4), st.sampled_from(["f", ",f"]))
def test_a_written_number_is_read_back_under_either_mark(number, style):
    text = format(number, style)
    assert parse_number(text) == number
    assert parse_number(text.translate(str.maketrans(".,", ",.")), ",") == number


@pytest.mark.slow
@seed(4)
@settings(deadline=None, database=None, max_examples=300)
@given(st.text() | st.text("0123456789.,-+e ¥'"), st.sampled_from(".,"))
def test_whatever_is_read_fits_the_price_column(text, mark):
    try:
        number = parse_number(text, mark) or Decimal(0)
    except ValueError:
        assert not (text.isascii() and text.isdecimal() and len(text) < 14)
    else:
        assert abs(number) < 10**14
        assert number == round(number, 4)
