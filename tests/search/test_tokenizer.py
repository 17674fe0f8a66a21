import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from marketday.search.tokenizer import joined_terms, terms

PIECES = [
    *" \n\t\x1c\u00a0\u3000_,，。'’+#-.1²ﬁﷺ\u00ad\u200d\u0301",
    *"价格臺トー한ก\u0e31\u4dc0\uf900\U00020000",
    *("C", "s", "Pears", "рынок", "السُّوق", "प्याज"),
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=20).map("".join))
@example("价,\u0e31a 价\n格 价\n\n格 价, C++ farmer's,格")
@pytest.mark.slow
def test_joined_terms_are_the_terms(text):
    assert joined_terms(text) == " ".join(terms(text))


@pytest.mark.slow
def test_joined_terms_are_the_terms_for_each_han_character():
    text = "".join(map(chr, range(0x3400, 0xA000)))
    assert joined_terms(text).split(" ") == terms(text)
