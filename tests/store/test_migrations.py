"""A store that the released code wrote works today, and will work when a column is added."""

from pathlib import Path

import polars as pl
import pytest

from marketday import MarketdayError, StoreError, Workspace
from marketday.schema import ROW
from marketday.store import FORMAT, Store
from marketday.store.migrations import ADDED_COLUMNS, MIGRATIONS
from tests.store import upgrade_scenarios as scenarios
from tests.store.next_format import NextRelease, unpack_fixture


@pytest.fixture(scope="module")
def next_release(tmp_path_factory):
    return NextRelease(tmp_path_factory.mktemp("next"))


@pytest.fixture(autouse=True)
def released_store(tmp_path):
    unpack_fixture(tmp_path)


def test_every_new_column_is_last_and_has_a_migration():
    released = scenarios.answers()["exports"]["prices"]["tsv"].splitlines()[0].split("\t")
    assert ROW.names() == released + ADDED_COLUMNS, "see the steps in store/migrations.py"
    assert list(MIGRATIONS) == list(range(2, FORMAT + 1))


@pytest.mark.slow
def test_released_store_gives_the_same_answers_and_has_valid_digests():
    scenarios.gives_the_released_answers("store")
    assert [mending.damaged for mending in Workspace("store").mend()] == [()] * 3


@pytest.mark.slow
def test_released_store_is_upgraded_only_to_write_and_then_takes_regions():
    scenarios.reads_without_writing("store")
    scenarios.upgrades_and_changes_no_day("store")
    workspace, appended = Workspace("store"), Path("appended.tsv").read_text("utf-8")
    Path("new.csv").write_text("state,market,date,product,price\nNorth,Alpha,2025-07-01,leek,4")
    workspace.import_files("new.csv", source="files", currency="EUR")
    assert workspace.prices()["region"].drop_nulls().to_list() == ["North"]
    assert workspace.export("appended.tsv", append=True) == 1
    (line,) = Path("appended.tsv").read_text("utf-8").removeprefix(appended).splitlines()
    assert line.count("\t") == appended.partition("\n")[0].count("\t")
    assert workspace.prices(source="town", currency="USD").columns[-2:] == ["rate_date", "region"]


def test_damaged_column_name_is_an_error_and_not_a_column_of_nulls():
    path = Store("store").snapshot().local_files("town")[-1]
    pl.read_parquet(path.read_bytes()).rename({"avg": "av?"}).write_parquet(path)
    workspace = Workspace("store")
    for read in (workspace.prices, lambda: workspace.query("SELECT avg FROM prices")):
        with pytest.raises(StoreError, match="marketday mend"):
            read()
    with pytest.raises(pl.exceptions.SchemaError):
        Store("store").snapshot().scan("town").select("avg").collect()


@pytest.mark.slow
def test_next_format_reads_an_old_store_and_upgrades_it_only_to_write(next_release):
    next_release.run(
        "store",
        "reads_without_writing",
        "health_check_does_not_upgrade",
        "digest_covers_the_new_column",
        "upgrades_and_changes_no_day",
        "adds_new_rows",
        "new_store_needs_no_upgrade",
    )
    for use in (Workspace("store").prices, Workspace("store").compact, Workspace("store").mend):
        with pytest.raises(StoreError, match=rf"has format {FORMAT + 1}.*Upgrade marketday"):
            use()

    unpack_fixture(Path("old"))
    with pytest.raises(MarketdayError, match="newer version of marketday"):
        Workspace("old/store").export("new.tsv", append=True)


@pytest.mark.slow
def test_next_format_repairs_and_compacts_old_files(next_release):
    next_release.run(
        "store",
        "compaction_upgrades_first",
        "repairs_an_old_file",
        "compacts_files_of_both_formats",
    )


@pytest.mark.parametrize(
    ("sync", "format", "has_column"),
    [
        pytest.param(1, 1, False, id="before format.json"),
        pytest.param(2, FORMAT + 1, False, id="before the Delta commit"),
        pytest.param(3, FORMAT + 1, True, id="after the Delta commit"),
    ],
)
@pytest.mark.slow
def test_killed_upgrade_leaves_a_readable_store_and_the_next_write_finishes_it(
    next_release, sync, format, has_column
):
    next_release.run("store", f"dies_at_sync:{sync}", status=scenarios.KILLED)
    assert scenarios.stored_format("store") == format
    assert ("hall" in scenarios.delta_columns("store")) == has_column
    next_release.run("store", "reads_without_writing", "upgrades_and_changes_no_day")


@pytest.mark.slow
def test_two_processes_upgrade_with_one_commit(next_release):
    for process in [next_release.start("store", "upgrades_together:2") for _ in range(2)]:
        next_release.finish(process)
    next_release.run("store", "upgrades_and_changes_no_day")
