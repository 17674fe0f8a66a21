"""Sites that keep the search, or the right to see prices, in a session."""

import time
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.practice import Response
from tests.infer_source.dates.test_search_forms import select
from tests.support.dated_sites import assert_crawls, grid, objects, open_days, parsed, quotes
from tests.support.scripted_site import API, cookies, copied, curl
from tests.support.unknown_sites import as_json, infer, page

pytestmark = pytest.mark.slow
DAYS = open_days(10)


def serve_redirecting_form(site, results):
    session = {}
    menu = select("market", [("0", "North"), ("1", "South")])

    def answer(request):
        if request.method == "POST":
            session.update(request.params)
            time.sleep(0.01)  # lets a parallel search replace this one
            return Response(status=302, headers={"Location": results})
        rows = quotes(parsed(session.get("day")), None, int(session.get("market", 0)), DAYS)
        form = f"<form method=post action=/>{menu}<input type=date name=day></form>"
        return page(form + grid(rows, format=None, empty="No data" if session else ""))

    site.route("/", answer)
    site.route(results, answer)
    return f"{site.url}/"


@pytest.mark.parametrize("results", ["/results", "/"])
def test_searches_that_are_redirected_to_their_results_are_sent_one_at_a_time(site, results):
    infer(serve_redirecting_form(site, results))
    stored = assert_crawls((0, 1), DAYS)
    assert all((avg > 10) == (name == "South") for name, avg in stored["market", "avg"].rows())


def test_form_that_is_redirected_to_its_own_url_needs_trust(site):
    infer(serve_redirecting_form(site, "/"))
    path = Path("mine.toml")
    text = path.read_text(encoding="utf-8")
    path.write_text(text.replace("trust_redirects = true", ""), encoding="utf-8")
    workspace = Workspace("store")
    assert not workspace.crawl("mine.toml", rate=0, retries=0)[0].complete
    assert workspace.prices().is_empty()


def test_first_crawl_without_rows_names_the_variables(site, monkeypatch):
    key = "m4p9w2hd7c1x8rb5t3ne6yka"
    rows = objects(quotes(DAYS[0], days=DAYS))
    site.route(API, lambda r: as_json({"data": rows if cookies(r).get("sid") == key else []}))
    _, source = infer(copied(curl(site.url + API, {"Cookie": f"sid={key}"}, body=None)))
    (variable,) = source.variables
    monkeypatch.setenv(variable, "expired-value")
    (report,) = Workspace("store").crawl("mine.toml", rate=0)
    assert any(variable in note for note in report.notes)
