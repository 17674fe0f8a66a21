"""A new way of paging is one class and one line in the table."""

import pytest

from marketday import UsageError
from marketday.paginators import PAGINATORS, Paginator
from tests.support.harness import JSON_COLUMNS, json_page

DEFINITION = f"""
request = {{ url = "http://127.0.0.1/x", query = {{ rows = "{{range}}" }} }}
paging = {{ by = "range", size = 100 }}
table = {{ format = "json", at = "rows" }}
{JSON_COLUMNS}"""


class RangePaginator(Paginator):
    description = "by their first and last row"
    placeholder = "range"
    is_numbered = True

    def values(self, number, offset, token):
        return {"range": f"{offset}-{offset + self.paging.size - 1}"}


@pytest.mark.slow
def test_paginator_in_the_table_is_validated_and_crawled(harness, market, monkeypatch):
    def answer(request):
        first, last = map(int, request.params["rows"].split("-"))
        return json_page(market.quotes[first : last + 1])

    market.route("/x", answer)
    harness.define(DEFINITION)
    with pytest.raises(UsageError, match=r'paging\.by: unknown way of paging "range"'):
        harness.crawl()

    monkeypatch.setitem(PAGINATORS, "range", RangePaginator)
    assert harness.crawl().complete and harness.days() == harness.truth

    harness.define(DEFINITION.replace("{range}", "all"))
    with pytest.raises(UsageError, match=r"the request needs \{range\}"):
        harness.crawl()
