from datetime import date

from marketday.http import requests
from marketday.messages import Request
from marketday.sources import RequestTemplate


def build(values, **keys):
    return requests.build(RequestTemplate.model_validate(keys), values)


def test_values_are_escaped_into_the_path_and_the_query():
    request = build(
        {"product": "a/b c", "page": 2, "from": date(2024, 6, 1), "cursor": None},
        url="http://a.test/{product}/{page}.html?x=1#top",
        query={"from": "{from:%Y/%-m/%d}", "after": "{cursor}", "q": "a&b"},
    )
    assert (request.method, request.body) == ("GET", b"")
    assert request.url == "http://a.test/a%2Fb%20c/2.html?x=1&from=2024%2F6%2F01&q=a%26b"


def test_form_is_posted_in_the_sites_encoding():
    request = build({"name": "菜"}, url="http://a.test/p", form={"q": "{name}"}, encoding="gbk")
    assert (request.method, request.url, request.body) == ("POST", "http://a.test/p", b"q=%B2%CB")
    assert request.headers == (("Content-Type", "application/x-www-form-urlencoded"),)


def test_link_from_a_page_gets_the_sources_headers_but_not_its_body():
    own = build({"page": 1}, url="http://a.test/p", form={"p": "{page}"}, headers={"X-App": "1"})
    request = requests.leading_to(Request("http://a.test/next"), own)
    assert request == Request("http://a.test/next", "GET", (("X-App", "1"),), b"")
    assert request.context == {"page": "1"}
