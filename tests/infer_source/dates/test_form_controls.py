"""Each control of a search form that can hide rows is covered, or named in a warning."""

import pytest

from marketday import MarketdayError
from tests.infer_source.dates.test_search_forms import select
from tests.support.dated_sites import assert_crawls, grid, open_days, parsed, quotes
from tests.support.unknown_sites import infer, page

pytestmark = pytest.mark.slow
DAYS = open_days(14)
TOWNS = [("0", "Lyon"), ("1", "Nantes"), ("2", "Lille")]


def inspect(site, fields, variants, limit=None):
    """`variants` gives the lists of prices that the site shows for the fields that were sent."""

    def answer(request):
        sent = request.params
        day = parsed(sent.get("day"))
        rows = [row for n in (variants(sent) if day else ()) for row in quotes(day, None, n, DAYS)]
        form = f"<form><input type=date name=day>{fields}</form>"
        return page(form + grid(rows[:limit], empty="No data"))

    site.route("/", answer)
    return infer(f"{site.url}/")


def test_market_whose_name_starts_with_a_word_for_all(site):
    menu = select("m", [("0", "Marché Nord"), ("1", "Tous Vents"), ("2", "Marché Sud")])
    inspect(site, menu, lambda sent: [int(sent["m"])])
    assert "Tous Vents" in assert_crawls((0, 1, 2), DAYS)["market"]


@pytest.mark.parametrize(("limit", "is_used"), [(None, True), (17, False)])
def test_all_is_used_only_if_it_has_the_rows_of_the_options(site, limit, is_used):
    lists = {"x": [0, 1, 2], "0": [0], "1": [1], "2": [2]}
    _, source = inspect(site, select("m", [("x", "Tous"), *TOWNS]), lambda s: lists[s["m"]], limit)
    assert ("m=x" in source.request.url) == is_used
    assert_crawls((0, 1, 2), DAYS)


def test_first_options_never_report(site):
    menu = select("m", [(str(n), f"Town {name}") for n, name in enumerate("ABCDEFG")])
    _, source = inspect(site, menu, lambda sent: [0] * (sent["m"] == "5"))
    assert source.list_names


@pytest.mark.parametrize(
    ("fields", "variants"),
    [
        ("<input name=q value=Leek>", lambda s: [0] if s["q"] else [0, 1]),
        ("<input type=checkbox name=x>", lambda s: [0, 1] if "x" in s else [0]),
        ("<input type=checkbox name=x checked>", lambda s: [0] if "x" in s else [0, 1]),
        (
            "<input type=checkbox name=k value=0 checked>A<input type=checkbox name=k value=1>B",
            lambda s: [int(s["k"])],
        ),
        (
            "<button name=k value=0>Show A</button><button name=k value=1>Show B</button>",
            lambda s: [int(s["k"])],
        ),
        (
            "<input type=submit name=a value=Find><input type=submit name=b value='Find more'>",
            lambda s: [0, 1] if "b" in s else [0],
        ),
    ],
    ids=["text", "unticked", "ticked", "group of boxes", "buttons of one name", "wider button"],
)
def test_control_that_hides_rows(site, fields, variants):
    inspect(site, fields, variants)
    assert_crawls((0, 1), DAYS)


@pytest.mark.parametrize(
    ("fields", "variants", "named"),
    [
        ("<input name=q value=Leek>", lambda s: [0] if s["q"] else [], '"q"'),
        ("<input type=checkbox name=x>", lambda s: [int("x" in s)], '"x"'),
        (
            "<input type=submit name=a value='Find A'><input type=submit name=b value='Find B'>",
            lambda s: [int("b" in s)],
            '"Find B"',
        ),
        (
            select("region", [("e", "East"), ("w", "West")]) + select("town", TOWNS),
            lambda s: [int(s["town"])] * (s["region"] == "e"),
            '"town" may depend',
        ),
    ],
    ids=["required text", "box", "button", "dependent menu"],
)
def test_control_that_cannot_be_covered_is_named(site, fields, variants, named):
    found, source = inspect(site, fields, variants)
    assert any(named in warning for warning in found.warnings)
    assert source.paging.cap == (None if named == '"q"' else 1)


def test_menu_of_units_keeps_its_default(site):
    menu = select("u", [("0", "per lb"), ("1", "per cwt")])
    inspect(site, menu, lambda sent: [int(sent["u"])])
    assert_crawls(days=DAYS)


def test_captcha_is_the_only_advice(site):
    with pytest.raises(MarketdayError, match=r"found\. Its search form has a CAPTCHA[^.]*\.$"):
        inspect(site, "<input name=captcha>", lambda _: [])
