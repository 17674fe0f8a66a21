import pytest

from marketday import StoreError
from marketday.ingest import publish
from marketday.ingest.stage import Stager
from marketday.practice import generate
from tests.support.harness import Harness


def test_failure_to_publish_stops_the_fetching_and_is_raised(tmp_path, serve, monkeypatch):
    def fail(*_):
        raise StoreError("The disk is full.")

    monkeypatch.setattr(Stager, "stage", fail)
    monkeypatch.setattr(publish, "_BATCH_SECONDS", 0)
    monkeypatch.setattr(publish.Publisher, "put", publish.Publisher._enqueue)  # never raises
    harness = Harness(tmp_path, market := serve(generate(days=400, products=9)))
    with pytest.raises(StoreError, match="The disk is full"):
        harness.crawl()
    assert len(harness.asked) < market.pages
