import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from marketday import urls


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=4).map("".join)


@pytest.mark.slow
@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(
    st.sampled_from(["http://", "https://"]),
    st.sampled_from(["a.test", "127.0.0.1", "A.test", "a..test", "a" * 64]),
    st.sampled_from(["", "", ":80", ":443", ":8080", ":080", ":65536"]),
    made_of("/a", "/a", "/1.html", "/..", "/.", "/", "%2e", ";", "菜", " "),
    made_of("?a=1", "?", "&b=/../", "+", "#", "菜"),
)
@example("http://", "a.test", ":8080", "/a/1.html", "?a=1")
def test_address_that_is_taken_as_it_stands_is_the_one_that_would_be_built(
    scheme, host, port, path, query
):
    link, base = scheme + host + port + path + query, "http://base.test/x/y?z"
    assert urls.normalise(link, base) == urls._rebuilt(link, base, "utf-8")


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ("2.html", "http://a.test/list/2.html"),
        ("  ../x?q=1#top\n", "http://a.test/x?q=1"),
        ("?page=2", "http://a.test/list/1.html?page=2"),
        ("//b.test", "http://b.test/"),
        ("HTTP://A.test:80/Prices", "http://a.test/Prices"),
        ("https://a.test:443/a", "https://a.test/a"),
        ("https://a.test:8443/a%2Fb?x=%B2%CB", "https://a.test:8443/a%2Fb?x=%B2%CB"),
        ("/菜 价?q=菜", "http://a.test/%E8%8F%9C%20%E4%BB%B7?q=%E8%8F%9C"),
        ("http://bücher.test/", "http://xn--bcher-kva.test/"),
        ("http://[::1]:8080/a", "http://[::1]:8080/a"),
        ("javascript:go(2)", None),
        ("mailto:prices@a.test", None),
        ("http://a.test:65536/", None),
    ],
)
def test_link_becomes_an_absolute_url(link, expected):
    assert urls.normalise(link, "http://a.test/list/1.html?page=1") == expected


def test_query_is_escaped_in_the_pages_encoding_and_the_path_in_utf8():
    assert urls.normalise("/菜?q=菜", "http://a.test/", "gbk") == "http://a.test/%E8%8F%9C?q=%B2%CB"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("/p?a=1&b=2", "/p?b=2&a=1&", True),
        ("/%7Ep?q=%b2%cb", "/~p?q=%B2%CB", True),
        ("/p?q=%B2%CB", "/p?q=%B2%CC", False),
        ("/p?d=6&d=1", "/p?d=1&d=6", False),
        ("/a%2Fb", "/a/b", False),
        ("/p?q=a%26b", "/p?q=a&b", False),
        ("/p?q=a%2Bb", "/p?q=a+b", False),
    ],
)
def test_spellings_of_one_page_have_one_key(one, other, same):
    keys = {urls.canonical_url(f"http://a.test{path}") for path in (one, other)}
    assert (len(keys) == 1) is same


def test_editing_parameters_keeps_the_escapes_and_repeats_of_the_others():
    url = "http://a.test/p;sid=9/x?q=%B2%CB&sid=9&t=1&t=2&e="
    assert urls.without_parameters(url, ["sid"]) == "http://a.test/p/x?q=%B2%CB&t=1&t=2&e="
    assert urls.without_parameters("http://a.test/p?sid=9", ["sid"]) == "http://a.test/p"
    assert urls.without_parameters(url, []) == url
    assert (
        urls.with_parameter("http://a.test/p?page%5Bn%5D=1&q=%B2%CB", "page[n]", "{page}")
        == "http://a.test/p?q=%B2%CB&page[n]={page}"
    )
