import os
import shutil
from datetime import date
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.store import Store

GBK = os.fsdecode("价格".encode("gbk"))
IMPORT = ("import", "f.csv", "--source", "a", "--currency", "CNY")


def write_prices(day=1):
    Path("f.csv").write_text(f"date,market,product,unit,price\n2026-03-{day:02},M,tomato,kg,2.5\n")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["my%20prices", "a\\b%FF[1]", "价格 #1?[a]*"])
def test_store_works_under_a_folder_of_any_name(run, tmp_path, monkeypatch, name):
    (folder := tmp_path / "in" / name).mkdir(parents=True)
    monkeypatch.chdir(folder)
    for day in (1, 2):
        write_prices(day)
        run(*IMPORT)
    for command in ("build", "compact --keep 0", "mend", "reparse a"):
        run(*command.split())
    assert "2026-03-02" in run("search", "tomato").out
    assert [*folder.parent.iterdir()] == [folder]
    shutil.copytree(folder, folder.with_name("价格 #1-a-copy"))  # the name matches it as a glob
    assert run("query", "select count(*) n from prices", "--json").out == '{"n":2}\n'
    by_address = Workspace((folder / "marketday-data").as_uri())
    assert by_address.prices()["date"].to_list() == [date(2026, 3, 1), date(2026, 3, 2)]


@pytest.mark.slow
def test_commit_reaches_the_store_after_temporary_files_were_cleaned_up():
    workspace = Workspace("my%20prices")
    for day in (1, 2):
        write_prices(day)
        workspace.import_files("f.csv", source="a", currency="CNY")
        shutil.rmtree(Store("my%20prices").files.delta_url("prices"))
    assert len(Workspace("my%20prices").prices()) == 2


def test_file_address_keeps_what_follows_a_question_mark(tmp_path):
    assert Store(f"{tmp_path.as_uri()}/a%20b?c#d").url == str(tmp_path / "a b?c#d")


def test_store_that_is_not_utf8_is_refused_before_anything_is_written(run):
    write_prices()
    assert "not UTF-8. Rename the folder" in run(*IMPORT, "--store", GBK, status=1).err
    assert not Path(GBK).exists()


def test_definition_in_a_folder_that_is_not_utf8_is_crawled(harness):
    (folder := Path(GBK)).mkdir()
    harness.path = harness.path.rename(folder / harness.path.name)
    assert harness.crawl().complete
    assert harness.days() == harness.truth
