"""A list that had one page when it was inspected, and that changes later."""

import pytest

from tests.support.unknown_sites import QUOTES, as_json, crawl, infer, page, records, table, truth

FEW, MANY = QUOTES[:7], QUOTES[:13]


def html(rows, below=""):
    return page(table(rows) + below)


def api(rows, **keys):
    return as_json({"items": records(rows), **keys})


def crawl_after_change(site, first, later):
    site.route("/list", lambda _: first)
    infer(f"{site.url}/list")
    site.route("/list", lambda _: later)
    return crawl(site)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "later"),
    [
        (html(FEW), html(MANY, '<p>1 <a href="?p=2">2</a> <a href="?p=2">Siguiente</a></p>')),
        (html(FEW), html(MANY, '<a href="?kind=0&p=2">»</a>')),
        (html(FEW), html(MANY, '<a href="/list/page/2">›</a>')),
        (html(FEW), html(MANY, "<p>仅显示前13条</p>")),
        (html(FEW), html(MANY, "<p>Seite 1 von 3</p>")),
        (html(FEW), html(FEW, "<h2>Fruit</h2>" + table(MANY[7:]))),
        (api(FEW), api(MANY, exceededTransferLimit=True)),
        (api(FEW), api(MANY, nextPageToken="c2Vjb25k")),
    ],
)
def test_a_later_sign_of_more_holds_the_days_back(site, first, later):
    report, stored = crawl_after_change(site, first, later)
    assert (report.complete, stored) == (False, truth([]))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("first", "later"),
    [
        (html(FEW), html(MANY, "<p>Seite 1 von 1</p>")),
        (html(FEW), html(MANY, '<a href="?p=1">»</a> <a href="?from=2024-03-25">›</a>')),
        (html(FEW), html(MANY, table(MANY))),
        (api(FEW), api(MANY, hasMore=False)),
    ],
)
def test_a_longer_list_without_such_a_sign_is_published(site, first, later):
    report, stored = crawl_after_change(site, first, later)
    assert (report.complete, stored) == (True, truth(MANY))
