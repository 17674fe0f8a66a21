import re

import pytest

from marketday import lazy


def test_a_constant_is_made_once_and_only_when_it_is_used():
    made = []
    text = lazy.constant(lambda: made.append(1) or "Kg")
    assert not made
    assert (text.upper(), text.lower(), made) == ("KG", "kg", [1])


def test_a_pattern_gives_its_text_without_being_compiled():
    broken = lazy.pattern("(")
    assert broken.pattern == "("
    with pytest.raises(re.error):
        broken.search("")


def test_a_pattern_keeps_its_flags():
    assert lazy.pattern("kg", re.IGNORECASE).findall("KG, kg") == ["KG", "kg"]
