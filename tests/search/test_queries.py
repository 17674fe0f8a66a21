from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from marketday import UsageError
from tests.support.articles import write

BODIES = {
    "zh": "今日大葱和西红柿的价格持续上\n涨。北京批发市场成交活跃。",
    "zh-apart": "评价，格外好。长十厘米。",
    "zh-old": "臺灣高麗菜豐收",
    "ja": "トマトとキャベツ",
    "ru": "Цены на картофель выросли. Рынок ждёт огурцы.",
    "ar": "ارتفعت الأسعار في السُّوق",
    "hi": "प्याज की कीमत",
    "en": "The farmer's pears are shipped weekly from the café, by ＲＡＩＬ.",
    "rice": "Rice, of grade 1.5, in price_per_kg.",
    "sharp": "Written in C# and Node.js.",
    "plus": "Written in C++.",
    "long": "Filler goes on. " * 40
    + "\n\n"
    + "More of it. " * 30
    + "A <b>quince</b> & `<i>`. End.",
}


@pytest.fixture(scope="module")
def library(workspace_in, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finding")
    within = folder / "articles"
    for name, body in BODIES.items():
        write(name, body, within)
    write("in-body", "Garlic 大蒜 ajo garlic. " * 9, within, identifiers=["C#", "GB/T 8854"])
    title = {"title": "On garlic", "tags": ["a b", "c"], "section": "Methods"}
    write("in-title", "Other things. " * 900, within, identifiers=["C++"], **title)
    write("hidden", "Garlic.", within, visibility="internal", identifiers=["C"])
    write("newest", "# Head\n\n*Body*", within, tags=["c"], modified="2026-01-01")
    write("escaped", "Text.", within, url="/articles/%E8%91%B1.html")
    library = workspace_in(folder).docs
    library.index()
    return library


def found(library, query, **filters):
    return [hit.doc_id for hit in library.search(query, **filters)]


@pytest.mark.parametrize(
    "expected",
    [
        {"葱": "zh", "价格": "zh", "价格上涨": "zh", "北京市场": "zh", "价格下跌": "", "格价": ""},
        {
            "番茄": "ja zh",
            "番茄的价格": "zh",
            "tomatoes": "ja zh",
            "卷心菜": "ja zh-old",
            "厘米": "zh-apart",
        },
        {"大葱的市场": "zh", "番茄的批发": "zh", "北京的市场": "zh", "番茄和土豆": ""},
        {
            "台湾": "zh-old",
            "價格": "zh",
            "キャベツ": "ja zh-old",
            "कीमत": "hi",
            "की": "hi",
            "मत": "",
        },
        {"картофеля": "ru", "ЦЕНА": "ru", "рынке": "ru", "огурец": "ru", "ждет": "ru"},
        {"سوق": "ar", "السوق": "ar", "بالسوق": "ar", "أسعار": "ar", "اسعار": "ar"},
        {"shipping": "en", "farmers": "en", "cafe rail": "en", "shipping quince": ""},
        {"in c#": "sharp", "in C++": "plus", "in C": "", "node.js": "sharp", "js.node": ""},
        {"1.5": "rice", "5.1": "", "price_per_kg": "rice", "GB/T 8854": "in-body"},
        {'"shipped weekly"': "en", '"weekly shipped"': "", '"番茄"': "", "“价格上涨”": ""},
    ],
    ids=["zh", "products", "particles", "scripts", "ru", "ar", "en", "names", "joined", "quoted"],
)
def test_words_are_found_in_their_other_forms_and_no_more(library, expected):
    assert {query: " ".join(sorted(found(library, query))) for query in expected} == expected


def test_title_outranks_any_body_and_internal_documents_are_hidden(library):
    hits = library.search("garlic")
    assert [(hit.doc_id, hit.score > 1) for hit in hits] == [("in-title", True), ("in-body", False)]
    assert found(library, "garlic", internal=True) == ["in-title", "in-body", "hidden"]
    assert found(library, "garlic", internal=True, limit=2) == ["in-title", "in-body"]
    with pytest.raises(UsageError, match="`limit` must be a number from 1 to 10,000"):
        library.search("garlic", limit=0)


def test_filters_are_exact_and_all_apply(library):
    expected = {"C#": ["in-body"], "C++": ["in-title"], "C": ["hidden"], "c#": [], "GB": []}
    assert {x: found(library, "garlic", identifier=x, internal=True) for x in expected} == expected
    assert found(library, "garlic", tag=["a b", "c"], section="Methods") == ["in-title"]
    assert found(library, "garlic", tag=["a", "c"]) == found(library, "", section="methods") == []
    assert found(library, "", tag="c") == ["newest", "in-title"]
    assert found(library, "", identifier="C") == found(library, "?", tag="c") == []
    assert found(library, "garlic", tag="\udcff") == []


def test_snippet_shows_the_matches(library):
    def shown(query):
        return library.search(query)[0].marked("[", "]", str)

    assert shown("番茄 上涨") == "今日大葱和[西红柿]的价格持续[上涨]。北京批发市场成交活跃。"
    assert shown("سوق") == "ارتفعت الأسعار في [السُّوق]"
    assert shown("quinces") == "…More of it. More of it. More of it. A [quince] & <i>. End."
    assert shown("on garlic").startswith("Other things.") and len(shown("on garlic")) < 200


@settings(max_examples=40, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from([*'"()*:^-+_\\\0 葱“', "AND", "NEAR", "\udcff"]) | st.text()))
def test_no_query_is_a_syntax_error(library, pieces):
    assert "in-body" not in found(library, "".join(pieces) + " quince")


def test_operators_are_words_and_a_page_of_text_is_a_query(library):
    assert found(library, '"quince') == found(library, "(quince*") == ["long"]
    assert found(library, "quince OR garlic") == found(library, "") == []
    assert found(library, " ".join(f"w{n}" for n in range(2000))) == []


def test_articles_are_served_from_the_index_unless_internal(library):
    article = library.article("/articles/newest.html")
    assert (article.markdown, article.tags) == ("# Head\n\n*Body*", ("c",))
    assert article.modified == date(2026, 1, 1)
    assert library.article("/articles/葱.html").doc_id == "escaped"
    assert library.article("/articles/hidden.html") is library.article("/nowhere") is None
    assert [info.doc_id for info in library.articles(2)] == ["newest", "ar"]
    assert "hidden" not in [info.doc_id for info in library.articles()]


def test_threads_share_one_library(library):
    queries = ["картофеля", "shipping", "葱", "سوق"] * 5
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda query: found(library, query), queries))
    assert answers == [["ru"], ["en"], ["zh"], ["ar"]] * 5
