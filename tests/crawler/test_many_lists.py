"""Later crawls of many lists read only their recent days, and still find what has changed."""

from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest

from marketday import Workspace
from marketday.practice import Response
from marketday.store import Store
from tests.support import model_site as site
from tests.support.model import Simulation, by_day, simulate

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_backoff")]

LISTS = {"split": "product", "ordered": True, "size": 13, "resizable": False, "confirm": False}
CHAINS, COUNTED = {"paging": "cursor", "total": False}, {"paging": "page", "total": True}
LINKS = {"split": "links", "paging": "none", "total": False, "confirm": False}
DAYS = [date(2025, 3, 20) - timedelta(age) for age in range(20)]
OLD = str(DAYS[12])


@pytest.fixture
def crawled(tmp_path):
    """Makes a site, and crawls it once without the rows that `is_late` chooses."""
    with ExitStack() as stack:

        def make(kind, is_late=lambda _: False, key=lambda row: row.date):
            model = stack.enter_context(Simulation(1, tmp_path, **LISTS | kind))
            rows = sorted((r for day in DAYS for r in site.day_rows(day)), key=key, reverse=True)
            model.states.clear()
            show(model, [row for row in rows if not is_late(row)])
            model.rows = rows
            return model

        yield make


def show(model, rows):
    """Crawl the site with these rows. Return the number of requests."""
    model.rows = rows
    model.states.append((model.now, rows))
    assert model.run().complete
    assert model.stored == by_day(rows)
    return model.requests


@pytest.mark.parametrize(
    ("kind", "most"), [(CHAINS | {"total": True}, 9), (COUNTED, 8), (LINKS, 10)]
)
def test_daily_crawl_reads_only_the_recent_days(crawled, kind, most):
    model = crawled(kind, lambda row: row.date == str(DAYS[0]))
    assert show(model, model.rows) <= most


@pytest.mark.parametrize(
    ("kind", "is_late"),
    [
        (COUNTED, lambda row: row.product == "bean" and row.date > OLD),
        (COUNTED, lambda row: row.product == "bean"),
        (CHAINS, lambda row: row.product == "bean" and OLD <= row.date < str(DAYS[8])),
        (COUNTED, lambda row: (row.product, row.date) == ("bean", OLD)),
        (LINKS, lambda row: row.date == OLD),
    ],
    ids=[
        "a list is behind",
        "a list is new",
        "no total",
        "an old day grows",
        "an old table is new",
    ],
)
def test_rows_that_come_late_are_found(crawled, kind, is_late):
    model = crawled(kind, is_late)
    show(model, model.rows)


def test_row_that_one_list_gains_is_not_hidden_by_a_row_that_another_loses(crawled):
    model = crawled(COUNTED, lambda row: row[:3] == (OLD, "bean", "large"))
    show(model, [row for row in model.rows if row[:3] != (OLD, "corn", "large")])


@pytest.mark.parametrize("kind", [CHAINS | {"total": True}, COUNTED])
@pytest.mark.parametrize("edited", [DAYS[13:14], DAYS], ids=["one day", "all days"])
def test_edit_of_an_older_day_on_a_first_page_is_found(crawled, kind, edited):
    def is_late(row):
        return row.product == "bean" and row.date > OLD

    def edit(row):
        is_edited = row.product == "bean" and date.fromisoformat(row.date) in edited
        return row._replace(price="1.5") if is_edited else row

    model = crawled(kind, is_late)
    show(model, [edit(row) for row in model.rows if not is_late(row)])


def test_new_link_that_fails_holds_back_its_own_old_day(crawled):
    model = crawled(LINKS, lambda row: row.date == OLD)
    report = model.run(lambda exchange: exchange.params.get("d") == OLD and Response(status=500))
    assert any(DAYS[12] in held for held in report.missing)


def test_day_whose_link_is_removed_is_reported_by_each_crawl(crawled):
    model = crawled(LINKS)
    model.rows = [row for row in model.rows if row.date != OLD]
    for _ in range(2):
        assert [str(held.first) for held in model.run().missing] == [OLD]


@pytest.mark.parametrize("kind", [COUNTED, LINKS])
def test_corrected_definition_reaches_all_days(crawled, kind):
    model = crawled(kind)
    model.path.write_text(model.path.read_text().replace('"CNY"', '"USD"'))
    show(model, model.rows)
    assert {*model.workspace.prices()["currency"]} == {"USD"}


def test_changed_vocabulary_reaches_all_days(crawled, tmp_path):
    model = crawled(COUNTED)
    (tmp_path / "mine.toml").write_text('[products]\nmy_bean = ["bean"]')
    (tmp_path / "marketday.toml").write_text('vocabulary = ["mine.toml"]')
    model.workspace = Workspace(model.workspace.store, folder=tmp_path)
    show(model, model.rows)
    assert {*model.workspace.prices().filter(product="bean")["commodity"]} == {"my_bean"}


def test_days_that_another_definition_has_rewritten_are_read_again(crawled, tmp_path):
    model = crawled(COUNTED)
    (other := tmp_path / "other" / model.path.name).parent.mkdir()
    other.write_text(model.path.read_text().replace('"CNY"', '"USD"'))
    model.workspace.reparse(other)
    show(model, model.rows)
    assert {*model.workspace.prices()["currency"]} == {"CNY"}


def test_lists_that_were_out_of_order_are_read_in_full(crawled):
    def order(row):
        return str(DAYS[-1]) if row.spec == "large" else row.date

    model = crawled(COUNTED, lambda row: (row.date, row.spec) == (OLD, "large"), order)
    show(model, model.rows)


@pytest.mark.parametrize("kind", [COUNTED, LINKS])
def test_recheck_finds_an_edit_of_an_old_day(crawled, kind):
    model = crawled(kind)
    rows = [row._replace(price="1.5") if row.date == OLD else row for row in model.rows]
    store, before_it_is_due = Store(model.workspace.store), datetime(2025, 3, 12, tzinfo=UTC)
    store.save_crawl_state("model", replace(store.crawl_state("model"), rechecked=before_it_is_due))
    show(model, rows)


@pytest.mark.parametrize("kind", [CHAINS, COUNTED, LINKS])
def test_later_crawls_with_faults_and_edits(kind, tmp_path):
    changes = ["next_day", "correct_a_day", "passing_faults", "shrink_a_day", "lasting_fault"]
    simulate(2, tmp_path, ["healthy_run", *changes], **LISTS | kind)
