from pathlib import Path

import pytest

from marketday import UsageError, Workspace
from tests.support.harness import HTML


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mine", "former"])
def test_crawl_and_update_refuse_an_imported_name_before_any_request(harness, market, name):
    def load(day):
        Path("a.csv").write_text(f"date,market,product,unit,price\n{day},M,Leek,kg,2\n")
        harness.workspace.import_files("a.csv", source=name)

    load("2025-06-29")
    harness.define('renamed_from = "former"\n' * (name == "former") + HTML)
    with pytest.raises(UsageError, match="holds imported files"):
        harness.crawl()
    Path("marketday.toml").write_text(f"sources = ['{harness.path}']")
    (report,) = Workspace(harness.workspace.store).update(base_url=market.url).reports
    assert "holds imported files" in report.error
    assert not market.requests
    load("2025-06-30")
    assert harness.workspace.prices()["source"].to_list() == [name, name]
