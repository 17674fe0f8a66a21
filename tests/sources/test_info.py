import pytest

from marketday.config import toml
from marketday.errors import UsageError
from marketday.sources.info import About, SourceInfo, in_country, search

SOURCES = [
    SourceInfo("rio", "Prices in Rio (PDF)", "", None, "BR"),
    SourceInfo("beijing", "新发地", "", None, "CN"),
    SourceInfo("pune", "Not from Brazil", "", None, "IN"),
    SourceInfo("izmir", "", "", None, "TR"),
    SourceInfo("abidjan", "", "", None, "CI"),
    SourceInfo("mine", "My market (PDF)", "", None),
]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        *((text, ["rio"]) for text in ("BR", "br", "brazil", "Brasil", "巴西")),
        *((text, ["izmir"]) for text in ("Turkey", "turkiye")),
        ("中国", ["beijing"]),
        ("in", ["pune"]),
        ("cote d'ivoire", ["abidjan"]),
        ("pdf", ["rio", "mine"]),
        ("新发", ["beijing"]),
        ("mine", ["mine"]),
        ("Peru", []),
        ("?", []),
    ],
)
def test_search_prefers_a_country_to_a_title(text, names):
    assert [source.name for source in search(SOURCES, text)] == names


def test_search_by_country_ignores_titles():
    assert in_country(SOURCES, "pdf") == []


def test_country_is_a_code_in_any_case():
    assert toml.validate(About, {"country": "br"}, "a.toml").country == "BR"


@pytest.mark.parametrize("country", ["Brazil", "XX", "001", ""])
def test_any_other_country_is_refused(country):
    with pytest.raises(UsageError, match="two-letter country code"):
        toml.validate(About, {"country": country}, "a.toml")
