from hypothesis import example, given, settings
from hypothesis import strategies as st

from marketday import urls


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=4).map("".join)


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
