"""Parameters of a captured request that are secrets, or that select one of several lists."""

from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

from marketday import Workspace
from tests.support.scripted_site import API, copied, curl, entry, har, only_if
from tests.support.unknown_sites import QUOTES, as_json, crawl, infer, records, truth

pytestmark = pytest.mark.slow

KEY = "m4p9w2hd7c1x8rb5t3ne6yka"
LISTS = {"north": QUOTES[:7], "south": QUOTES[7:13]}


@pytest.mark.parametrize(
    "address", [f"{API}?zugang={KEY}", f"/(S({KEY})){API}", f"{API};jsessionid={KEY}"]
)
def test_a_random_value_that_the_site_insists_on_is_a_variable(site, monkeypatch, address):
    site.route(address.partition("?")[0], only_if(lambda r: KEY in f"{r.path} {r.params}"))
    _, source = infer(copied(curl(site.url + address)))
    assert KEY not in Path("mine.toml").read_text(encoding="utf-8")
    (variable,) = source.variables
    monkeypatch.setenv(variable, KEY)
    assert crawl(site)[1] == truth()


def test_a_random_value_that_only_selects_the_rows_is_written(site):
    site.route(API, lambda r: as_json(records(LISTS["south" if "hall" in r.params else "north"])))
    _, source = infer(copied(curl(f"{site.url}{API}?hall={KEY}", body=None)))
    assert KEY in source.request.url


def test_a_key_in_a_plain_url_is_known_by_its_name_and_its_look(site):
    site.route(API, lambda _: as_json(records(LISTS["north"])))
    _, source = infer(f"{site.url}{API}?licenseKey={KEY}&clave=20110457")
    assert source.request.url.endswith("licenseKey=${SITE_LICENSEKEY}&clave=20110457")


def serve_lists(site, lists):
    """Returns the HAR entry of each list."""
    site.route(API, lambda request: as_json(records(lists[request.params["zone"]])))
    return [entry(f"{site.url}{API}?zone={zone}", records(rows)) for zone, rows in lists.items()]


@pytest.mark.parametrize("has_menu", [False, True])
def test_the_request_is_repeated_for_each_list_of_the_page(site, has_menu):
    north, south = serve_lists(site, LISTS)
    menu = "<html><select id=area><option>north<option>south</select></html>"
    found, _ = infer(har(entry(site.url, menu, kind="text/html") if has_menu else south, north))
    assert "not read" not in " ".join(found.warnings)
    assert crawl(site)[1] == truth(QUOTES[:13])


def test_lists_that_overlap_are_named_and_not_repeated(site):
    found, source = infer(har(*serve_lists(site, {"north": QUOTES[:7], "south": QUOTES[5:11]})))
    assert not source.each
    assert 'other values for "zone": south' in " ".join(found.warnings)
    assert not crawl(site)[0].complete


def test_two_menus_are_combined_and_their_labels_are_stored(site):
    def rows(zone, kind):
        found = records(QUOTES[:7] if zone == "1" else QUOTES[7:13])
        prices = {"avg": "7.25"} if kind == "R" else {"avg": "5.25"}
        return [
            {key: row[key] for key in ("date", "market", "product", "unit")} | prices
            for row in found
        ]

    site.route(API, lambda request: as_json(rows(**request.params)))
    menus = (
        "<html><select name=zone><option value=1>North<option value=2>South</select>"
        "<select name=kind><option value=W>Wholesale<option value=R>Retail</select></html>"
    )
    first = entry(f"{site.url}{API}?zone=1&kind=W", rows("1", "W"))
    infer(har(entry(site.url, menus, kind="text/html"), first))
    assert crawl(site)[0].complete
    stored = Counter(Workspace("store").prices()["spec", "avg"].rows())
    assert stored == {("Wholesale", Decimal("5.25")): 13, ("Retail", Decimal("7.25")): 13}


@pytest.mark.parametrize(("other", "is_complete"), [(QUOTES[7:13], False), (QUOTES[:5], True)])
def test_other_rows_at_a_sibling_path_hold_the_days_back(site, other, is_complete):
    site.route(f"{API}/roots", lambda _: as_json(records(QUOTES[:7])))
    lists = {"roots": QUOTES[:7], "fruit": other}
    infer(har(*(entry(f"{site.url}{API}/{name}", records(rows)) for name, rows in lists.items())))
    assert crawl(site)[0].complete == is_complete
