import pytest

from marketday.search.names import NameIndex

NAMES = {
    "白菜花": ["菜花", "cauliflower"],
    "菜花": ["白菜花", "cauliflower"],
    "大白菜(新)": [],
    "白菜": [],
    "番茄酱": [],
    "樱桃番茄": [],
    "西红柿": ["番茄", "tomato"],
    "Bean sprouts": [],
    "Green beans": [],
    "Beans": [],
    "夏黑": [],
}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("白菜", ["白菜", "大白菜(新)", "白菜花", "菜花"]),
        ("BaiCai", ["白菜", "大白菜(新)", "白菜花", "菜花"]),
        ("番茄", ["西红柿", "樱桃番茄", "番茄酱"]),
        ("BEAN", ["Beans", "Green beans", "Bean sprouts"]),
        ("xhs", ["西红柿"]),
    ],
)
def test_same_product_comes_first_and_then_its_kinds(query, expected):
    assert NameIndex(NAMES).find(query) == expected


@pytest.mark.parametrize(
    ("query", "first"),
    [("tomtao", ["西红柿"]), ("樱桃小番茄", ["樱桃番茄"]), ("zzz", []), ("?", [])],
)
def test_query_that_matches_nothing_has_nearest_names(query, first):
    index = NameIndex(NAMES)
    assert (index.find(query), index.nearest(query)[:1]) == ([], first)
