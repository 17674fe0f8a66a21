import json
import os
import tomllib
from pathlib import Path

import pytest

from marketday import UsageError, Workspace
from marketday.practice import Response
from tests.support.unknown_sites import (
    QUOTES,
    as_json,
    crawl,
    infer,
    on_page,
    page,
    records,
    table,
    truth,
)

CSV = "Date,Product,Unit,Price\n2024-03-05,Yam,kg,2.5\n2024-03-04,Fig,kg,9\n"


def test_rows_go_to_standard_output_in_their_own_order_and_nothing_is_stored(run):
    Path("prices.csv").write_text(CSV + "2024-03-06,Pea,kg,3\n2024-03-06,Kale,kg,4.5.6\n")
    ran = run("inspect", "prices.csv", "--json")
    rows = [json.loads(line) for line in ran.out.splitlines()]
    assert [(row["product"], row["avg"]) for row in rows] == [("Yam", 2.5), ("Fig", 9), ("Pea", 3)]
    assert "guess: " in ran.err and 'rejected: avg "4.5.6"' in ran.err
    assert [path.name for path in Path().iterdir()] == ["prices.csv"]


@pytest.mark.slow
def test_table_shows_the_first_rows_and_counts_all(run, site):
    site.route("/list", lambda _: page(table(QUOTES)))
    lines = run("inspect", f"{site.url}/list", "--rate", 0).out.splitlines()
    assert (len(lines), lines[-1][:8]) == (23, "127 rows")


def test_page_without_prices_is_reported_with_advice(run, site):
    site.route("/app", lambda _: page("<div id=app></div><script src=app.js></script>"))
    stderr = run("inspect", f"{site.url}/app", "--rate", 0, "--write", "a.toml", status=1).err
    assert all(words in stderr for words in (f"{site.url}/app", "--depth", "JavaScript"))
    assert not Path("a.toml").exists()


def test_robots_txt_is_obeyed(run, market):
    market.robots = Response(b"User-agent: *\nDisallow: /prices")
    assert "robots.txt" in run("inspect", f"{market.url}/prices/1.html", status=1).err
    assert market.requests == []


def test_unread_table_on_a_site_is_only_a_warning(run, site):
    rows = "".join(f"<tr><td>{name}<td>3<td>4" for name in ("Apple", "Banana", "Mango"))
    other = f"<table><tr><th>Commodity<th>Min Price<th>Max Price{rows}</table>"
    site.route("/list", lambda _: page(table(QUOTES[:9]) + other))
    lines = run("inspect", f"{site.url}/list", "--rate", 0).err.splitlines()
    assert " numbers: " in lines[-1] and "none unread" not in lines[-1]
    assert "go with a file" in run("inspect", site.url, "--show", "a.html", status=2).err


@pytest.mark.slow
def test_definition_is_replaced_only_by_force(run, market):
    Path("My Market.toml").write_text("mine")
    command = ["inspect", f"{market.url}/prices/1.html", "--rate", 0, "--write", "My Market.toml"]
    assert "--force" in run(*command, status=2).err
    assert (Path("My Market.toml").read_text(), market.requests) == ("mine", [])
    run(*command, "--force")
    assert tomllib.loads(Path("My Market.toml").read_text("utf-8"))["name"] == "my-market"


def test_python_errors_name_arguments_and_not_flags(site):
    Path("mine.toml").write_text("mine")
    with pytest.raises(UsageError, match="Give `write` another name, or add `force=True`"):
        Workspace().inspect(site.url, write="mine.toml")
    with pytest.raises(UsageError, match="`depth` must be a number of links from 0 to 20"):
        Workspace().inspect(site.url, depth=21)


def test_advice_from_layout_inference_names_the_flag(run, site):
    """The layout of a fetched page is inferred in the network's thread."""
    site.route("/a.csv", lambda _: Response(b"Date,Product,Price\n03/04/2024,Yam,2.5\n"))
    assert "--date-format" in run("inspect", f"{site.url}/a.csv", "--rate", 0, status=2).err


@pytest.mark.slow
def test_key_in_the_url_is_sent_but_never_printed_logged_or_saved(run, site, monkeypatch):
    def answer(request):
        if request.params.get("api-key") != "s3cret-key":
            return Response(status=403)
        n = int(request.params.get("page", 1))
        onward = f"/api?api-key=s3cret-key&page={n + 1}" if n < 7 else None
        return as_json({"rows": records(on_page(n)), "next": onward})

    site.route("/api", answer)
    url = f"{site.url}/api?api-key=s3cret-key"
    ran = run("inspect", url, "--rate", 0, "--write", "mine.toml", "-vv")
    written = Path("mine.toml").read_text("utf-8")
    assert "s3cret" not in ran.out + ran.err + written + str(os.environ)
    assert "Paging by page works" in ran.err
    assert "api-key=${SITE_API_KEY}" in written
    monkeypatch.setenv("SITE_API_KEY", "s3cret-key")
    assert crawl(site)[1] == truth()


def test_wrong_key_is_not_printed_with_the_failure(run, site):
    site.route("/api", lambda _: Response(status=403))
    stderr = run("inspect", f"{site.url}/api?token=s3cret", "--rate", 0, status=1).err
    assert "token=${SITE_TOKEN} answers HTTP 403" in stderr


@pytest.mark.slow
def test_text_from_a_site_stays_text_in_the_definition(site):
    odd = "a\"'\\ ${HOME} {page} \x7f\u2028\n[request]"
    listed = table(QUOTES).replace("<tr>", "<tr><td>x</td>").replace(">x<", f">{odd}<", 1)
    site.route("/list", lambda _: page(f"<title>{odd}</title>{listed}"))
    _, source = infer(f"{site.url}/list?q={{page}}", unit="{from}")
    assert (source.variables, source.request.placeholders) == (set(), set())
    assert crawl(site)[1] == truth()


@pytest.mark.slow
def test_text_in_a_url_is_sent_in_the_sites_encoding(site):
    site.route("/list", lambda _: page(table(QUOTES, "zh"), "gbk"))
    _, source = infer(f"{site.url}/list?pname=白菜")
    assert (source.request.url[-18:], source.request.encoding) == ("pname=%B0%D7%B2%CB", "gb18030")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "currency", "zone"),
    [("pt-BR", None, "America/Sao_Paulo"), ("en", "KES", "Africa/Nairobi")],
)
def test_time_zone_is_guessed_with_a_comment(site, language, currency, zone):
    body = f"<html lang={language}><body>{table(QUOTES)}</body></html>"
    site.route("/list", lambda _: Response(body.encode()))
    found, source = infer(f"{site.url}/list", currency=currency)
    assert source.timezone == zone
    assert f"# The time zone, {zone}, is guessed" in found.definition
