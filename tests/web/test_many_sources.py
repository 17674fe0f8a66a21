import pytest

from marketday import Workspace
from marketday.web import cache
from marketday.web.pages import coverage
from tests.support.store_builder import StoreBuilder
from tests.web.conftest import link, serving, texts

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """Seven sources, of which all but the first have an alarm."""
    builder = StoreBuilder(tmp_path_factory.mktemp("many"))
    for source in "abcdefg":
        builder.quote("leek", "2024-01-01", 1).publish(source)
        if source != "a":
            builder.hold_back("2024-01-02", "2024-01-02", source)
    return builder.workspace


@pytest.fixture(autouse=True)
def no_warming(monkeypatch):
    monkeypatch.setattr(cache.CacheWarmer, "_watch", lambda *_: None)


def test_coverage_is_in_pages_with_alarms_first(workspace, monkeypatch):
    monkeypatch.setattr(coverage, "SOURCES_PER_PAGE", 4)
    with serving(workspace) as client:
        first = client.get("/coverage").html
        second = client.get(link(first, "a[rel=next]")).html
    assert texts(first, ".card h2") + texts(second, ".card h2") == list("bcdefga")
    assert texts(first, "select[name=source] option")[1:] == list("abcdefg")


def test_notice_names_only_a_few_sources(workspace):
    with serving(workspace) as client:
        assert texts(client.get("/").html, ".notice a") == [*"bcdef", "and 1 more"]


def test_metrics_read_each_source_once_whatever_the_size_of_the_cache(workspace, monkeypatch):
    read, original = [], Workspace.coverage
    monkeypatch.setattr(cache, "_MAX_ENTRIES", 2)
    monkeypatch.setattr(Workspace, "coverage", lambda *a: read.append(a[1]) or original(*a))
    with serving(workspace) as client:
        assert client.get("/metrics").body == client.get("/metrics").body
    assert read == list("abcdefg")
