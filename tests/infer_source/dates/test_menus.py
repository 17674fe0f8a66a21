"""Menus and tabs that select one of several lists, on pages that already show one of them."""

import pytest

from marketday import Workspace
from tests.infer_source.dates.test_search_forms import select
from tests.support.dated_sites import PRODUCTS, assert_crawls, grid, open_days, parsed, quotes
from tests.support.unknown_sites import infer, page

pytestmark = pytest.mark.slow
DAYS = open_days(10)
BOX = "<input type=date name=day>"
MARKETS = select("market", [("0", "North"), ("1", "South")])
TABS = "<ul class=tabs><li>{}<li><a href='?market=1&day={{day}}'>South</a></ul>"
NORTH = "<a href='?market=0&day={day}'>North</a>"


def serve_markets(site, controls, *, has_history=True):
    def answer(request):
        sent = request.params
        day = (has_history and parsed(sent.get("day"))) or DAYS[0]
        rows = quotes(day, None, int(sent.get("market") or 0), DAYS)
        return page(controls.format(day=day) + grid(rows, empty="No data"))

    site.route("/", answer)


def assert_markets_are_named(stored):
    assert {(name, avg > 10) for name, avg in stored["market", "avg"].rows()} == {
        ("North", False),
        ("South", True),
    }


@pytest.mark.parametrize(
    "controls",
    [
        f"<form>{MARKETS}{BOX}</form>",
        f"<form>{MARKETS}</form>",
        f"<form method=post>{MARKETS}{BOX}</form>",
        f"<form method=post action=/?day={DAYS[0]}>{MARKETS}{BOX}</form>",
        TABS.format(NORTH),
    ],
    ids=["get", "no date box", "post", "post with a query", "tabs"],
)
def test_url_of_one_search_is_widened_to_each_option(site, controls):
    serve_markets(site, controls)
    infer(f"{site.url}/?market=0&day={DAYS[0]}")
    assert_markets_are_named(assert_crawls((0, 1), DAYS))


@pytest.mark.parametrize("own_tab", [NORTH, "North", "<b>Now:</b> North"])
def test_tabs_beside_a_form(site, own_tab):
    serve_markets(site, f"<form>{BOX}</form>{TABS.format(own_tab)}")
    infer(f"{site.url}/")
    assert_crawls((0, 1), DAYS)


@pytest.mark.parametrize(
    "controls",
    [f"<form>{MARKETS}</form>", f"<form method=post>{MARKETS}</form>", TABS.format(NORTH)],
    ids=["get", "post", "tabs"],
)
def test_menu_on_a_page_without_other_days(site, controls):
    serve_markets(site, controls.replace("&day={day}", ""), has_history=False)
    infer(f"{site.url}/")
    assert_markets_are_named(assert_crawls((0, 1), DAYS[:1]))


@pytest.mark.parametrize("method", ["get", "post"])
def test_page_with_the_rows_of_all_options_is_read_alone(site, method):
    def answer(request):
        chosen = [int(m)] if (m := request.params.get("market")) else [0, 1]
        rows = [row for n in chosen for row in quotes(DAYS[0], None, n, DAYS)]
        return page(f"<form method={method}>{MARKETS}</form>{grid(rows)}")

    site.route("/", answer)
    assert not infer(f"{site.url}/")[1].has_many_lists


def test_poll_is_not_submitted(site):
    answers = select("q", [("1", "Useful"), ("2", "Not useful")])
    serve_markets(site, f"<form method=post>{answers}<button>Send</button></form>")
    infer(f"{site.url}/")
    assert {request.method for request in site.requests} == {"GET"}


@pytest.mark.parametrize("format", ["%Y-%m-%d", None])
def test_menu_of_days_whose_values_are_ids(site, format):
    menu = select("issue", [(str(900 - n), f"{day:%d %B %Y}") for n, day in enumerate(DAYS)])

    def answer(request):
        day = DAYS[900 - int(request.params.get("issue", 900))]
        return page(f"<form>{menu}</form>{grid(quotes(day, days=DAYS), format=format)}")

    site.route("/", answer)
    infer(f"{site.url}/")
    assert not any(assert_crawls(days=DAYS)["spec"])


@pytest.mark.parametrize(("header", "cell"), [("", ""), ("<th>Variety", "<td>Local")])
def test_menu_of_products_names_the_rows(site, header, cell):
    menu = select("c", [(str(n), name) for n, name in enumerate(PRODUCTS)])

    def answer(request):
        day, chosen = parsed(request.params.get("day")), int(request.params.get("c", 0))
        rows = "".join(
            f"<tr><td>{market}{cell}<td>{price}"
            for n, market in enumerate(["Northgate", "Riverside", "Hilltop"])
            for _, _, price in quotes(day, None, n, DAYS)[chosen : chosen + 1]
        )
        table = f"<table><tr><th>Market{header}<th>Price (USD/kg){rows}</table>"
        return page(f"<form>{menu}{BOX}</form>{table if rows else 'No data'}")

    site.route("/", answer)
    infer(f"{site.url}/")
    assert_crawls((0, 1, 2), DAYS)


@pytest.mark.parametrize("is_weekly", [False, True])
def test_menu_that_another_fills_holds_days_back_but_a_weekly_list_does_not(site, is_weekly):
    regions = select("region", [("0", "East"), ("1", "West")])

    def answer(request):
        sent = request.params
        day, is_west = parsed(sent.get("day")), sent.get("region") == "1"
        is_open = not is_west or (is_weekly and day.weekday() == DAYS[2].weekday())
        rows = quotes(day, None, 2 * is_west + int(sent.get("market", 0))) if is_open else []
        return page(f"<form>{regions}{MARKETS}{BOX}</form>{grid(rows, empty='No data')}")

    site.route("/", answer)
    infer(f"{site.url}/")
    assert Workspace("store").crawl("mine.toml", rate=0)[0].complete == is_weekly


@pytest.mark.parametrize("wrapper", ["{}", "<div>{}</div>"])
@pytest.mark.parametrize("newest", [3, 4], ids=["tables differ", "tables are equal in the sample"])
def test_prices_above_the_form_are_not_its_results(site, wrapper, newest):
    days = open_days(10, newest)

    def answer(request):
        results = grid(quotes(parsed(request.params.get("day")), days=days), empty="No data")
        parts = grid(quotes(days[0], days=days)), f"<form>{BOX}</form>", results
        return page("".join(map(wrapper.format, parts)).replace(" id=grid", ""))

    site.route("/", answer)
    infer(f"{site.url}/")
    assert_crawls(days=days)


@pytest.mark.parametrize(
    "controls",
    [
        f"<form>{select('by', [('1', 'Name'), ('2', 'Price')])}</form>",
        "<p class=tabs><a href=?by=1>Name</a> <a href=?by=2>Price</a></p>",
    ],
    ids=["menu", "tabs"],
)
def test_menu_that_sorts_a_list_with_pages_is_not_repeated(site, controls):
    def answer(request):
        by, number = int(request.params.get("by") or 0), int(request.params.get("page", 1))
        rows = sorted(quotes(DAYS[-1], DAYS[0], days=DAYS), key=lambda row: row[by])
        pager = f"<a href=?by={by}&page={number + 1}>Next</a>" * (number * 12 < len(rows))
        return page(controls + grid(rows[max(number - 1, 0) * 12 :][:12], empty="No data") + pager)

    site.route("/", answer)
    infer(f"{site.url}/")
    assert_crawls(days=DAYS)


def test_menu_of_years_is_no_spec(site):
    days = [day.replace(year=year, day=9) for day in DAYS[:1] for year in (2021, 2020)]

    def answer(request):
        rows = quotes(days[int(request.params.get("y") or 0)], days=days)
        return page(f"<form>{select('y', [('0', '2021'), ('1', '2020')])}</form>{grid(rows)}")

    site.route("/", answer)
    infer(f"{site.url}/")
    assert not any(assert_crawls(days=days)["spec"])
