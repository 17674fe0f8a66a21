from decimal import Decimal

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from marketday.clean import is_unit, kilograms


@pytest.mark.parametrize(
    ("unit", "currency", "expected"),
    [
        ("斤", None, "0.5"),
        ("元/斤", "CNY", "0.5"),
        ("斤", "TWD", "0.6"),
        ("NT$/斤", None, "0.6"),
        ("(元／斤)", "HKD", "0.60479"),
        ("($ / Catty)", "HKD", "0.60479"),
        ("(元／擔)", "HKD", "60.479"),
        ("单位：元/公斤", None, "1"),
        ("元/500克", "CNY", "0.5"),
        ("元/噸", "TWD", "1000"),
        ("Rs./Quintal", None, "100"),
        ("Rs/q", "INR", "100"),
        ("€/100 kg", "EUR", "100"),
        ("lb", "USD", "0.45359237"),
        ("20 kg box", "USD", "20"),
        ("25 lb cartons loose", "USD", "11.33980925"),
        ("cartons 12 1-lb bags", "USD", "5.44310844"),
        ("12 x 500 g", None, "6"),
        ("500g*20袋/箱", None, "10"),
        ("5kg/箱", None, "5"),
        ("元/箱(10斤装)", None, "5"),
        ("1½ kg", None, "1.5"),
        ("2,5 kg", None, "2.5"),
        ("90 KG", "KES", "90"),
        ("400 G", "KES", "0.4"),
        ("Arpilla de 20 kg.", "MXN", "20"),
        ("के.जी.", "NPR", "1"),
        ("के जी", "NPR", "1"),
        ("le kg", "EUR", "1"),
    ],
)
def test_units_have_their_weight(unit, currency, expected):
    assert kilograms(unit, currency) == Decimal(expected)
    assert is_unit(unit)


@pytest.mark.parametrize(
    "unit",
    [
        *("个", "(元／隻)", "Per Dozen", "1 Pc", "500 ML", "la pièce", "BAĞ", "प्रति गोटा", "箱"),
        *("cartons 2 layer", "1 1/9 bushel cartons", "cartons 1-lb film bags", "20-25 lb cartons"),
        *("4/5 kg box", "1,000 kg", "0 kg", "dozen 1 lb bags", "5/kg", "斤", "ton", "quintal"),
    ],
)
def test_a_known_unit_of_uncertain_weight_has_none(unit):
    assert is_unit(unit)
    assert kilograms(unit, "USD") is None


@pytest.mark.parametrize(
    "text",
    ["", "元", "20", "普通", "half kg", "半斤", "万元/吨", "cents/lb", "1000 Rs/kg", "kingbox"],
)
def test_an_unknown_word_makes_the_unit_unknown(text):
    assert not is_unit(text)
    assert kilograms(text, None) is None


@pytest.mark.slow
@seed(5)
@settings(deadline=None, database=None, max_examples=300)
@given(st.text() | st.lists(st.sampled_from([*"0129 ./-x斤箱½", "kg", "box"])).map("".join))
def test_only_a_known_unit_has_a_weight_and_it_is_positive(text):
    weight = kilograms(text, None)
    assert weight is None or (weight > 0 and is_unit(text))


def test_a_bag_is_not_a_turkish_bunch():
    assert kilograms("90 kg bag", None) == 90


@pytest.mark.parametrize(
    ("unit", "weight"),
    [
        *(("প্রতি কেজি", 1), ("руб./ц", 100), ("5 كغ", 5), ("원/20kg", 20), ("saca de 60 kg", 60)),
        *(
            (unit, None)
            for unit in ("হালি", "1포기", "ikat", "Stück", "100's", "100 tubers", "Unid.")
        ),
    ],
)
def test_units_are_known_in_many_languages(unit, weight):
    assert is_unit(unit)
    assert kilograms(unit, None) == weight
