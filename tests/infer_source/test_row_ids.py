"""What `inspect` concludes when the pages that it read share ids or rows."""

import pytest

from tests.support.unknown_sites import QUOTES, SIZE, as_json, crawl, infer, on_page, records, truth


def serve_rows(site, rows):
    site.route("/api", lambda request: as_json(on_page(int(request.params["page"]), rows)))
    return f"{site.url}/api?page=1"


def with_ids(first, cycle=1000):
    return [{"id": first + 7 * (n % cycle), **row} for n, row in enumerate(records(QUOTES))]


@pytest.mark.slow
@pytest.mark.parametrize(("cycle", "is_kept"), [(1000, True), (SIZE, False)])
def test_id_is_dropped_only_if_different_quotes_have_it(site, cycle, is_kept):
    found, source = infer(serve_rows(site, with_ids(50_000, cycle)))
    assert bool(source.table.id) == is_kept
    assert "unstable" not in " ".join(found.warnings)
    assert crawl(site)[1] == truth()


@pytest.mark.slow
@pytest.mark.parametrize("first_id", [50_000, 1])
def test_row_on_two_pages_keeps_the_id_so_that_the_crawl_holds_back(site, first_id):
    rows = with_ids(first_id)
    rows[SIZE] = rows[SIZE - 1]
    found, source = infer(serve_rows(site, rows))
    assert source.table.id.header == ("id",)
    assert "seems unstable" in " ".join(found.warnings)
    report, stored = crawl(site)
    assert not report.complete
    assert stored <= truth()


def test_row_on_two_pages_is_reported_without_ids_too(site):
    rows = records(QUOTES)
    rows[SIZE] = rows[SIZE - 1]
    found, _ = infer(serve_rows(site, rows))
    assert "seems unstable" in " ".join(found.warnings)


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("id", lambda n: n + 1),
        ("id", lambda n: 50_000 - n),
        ("id", lambda n: n % SIZE + 1),
        ("position", lambda n: len(QUOTES) - n),
    ],
)
def test_column_that_numbers_the_rows_does_not_hide_an_unstable_order(site, name, number):
    rows = records(QUOTES)
    for start in range(SIZE, len(rows), SIZE):
        rows[start] = rows[start - 1]
    _, source = infer(serve_rows(site, [{name: number(n), **row} for n, row in enumerate(rows)]))
    assert (source.table.id, source.table.ignore, source.table.extra) == (None, (name,), ())
    assert not crawl(site)[0].complete


def test_consecutive_ids_are_kept_if_no_row_has_two(site):
    rows = [{"id": 50_000 - n, **row} for n, row in enumerate(records(QUOTES))]
    assert infer(serve_rows(site, rows))[1].table.id
