import pytest

from marketday import UsageError
from marketday.crawler.runner import clashing_names, require_valid
from marketday.sources.catalog import Catalog


def test_name_clashes_only_if_its_definitions_differ():
    ecb, xinfadi = map(Catalog().find, ["ecb", "xinfadi"])
    other = xinfadi.model_copy(update={"name": "ecb"})
    clashing = clashing_names([ecb, xinfadi, other, xinfadi, ecb])
    assert clashing == {"ecb"}
    assert require_valid(xinfadi, clashing) is xinfadi
    with pytest.raises(UsageError, match='Two definitions are named "ecb"'):
        require_valid(ecb, clashing)
