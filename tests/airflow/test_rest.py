"""How `announce` fails. What it sends is checked on the real server, in test_scheduler.py."""

import json

import pytest

from marketday.practice import Response

ASSET = "marketday://prices/mine"


def as_json(**body):
    return Response(json.dumps(body).encode(), content_type="application/json")


@pytest.fixture
def api(serve):
    return serve()


@pytest.fixture
def announce(harness, run, monkeypatch):
    harness.crawl()
    monkeypatch.setenv("MARKETDAY_AIRFLOW_TOKEN", "s3cret")

    def announce(url, status):
        ran = run("announce", "--airflow", url, "--store", harness.workspace.store, status=status)
        assert "s3cret" not in ran.out + ran.err
        return ran

    return announce


def test_the_asset_is_found_by_its_exact_name_on_any_page(api, announce):
    pages = {"0": [{"id": 1, "uri": f"{ASSET}-too"}], "1": [{"id": 2, "uri": ASSET}]}
    api.route("/api/v2/assets", lambda request: as_json(assets=pages[request.params["offset"]]))
    api.route("/api/v2/assets/events", lambda _: as_json(asset_events=[], id=1))
    assert announce(f"{api.url}/api/v2/", 0).out == f"{ASSET}: 20 days announced.\n"
    assert json.loads(api.requests[-1].body)["asset_id"] == 2
    assert api.requests[-1].headers["Authorization"] == "Bearer s3cret"


@pytest.mark.parametrize(
    ("response", "words"),
    [
        (Response(b"", 403), "Check MARKETDAY_AIRFLOW_TOKEN"),
        (Response(b"", 404), "an Airflow 3 API server"),
        (Response(b"", 503), "again later"),
        (Response(b"<html>"), "unexpected response body"),
        (Response(delivery="reset"), "cannot be reached"),
        (as_json(assets=[]), "knows none of this store's assets"),
    ],
)
def test_a_failure_says_what_to_do(api, announce, response, words):
    api.route("/api/v2/assets", lambda _: response)
    assert words in announce(api.url, 1).err


def test_the_token_does_not_follow_a_redirect(api, serve, announce):
    other = serve()
    api.route("/api/v2/assets", lambda _: Response(b"", 302, {"Location": other.url}))
    assert "status 302" in announce(api.url, 1).err
    assert other.requests == []


def test_the_login_comes_only_from_variables(api, announce, monkeypatch):
    assert "remove the login" in announce(api.url.replace("//", "//me:s3cret@"), 2).err
    assert (
        "--airflow: give the API server's URL" in announce(api.url.removeprefix("http://"), 2).err
    )
    monkeypatch.delenv("MARKETDAY_AIRFLOW_TOKEN")
    assert "Airflow needs a login" in announce(api.url, 2).err
    assert api.requests == []
