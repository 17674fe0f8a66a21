"""One message names an option differently in Python, on the command line and on the web."""

import queue

import pytest

from marketday import UsageError
from marketday.option_names import as_flag, option, spelled
from marketday.web.cache import CacheWarmer
from marketday.web.spelling import as_query_parameter


def test_analysis_error_has_three_spellings(client, run):
    with pytest.raises(UsageError, match=r"^`start` 2025-02-01 is after `end` 2025-01-01"):
        client.workspace.analyze.index(start="2025-02-01", end="2025-01-01")
    dates = ("--from", "2025-02-01", "--to", "2025-01-01")
    ran = run("analyze", "index", *dates, "--store", client.workspace.store, status=2)
    assert "--from 2025-02-01 is after --to 2025-01-01" in ran.err
    error = client.get("/api/index?from=2025-02-01&to=2025-01-01", 400).json["error"]
    assert error.startswith("`from` 2025-02-01 is after `to` 2025-01-01")


def test_option_with_a_value_is_spelled_as_a_query(client):
    assert client.get("/api/index?from=2025-06-30", 422).json["error"].endswith("Try `by=day`.")


def test_page_names_the_parameter_and_does_not_alter_the_users_text(client):
    text = client.get("/movers?market=a --b", 400).text
    assert '“Market”: the store has no prices for "a --b"' in text


def test_option_that_no_request_can_set_stays_a_flag():
    assert as_query_parameter("store", None) == "--store"
    assert as_query_parameter("normal", True) == "`normal=true`"


def test_cache_warming_uses_the_web_spelling(client):
    spellings = queue.Queue()
    warmer = CacheWarmer(client.workspace, lambda _: spellings.put(option("start")))
    with spelled(as_flag), warmer.running():
        assert spellings.get(timeout=10) == "`from`"
