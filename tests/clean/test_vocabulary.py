import csv
import json
import pickle
from collections import defaultdict
from decimal import Decimal

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from marketday.clean import Vocabulary
from marketday.clean.products import key
from marketday.clean.word_lists import read_tsv
from marketday.errors import UsageError

BUILT_IN = Vocabulary.load()


def extended(tmp_path, content):
    path = tmp_path / "mine.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Vocabulary.load([path])


@pytest.mark.parametrize(
    ("commodity", "names"),
    [
        (
            "tomato",
            ["番茄", "西紅柿", "蕃茄-黑柿", "ＴＯＭＡＴＯＥＳ", "Tomato Big(Nepali)", "DOMATES"],
        ),
        ("potato", ["土豆", "馬鈴薯", "Potatoes (Irish)"]),
        ("cabbage", ["甘藍-初秋", "LA1 甘藍 初秋", "圆白菜（棚"]),
        ("red_cabbage", ["甘藍-紫色", "Cabbage (red)"]),
        ("onion", ["洋葱", "Onion Dry (Indian)"]),
        ("spring_onion", ["Onion (green)", "Onions, Green"]),
        ("chive_scape", ["韭菜-韭菜花"]),
        ("dried_chili", ["辣椒(干)"]),
        ("orange", ["赣南脐橙Ф70-Ф95"]),
        ("banana", ["进口香蕉"]),
        ("apricot", ["黄杏、金太阳"]),
        ("suanmiao", ["蒜苗"]),
    ],
)
def test_all_names_of_a_product_give_its_commodity(commodity, names):
    assert {name: BUILT_IN.commodity(name) for name in names} == dict.fromkeys(names, commodity)


@pytest.mark.parametrize(
    "name",
    [
        *("", "()", "无此物品", "进口", "番茄酱", "番茄(酱)", "香蕉干", "南瓜-苗", "苹果、梨"),
        *(
            "Tomato (dried)",
            "Tomato paste",
            "Pear-shaped gourd",
            "Chinese parsley",
            "Mango (Apple)",
        ),
    ],
)
def test_a_name_that_only_resembles_a_product_has_no_commodity(name):
    assert BUILT_IN.commodity(name) is None


def test_no_built_in_name_belongs_to_two_commodities():
    owners = defaultdict(set)
    for commodity, *languages in read_tsv("products"):
        for name in filter(None, ", ".join([commodity, *languages]).split(", ")):
            owners[key(name)].add(commodity)
    assert {name: ids for name, ids in owners.items() if len(ids) > 1} == {}


def test_a_commodity_has_names_for_display_and_search():
    chinese, english, synonyms = BUILT_IN.names("sweet_potato")
    assert (chinese, english) == ("红薯", "sweet potato")
    assert "甘薯" in synonyms
    with pytest.raises(UsageError, match='Did you mean "tomato"'):
        BUILT_IN.names("tomatto")


def test_a_users_entries_win_and_survive_pickling(tmp_path):
    content = """
        [products]
        green_garlic = ["蒜苗"]
        peanut = ["土豆"]
        finger_lime = ["指橙"]
        [units]
        "筐" = 12.5
        "斤" = 0.6
        sprig = "no weight"
    """
    mine = pickle.loads(pickle.dumps(extended(tmp_path, content)))
    found = [mine.commodity(name) for name in ("蒜苗", "指橙（大）", "Finger lime", "番茄")]
    assert found == ["green_garlic", "finger_lime", "finger_lime", "tomato"]
    assert mine.names("potato").chinese == "马铃薯"
    weights = [mine.kilograms(unit, "CNY") for unit in ("元/筐", "斤", "sprig", "kg")]
    assert weights == [Decimal("12.5"), Decimal("0.6"), None, 1]
    assert mine.is_unit("per Sprig")
    assert not BUILT_IN.is_unit("per Sprig")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[product]", 'Did you mean "products"'),
        ("products = 1", "must be a table"),
        ("[products", "not valid TOML"),
        ("# 番茄".encode("gbk"), "not UTF-8"),
        ('[products]\nTomato = ["x"]', "products.Tomato"),
        ('[products]\ntomato = "x"', "products.tomato"),
        ('[products]\ntomato = [""]', "products.tomato"),
        ('[products]\na = ["x"]\nb = ["X"]', 'products.b lists "X", and so does a'),
        *((f"[units]\nbox = {kg}", 'units."box"') for kg in ("0", "nan", "true", '"ten"', "[1]")),
        ('[units]\n"$" = 1', "is not a unit"),
    ],
)
def test_an_error_names_its_file(tmp_path, content, message):
    with pytest.raises(UsageError, match=rf"mine\.toml.*{message}"):
        extended(tmp_path, content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UsageError, match=r"absent\.toml"):
        Vocabulary.load([tmp_path / "absent.toml"])


@seed(6)
@settings(deadline=None, database=None, max_examples=300)
@given(st.text() | st.text("番茄葱洋干进口()-、/ s"))
def test_any_name_gives_a_listed_commodity_or_none(name):
    assert BUILT_IN.commodity(name) in [None, *BUILT_IN.commodities]


def coverage(names):
    found = {name for name in set(names) if BUILT_IN.commodity(name)}
    return sum(name in found for name in names) / len(names)


@pytest.mark.parametrize(
    ("path", "name", "category"),
    [
        ("xinfadi-old/fruit-2013-2016.csv", "品名", None),
        ("xinfadi-api/dump-2021-12.csv", "prodName", "prodCat"),
        ("chengyang/all-2018-08.csv", "name", "typy"),
        ("vipveg/lingjiatang.csv", "name", None),
        ("yimutian/provinces-2020-06-16.csv", "name", None),
    ],
)
def test_real_lists_of_vegetables_and_fruit_are_covered(shared, path, name, category):
    with (shared / "data/china" / path).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    produce = [row for row in rows if not category or row[category] in ("蔬菜", "水果", "果品")]
    assert coverage([row[name] for row in produce]) >= 0.95


def test_taiwans_list_is_covered_without_its_cut_flowers(shared):
    rows = json.loads((shared / "data/china/taiwan/farmtrans-2017-08.json").read_bytes())["data"]
    assert coverage([row["作物名稱"] for row in rows if len(row["作物代號"]) <= 3]) >= 0.95


def test_a_vocabulary_is_read_like_any_other_toml_file(tmp_path, monkeypatch):
    content = '[units]\n"筐" = 12.1'.encode("utf-16")
    assert extended(tmp_path, content).kilograms("筐", None) == Decimal("12.1")
    monkeypatch.setattr("marketday.config.toml.MAX_TOML_BYTES", 9)
    with pytest.raises(UsageError, match="is larger than"):
        extended(tmp_path, content)


@pytest.mark.parametrize(
    "name",
    ["CEBOLA", "Bawang Bombay", "양파", "たまねぎ", "Zwiebeln", "Лук репчатый", "পেঁয়াজ (দেশী)"],
)
def test_a_common_product_is_known_in_many_languages(name):
    assert BUILT_IN.commodity(name) == "onion"
