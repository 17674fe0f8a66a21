import pytest

from marketday.clean import is_scaled, kilograms, unit_in


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("Price ($/Bu)", "$/Bu"),
        ("(PHP/KG)", "PHP/KG"),
        ("Modal Rs./Quintal", "Rs./Quintal"),
        ("Valor (R$/sc 60 kg)", "R$/sc 60 kg"),
        ("Rice (Rs/50 kg)", "Rs/50 kg"),
        ("(TZS/ kg)", "TZS/ kg"),
        ("($/mmbtu)", "$/mmbtu"),
        ("($/troy oz)", "$/troy oz"),
        ("($/dmtu)", "$/dmtu"),
        ("Цена, руб./ведро", "руб./ведро"),
        ("Basis (¢/Bu)", "¢/Bu"),
        ("價格（萬元/噸）", "萬元/噸"),
        ("單位：噸，元/公斤", "元/公斤"),
        ("가격(원/20kg)", "원/20kg"),
        ("(per kg)", "per kg"),
        ("Price/kg", "kg"),
        ("প্রতি কেজি", "প্রতি কেজি"),
        ("Beef, per kilogram 4", "per kilogram"),
        ("Tofu, 350 grams  5", "350 grams"),
        ("Celery, unit 4", "unit"),
        ("ABACATE (KG)", "KG"),
        ("ALFACE (DZ)", "DZ"),
        ("봄(1포기)", "1포기"),
        ("Bread sliced 500g", "500g"),
    ],
)
def test_the_stated_unit_is_found(text, unit):
    start, end = unit_in(text)
    assert text[start:end] == unit


@pytest.mark.parametrize(
    "text",
    [
        *("", "Tomato (M)", "Trevally (L)", "Rice (Local)", "Cabbage (head)", "Unit", "Package"),
        *("Price per unit", "Tilapia (5-6 pcs/kg)", "Egg (56-60 grams)", "Price (Rs)", "EUR/USD"),
        *("Increase/decrease", "수원/대구", "1개월전", "Цены в 2024 г.", "Rice 5% broken"),
    ],
)
def test_a_size_or_a_remark_is_not_a_unit(text):
    assert unit_in(text) is None


@pytest.mark.parametrize(
    "unit",
    [
        *("1.000 đồng/kg", "1000đ/kg", "'000 VND/kg", "nghìn đồng/kg", "triệu đồng/tấn"),
        *("x 1,000 Rp/kg", "Rp ribu/kg", "Rs '000/tonne", "Rs. in thousands per tonne"),
        *("miles de pesos/tonelada", "млн руб./т", "VND/kg (x1000)", "UGX/kg, in thousands"),
    ],
)
def test_a_multiplier_of_the_money_stays_in_the_unit_which_then_has_no_weight(unit):
    for text in (f"Figs in 2031: {unit}", f"Price ({unit})"):
        assert text[slice(*unit_in(text))] == unit
    assert is_scaled(unit)
    assert kilograms(unit, None) is None


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("Year 2000 VND/kg", "VND/kg"),
        ("Rs/1000 kg", "Rs/1000 kg"),
        ("Rs/kg, 1000 bags sold", "Rs/kg"),
    ],
)
def test_other_thousands_are_not_multipliers(text, unit):
    assert text[slice(*unit_in(text))] == unit
    assert not is_scaled(unit)
