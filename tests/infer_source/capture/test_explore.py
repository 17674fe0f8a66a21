import json
import secrets
from pathlib import Path

import pytest

from marketday import MarketdayError, UsageError, Workspace
from marketday.infer_source.capture.exchange import Exchange
from marketday.infer_source.capture.needs import smallest_subset
from marketday.infer_source.capture.safety import is_same_site, says_it_changes
from marketday.messages import Request
from marketday.practice import Response
from tests.support.scripted_site import (
    API,
    BODY,
    cookies,
    copied,
    curl,
    entry,
    har,
    only_if,
    price_list,
)
from tests.support.unknown_sites import QUOTES, as_json, crawl, infer, page, records, truth

SESSION, TOKEN = "5f1c0de9a7b34410", "b7e2a91c44d0f3aa"
COOKIES = {"Cookie": f"_ga=GA1.2.99887766; SID={SESSION}; theme=dark"}
FIRST_PAGE = {"total": len(QUOTES), "rows": records(QUOTES[:20])}


def logged(site, path, handler):
    """Route `path`, and return the list that its requests are added to."""
    requests = []
    site.route(path, lambda request: requests.append(request) or handler(request))
    return requests


@pytest.mark.slow
def test_copied_request_becomes_a_source_without_the_browsers_headers(site):
    requests = logged(site, API, price_list)
    url = f"{site.url}{API}?_=1699999999999&token={TOKEN}"
    found, source = infer(copied(curl(url, COOKIES) + " --insecure"))
    assert (source.request.url, source.request.headers) == (site.url + API, {})
    assert "always verified" in " ".join(found.guesses)
    assert all(request.headers["User-Agent"].startswith("marketday/") for request in requests)
    assert sum("Cookie" in request.headers for request in requests) == 2
    assert crawl(site)[1] == truth()
    Path("reply.json").write_text(json.dumps(FIRST_PAGE))
    assert len(Workspace().inspect("reply.json", layout="mine.toml").rows) == 20


@pytest.mark.slow
def test_needed_secrets_become_variables_and_are_never_shown(site, run, monkeypatch):
    def reply(request):
        sent = [request.headers[name] for name in ("Authorization", "Referer")]
        sent += [cookies(request).get("SID"), request.params.get("apiKey")]
        if sent == [f"Bearer {TOKEN}", f"{site.url}/app", SESSION, "k3y-0123456"]:
            return price_list(request)
        return page(f"Refused: {sent}")

    site.route(API, reply)
    headers = {"Authorization": f"Bearer {TOKEN}", "Referer": f"{site.url}/app?token={TOKEN}"}
    file = copied(curl(site.url + API, COOKIES | headers, BODY | {"apiKey": "k3y-0123456"}))
    ran = run("inspect", file, "--write", "mine.toml", "--rate", 0, "-vv")
    written = Path("mine.toml").read_text()
    values = {"SITE_AUTHORIZATION": TOKEN, "SITE_COOKIE_SID": SESSION, "SITE_APIKEY": "k3y-0123456"}
    for variable, value in values.items():
        assert f"${{{variable}}}" in written and f"variable {variable} " in ran.err
        assert value not in written + ran.out + ran.err
        monkeypatch.setenv(variable, value)
    assert "_ga" not in written and "X-Trace" not in written
    assert crawl(site)[1] == truth()


@pytest.mark.slow
@pytest.mark.parametrize("default", ["other rows", "other total"])
def test_cookie_that_selects_the_list_is_kept(site, monkeypatch, default):
    mine = [quote._replace(market="Riverside") for quote in QUOTES]
    others = QUOTES if default == "other rows" else mine[:60]
    site.route(API, lambda r: price_list(r, mine if "Riverside" in cookies(r).values() else others))
    found, source = infer(copied(curl(site.url + API, {"Cookie": "a=1; place=Riverside"})))
    assert source.request.headers == {"Cookie": "${SITE_COOKIE_PLACE}"}
    assert all(words in " ".join(found.warnings) for words in ('"place=value"', "other prices"))
    monkeypatch.setenv("SITE_COOKIE_PLACE", "place=Riverside")
    assert crawl(site)[1] == truth(mine)


@pytest.mark.slow
@pytest.mark.parametrize("fault", [Response(status=503), as_json({"rows": records(QUOTES[:3])})])
@pytest.mark.parametrize("faulty", [1, 2, 3])
def test_one_faulty_reply_makes_no_cookie_seem_needed(site, fault, faulty):
    requests = logged(site, API, lambda r: fault if len(requests) == faulty else price_list(r))
    assert infer(copied(curl(site.url + API, COOKIES)))[1].request.headers == {}


@pytest.mark.slow
@pytest.mark.parametrize("has_expired", [False, True])
@pytest.mark.parametrize(
    "markup",
    ['<meta name="csrf-token" content="{}">', "<script>window.config = {{_csrf: '{}'}}</script>"],
)
def test_cookie_and_token_of_the_public_page_become_a_step(site, markup, has_expired):
    sessions = {} if has_expired else {SESSION: TOKEN}

    def start(_):
        sessions[session := secrets.token_hex()] = secrets.token_hex()
        return page(markup.format(sessions[session]), headers={"Set-Cookie": f"SID={session}"})

    site.route("/app", start)
    is_valid = lambda r: sessions.get(cookies(r).get("SID"), "") == r.headers["X-CSRF-Token"]  # noqa: E731
    site.route(API, only_if(is_valid))
    headers = {"X-CSRF-Token": TOKEN, "Referer": f"{site.url}/app"}
    _, source = infer(copied(curl(site.url + API, COOKIES | headers)))
    assert (source.request.headers, source.variables) == ({"X-CSRF-Token": "{token}"}, set())
    sessions.clear()
    assert crawl(site)[1] == truth()


@pytest.mark.slow
def test_token_from_an_earlier_request_becomes_a_step(site):
    issued = [TOKEN]
    site.route(
        "/api/guest",
        lambda _: issued.append(secrets.token_hex()) or as_json({"data": {"token": issued[-1]}}),
    )
    site.route(API, only_if(lambda request: request.params.get("token") in issued))
    _, source = infer(
        har(
            entry(f"{site.url}/api/guest", {"data": {"token": TOKEN}}),
            entry(f"{site.url}{API}?token={TOKEN}", FIRST_PAGE, BODY),
        )
    )
    assert (source.request.url, source.variables) == (f"{site.url}{API}?token={{token}}", set())
    issued.clear()
    assert crawl(site)[1] == truth()


@pytest.mark.slow
def test_har_gives_the_fullest_list_and_nothing_else_is_requested(site, serve):
    site.route(API, price_list)
    other = serve()
    unwanted = [logged(site, path, price_list) for path in ("/api/top", "/cart/add")]
    unwanted.append(logged(other, "/ads", price_list))
    found, source = infer(
        har(
            entry(f"{site.url}/", "<div id=app></div>", kind="text/html"),
            entry(f"{site.url}/api/top", records(QUOTES[:30])),
            entry(f"{site.url}/cart/add", FIRST_PAGE | {"total": 900}, {"id": 1}),
            entry(f"http://localhost:{other.url.rpartition(':')[2]}/ads", records(QUOTES * 2)),
            entry(site.url + API, method="OPTIONS"),
            entry(site.url + API, FIRST_PAGE, BODY),
        )
    )
    assert (source.request.url, unwanted) == (site.url + API, [[], [], []])
    assert f"GET {site.url}/api/top" in " ".join(found.warnings)


@pytest.mark.slow
def test_without_saved_replies_only_harmless_requests_are_sent_again(site):
    site.route(API, price_list)
    paths = {"/logout": None, "/app.js": None, "/api/savePrices": BODY, "/api/x": BODY}
    unwanted = [logged(site, path, price_list) for path in (*paths, "/ads")]
    commands = [curl(site.url + path, body=body) for path, body in {**paths, API: BODY}.items()]
    advertiser = curl(f"{site.url.replace('127.0.0.1', 'localhost')}/ads", body=None)
    assert infer(copied(*commands, advertiser))[1].request.url == site.url + API
    assert not any(unwanted)


@pytest.mark.slow
def test_what_stands_in_the_way_is_named(site):
    site.route(API, only_if(lambda request: "Mozilla" in request.headers["User-Agent"]))
    with pytest.raises(MarketdayError, match=r"(?s)HTTP 403.*User-Agent"):
        infer(copied(curl(site.url + API)))
    site.route(API, lambda request: page(f"Log in, {request.headers['Cookie']}"))
    with pytest.raises(MarketdayError, match="login") as refusal:
        infer(copied(curl(site.url + API, COOKIES)))
    assert SESSION not in str(refusal.value)
    site.robots = Response(b"User-agent: *\nDisallow: /api/")
    with pytest.raises(MarketdayError, match=r"forbidden by .*robots\.txt"):
        infer(copied(curl(site.url + API)))
    assert not Path("mine.toml").exists()


@pytest.mark.parametrize(
    ("reply", "obstacle"),
    [
        ('<iframe src="https://app.powerbi.com/view"></iframe>', "Power BI"),
        ({"code": 0, "data": "QUJD" * 99}, "encrypted"),
        ("<form><input type=password></form>", "login"),
    ],
)
@pytest.mark.slow
def test_capture_without_prices_says_why(reply, obstacle):
    with pytest.raises(MarketdayError, match=obstacle):
        Workspace().inspect(har(entry("http://127.0.0.1/", reply)))


def test_options_must_suit_the_target():
    file = copied(curl("http://127.0.0.1/"))
    for options in ({"browser": True}, {"depth": 1}, {"layout": "xinfadi"}):
        with pytest.raises(UsageError, match=next(iter(options))):
            Workspace().inspect(file, **options)
    with pytest.raises(UsageError, match=r"\[tls\]"):
        Workspace().inspect("xinfadi", older_ciphers=True, base_url="http://127.0.0.1")


def test_one_needed_item_of_many_takes_few_tests():
    tested = []
    assert smallest_subset(range(32), lambda kept: tested.append(kept) or 21 in kept) == [21]
    assert len(tested) <= 11
    assert smallest_subset(range(9), lambda kept: {2, 3, 8} <= {*kept}) == [2, 3, 8]


def test_hosts_of_one_domain_are_one_site():
    assert is_same_site("https://api.farm.gov.in/", "http://www.farm.gov.in:81/")
    assert not is_same_site("https://farm.gov.in/", "https://tax.gov.in/")


def test_a_change_is_told_by_the_requests_verb():
    changes = ["/cart/add", "/savePrices", "/price/delete/7", "/priceUpdate.do", "/api?action=del"]
    reads = ["/import/list", "/precios-del-dia", "/priceCollect/page", "/getLastUpdate", "/"]
    requests = {path: Exchange(Request(f"http://127.0.0.1{path}")) for path in changes + reads}
    assert [path for path in requests if says_it_changes(requests[path])] == changes


@pytest.mark.slow
def test_date_that_only_the_request_has_becomes_a_placeholder(site):
    def one_day(request):
        quotes = [quote for quote in QUOTES if quote.date == request.params.get("day")]
        rows = [{"product": q.product, "unit": q.unit, "avg": q.avg} for q in quotes]
        return as_json({"rows": rows}) if "SID" in cookies(request) else Response(status=403)

    site.route("/", lambda _: page("", headers={"Set-Cookie": "SID=new"}))
    site.route(API, one_day)
    found, source = infer(copied(curl(site.url + API, COOKIES, {"day": QUOTES[0].date})))
    assert (source.request.json_body, source.variables) == ({"day": "{date}"}, set())
    assert {str(day) for day in found.rows["date"]} == {QUOTES[0].date}
