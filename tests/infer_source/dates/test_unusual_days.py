"""Days that differ from those that `inspect` saw first: failed, closed, busy, or long ago."""

from datetime import timedelta

import pytest

from marketday import Workspace
from marketday.infer_source.dates.date_parts import fixed_month
from marketday.infer_source.dates.slots import dated_templates, fixed_dates
from marketday.sources import RequestTemplate
from tests.support.dated_sites import TODAY, assert_crawls, grid, objects, open_days, parsed, quotes
from tests.support.unknown_sites import as_json, infer, page

DAYS = open_days(20)
ODD = DAYS[9]


def inspect(site, answer, query=""):
    site.route("/p", lambda request: answer(parsed(request.params["date"]), request.params))
    return infer(f"{site.url}/p?date={DAYS[0]}{query}")


def on(day, variant=0):
    return quotes(day, None, variant, DAYS)


def assert_odd_day_is_held():
    workspace = Workspace("store")
    (report,) = workspace.crawl("mine.toml", rate=0, retries=1)
    assert not report.complete
    assert set(workspace.prices()["date"]) == set(DAYS) - {ODD}


@pytest.mark.slow
@pytest.mark.parametrize("empty_code", ["S0", "N4"])
def test_other_status_code_is_a_failure(site, empty_code):
    failing = set()

    def answer(day, _):
        rows = [] if day in failing else on(day)
        code = "Q9" if day in failing else "S0" if rows else empty_code
        return as_json({"header": {"retCode": code}, "list": objects(rows)})

    inspect(site, answer)
    failing.add(ODD)
    assert_odd_day_is_held()


@pytest.mark.slow
def test_status_code_of_a_list_without_dates(site):
    site.route("/p", lambda _: as_json({"code": 1000, "list": objects(on(ODD))}))
    assert infer(f"{site.url}/p")[1].request.success.pattern == "^(?:1000)$"


@pytest.mark.slow
@pytest.mark.parametrize("empty", ["No data", grid(on(ODD)).split("</tr>")[0]])
def test_empty_page_with_a_server_error_is_a_failure(site, empty):
    failing = set()

    def answer(day, _):
        if day in failing:
            return page(f"<b>Fatal error</b>: out of memory {empty}")
        return page(grid(on(day), empty=empty))

    inspect(site, answer)
    failing.add(ODD)
    assert_odd_day_is_held()


def with_notice(notices):
    def answer(day, _):
        notice = notices.get(day, "")
        rows = on(DAYS[10] if notice else day)
        return page(f"<h1>Precios del {day}</h1>{notice}{grid(rows, 'es', None, 'Sin datos')}")

    return answer


@pytest.mark.slow
def test_date_is_read_from_the_notice_of_a_closed_day(site):
    inspect(site, with_notice({ODD: f"<div>Feriado. Rigen los del {DAYS[10]}</div>"}))
    assert_crawls(days=[day for day in DAYS if day != ODD])


@pytest.mark.slow
def test_notice_that_first_appears_in_a_crawl_is_a_failure(site):
    notices = {}
    inspect(site, with_notice(notices))
    notices[ODD] = "<p>Mercado cerrado</p>"
    assert_odd_day_is_held()


@pytest.mark.slow
def test_weekday_that_always_repeats_is_named(site):
    def answer(day, _):
        rows = quotes(day - timedelta(day.weekday() == 6))
        return page(grid(rows, format=None, empty="No data"))

    found, _ = inspect(site, answer)
    assert any("on Sundays" in warning for warning in found.warnings)


@pytest.mark.slow
def test_oldest_season_is_found(site):
    days = [day for day in open_days(1130) if (TODAY - day).days % 365 < 50]
    _, source = inspect(site, lambda day, _: page(grid(quotes(day, days=days), empty="No data")))
    assert days[-1] - timedelta(400) < source.dates.earliest <= days[-1]


@pytest.mark.slow
@pytest.mark.parametrize("size_name", ["per_page", "unknown"])
def test_paging_that_only_a_busy_day_needs(site, size_name):
    def answer(day, sent):
        rows = on(day) + (on(day, 1) if day == ODD else [])
        size, number = int(sent.get(size_name, 10)), max(int(sent["page"]), 1)
        return as_json({"total": len(rows), "list": objects(rows[(number - 1) * size :][:size])})

    inspect(site, answer, "&page=1")
    workspace = Workspace("store")
    assert workspace.crawl("mine.toml", rate=0)[0].complete
    assert len(workspace.prices()) == len(on(ODD)) * (len(DAYS) + 1)


def with_value(name, text):
    return RequestTemplate(url="http://market.example/", form={name: text})


@pytest.mark.parametrize(
    ("text", "template"),
    [
        ("Mon Mar 25 2024", "{date:%a %b %d %Y}"),
        ("Mon, 25 Mar 2024 00:00:00 GMT", "{date:%a, %d %b %Y} 00:00:00 GMT"),
        ("Monday, March 25, 2024", "{date:%A, %B %d, %Y}"),
    ],
)
def test_date_with_a_weekday_becomes_a_placeholder(text, template):
    assert next(dated_templates(with_value("d", text))).request.form == {"d": template}


@pytest.mark.parametrize(
    ("name", "text", "is_date"),
    [
        ("q", "25 de marzo de 2024", True),
        ("q", "25-MAR-2024", True),
        ("tarih", "25 Mart 2024", True),
        ("from", "1711361234567", True),
        ("from", "2000", False),
        ("q", "Grade 2024", False),
    ],
)
def test_date_that_no_placeholder_can_write_is_reported(name, text, is_date):
    assert [*fixed_dates(with_value(name, text))] == [text] * is_date


@pytest.mark.slow
@pytest.mark.parametrize("in_json", [False, True])
def test_real_date_is_preferred_to_the_requested_one(site, in_json):
    def answer(day, _):
        real = max((d for d in DAYS if d <= day <= DAYS[0]), default=None)
        if in_json:
            rows = [{"product": name, "unit": "kg", "price": price} for _, name, price in on(real)]
            return as_json({"date": str(day), "priceDate": str(real or ""), "data": rows})
        updated = f"<p>Last updated: {real:%d %B %Y}</p>" if real else ""
        return page(f"<h1>Prices on {day}</h1>{grid(on(real), 'en', None, 'No data')}{updated}")

    inspect(site, answer)
    assert_crawls(days=DAYS)


@pytest.mark.slow
def test_range_with_a_year_beside_it_is_requested_day_by_day(site):
    def answer(request):
        sent = request.params
        rows = quotes(parsed(sent["from"]), parsed(sent["to"]), days=DAYS)
        return as_json({"data": objects(row for row in rows if str(row[0].year) == sent["year"])})

    site.route("/p", answer)
    _, source = infer(f"{site.url}/p?year={DAYS[0].year}&from={DAYS[2]}&to={DAYS[0]}")
    assert source.request.url.endswith("year={date:%Y}&from={date}&to={date}")
    assert_crawls(days=DAYS)


def test_month_that_no_placeholder_can_write_is_found():
    request = RequestTemplate(url="http://market.example/precios/2024/marzo/p25032024.html")
    assert fixed_month(*next(dated_templates(request))) == "marzo"
