"""Checks on the format-1 fixture, for this code or for the copy made by `next_format.py`.

Usage: python upgrade_scenarios.py STORE SCENARIO[:ARGUMENT]...
"""

import io
import json
import logging
import os
import sys
import time
from itertools import count
from pathlib import Path

import polars as pl
from deltalake import DeltaTable

from marketday import Workspace
from marketday.schema import ROW
from marketday.store import FORMAT, Store
from marketday.store.digest import lines_by
from marketday.store.migrations import ADDED_COLUMNS

KILLED = 9


def answers():
    return json.loads(Path("answers.json").read_text(encoding="utf-8"))


def assert_same_table(now, then, added):
    """The released TSV, followed by the `added` columns with no values."""
    header, *rows = then.splitlines()
    expected = ["\t".join([header, *added]), *(row + "\t" * len(added) for row in rows)]
    lines = now.getvalue().decode().splitlines()
    assert rows and lines == expected, (lines, expected)


def gives_the_released_answers(address):
    workspace, released = Workspace(address), answers()
    for name, answer in released["exports"].items():
        workspace.export(out := io.BytesIO(), format="tsv", **answer["options"])
        added = [] if name in ("rates", "rejected") else ADDED_COLUMNS
        assert_same_table(out, answer["tsv"], added)
    for answer in released["queries"].values():
        workspace.export_query(answer["sql"], out := io.BytesIO(), format="tsv")
        assert_same_table(out, answer["tsv"], ADDED_COLUMNS)
    assert [event.as_json() for event in workspace.events()] == released["events"]
    assert workspace.bulletin("town", "2025-06-30") == released["bulletin"]


def stored_format(address):
    return json.loads(Store(address).files.read("format.json"))["format"]


def delta_table(address):
    store = Store(address)
    return DeltaTable(f"{store.url}/prices", storage_options=dict(store.files.delta_options))


def delta_columns(address):
    return [field.name for field in delta_table(address).schema().fields]


def import_lines(workspace, *lines):
    Path("new.csv").write_text("\n".join(["market,date,product,unit,price", *lines]))
    return workspace.import_files("new.csv", source="files", currency="EUR")


def reads_without_writing(address):
    workspace, files = Workspace(address), Store(address).files
    before, appended = files.list(""), Path("appended.tsv").read_bytes()
    gives_the_released_answers(address)
    assert workspace.query("FROM prices").schema == workspace.prices().schema == ROW
    for frame in (workspace.quotes(), workspace.prices(currency="USD")):
        assert frame.columns[-len(ADDED_COLUMNS) :] == ADDED_COLUMNS
        assert all(frame[name].null_count() == len(frame) > 0 for name in ADDED_COLUMNS)
    assert workspace.read("marketday://prices/town", "2025-06-30", 1).schema == ROW
    assert {status.source for status in workspace.status()} == {"town", "files", "fx"}
    assert workspace.export("appended.tsv", append=True) == 0
    Path("_appended.tsv.state").unlink()
    assert workspace.export("appended.tsv", append=True) == 0
    assert Path("appended.tsv").read_bytes() == appended
    assert files.list("") == before


def upgrades_and_changes_no_day(address):
    workspace = Workspace(address)
    assert [(m.damaged, m.complete) for m in workspace.mend()] == [((), True)] * 3
    assert stored_format(address) == FORMAT and delta_columns(address) == ROW.names()
    assert workspace.reparse("town").days_written == workspace.reparse("files").days_written == 0
    _, *lines = Path("prices.csv").read_text().splitlines()
    not_withdrawn = [line for line in lines if "2025-06-28" not in line]  # an import restores a day
    report = import_lines(workspace, *not_withdrawn)
    assert (report.rows, report.rejected, report.days_written) == (6, 1, 0)
    assert workspace.build() == []
    assert workspace.version()[1] == answers()["version"] + 1  # the commit that adds the column
    gives_the_released_answers(address)


def adds_new_rows(address):
    """Replaces one day of an old file and adds one, so that files of both formats are in use."""
    workspace, released = Workspace(address), answers()["events"]
    rows_before, appended = len(workspace.prices()), Path("appended.tsv").read_text("utf-8")
    new = ("Hall 7,2025-06-29,leek,kg,3", "Hall 8,2025-07-01,leek,kg,4")
    assert import_lines(workspace, *new).days_written == 2
    events = [event.as_json() for event in workspace.events()]
    assert events[:-2] == released and [event["format"] for event in events[-2:]] == [FORMAT] * 2

    def assert_only_new_rows_have_a_hall():
        outside = pl.DataFrame(delta_table(address).to_pyarrow_table(engine="datafusion"))
        for rows in (workspace.prices(), workspace.query("FROM quotes"), outside):
            assert len(rows) == rows_before + 2 and sorted(rows["hall"].drop_nulls()) == ["7", "8"]
        assert [m.damaged for m in workspace.mend("files")] == [()]

    assert_only_new_rows_have_a_hall()
    assert workspace.export("appended.tsv", append=True) == 3
    text = Path("appended.tsv").read_text("utf-8")
    assert text.startswith(appended) and {line.count("\t") for line in text.splitlines()} == {18}
    workspace.export("new.tsv", append=True)
    Path("_new.tsv.state").unlink()
    assert workspace.export("new.tsv", append=True) == 0
    new_file = pl.read_csv("new.tsv", separator="\t", quote_char=None, infer_schema=False)
    assert new_file.columns[18:] == ["version", *ADDED_COLUMNS]
    assert new_file["hall"].drop_nulls().to_list() == ["7", "8"]

    workspace.compact(keep=0)
    assert len(Store(address).snapshot().data_files("files")) == 1
    assert_only_new_rows_have_a_hall()


def digest_covers_the_new_column(address):
    row = Workspace(address).prices().head(1)
    values = (None, "", "7", "8")
    rows = (row.with_columns(hall=pl.lit(value, pl.String)) for value in values)
    assert len({text for one in rows for _, text in lines_by(one, "date").values()}) == len(values)


def adds_a_day_in_hall_8(address):
    import_lines(Workspace(address), "Hall 8,2025-07-01,leek,kg,4")


def compacts_files_of_both_formats(address):
    adds_a_day_in_hall_8(address)
    workspace = Workspace(address)
    before = workspace.prices()
    workspace.compact(keep=0)
    assert len(Store(address).snapshot().data_files("files")) == 1
    assert workspace.prices().equals(before) and before["hall"].drop_nulls().to_list() == ["8"]


def repairs_an_old_file(address):
    store = Store(address)
    (file,) = store.snapshot().data_files("files", last=min(store.snapshot().ledger("files").days))
    store.files.delete(file.path)
    assert [m.damaged for m in Workspace(address).mend("files")] == [(file.path,)]
    gives_the_released_answers(address)


def compaction_upgrades_first(address):
    messages = io.StringIO()
    logging.basicConfig(stream=messages, level=logging.INFO, format="%(message)s")
    Workspace(address).compact(keep=100_000)
    assert messages.getvalue().splitlines()[0].endswith(f"from format 1 to {FORMAT}")
    assert delta_columns(address) == ROW.names()


def health_check_does_not_upgrade(address):
    with Store(address).alarmed() as sources:
        sources.add("town")
    assert stored_format(address) == 1


def new_store_needs_no_upgrade(_):
    (store := Store("new-store")).create()
    assert stored_format(store.url) == FORMAT and delta_columns(store.url) == ROW.names()
    assert store.snapshot().version == 0


def dies_at_sync(address, number):
    """A sync comes before or after each step that changes the disk."""
    calls, fsync = count(1), os.fsync
    os.fsync = lambda file: os._exit(KILLED) if next(calls) == int(number) else fsync(file)
    Store(address).create()


def upgrades_together(address, processes):
    """Waits until every process has read the old table, so that their commits must conflict."""
    store = Store(address)
    write = store.files.write

    def write_when_all_are_ready(*arguments):
        Path(f"{os.getpid()}.ready").touch()
        deadline = time.monotonic() + 120
        while len(list(Path().glob("*.ready"))) < int(processes):
            assert time.monotonic() < deadline
            time.sleep(0.01)
        write(*arguments)

    store.files.write = write_when_all_are_ready
    store.create()


if __name__ == "__main__":
    assert ADDED_COLUMNS[-1] == "hall", "this is not the edited copy"
    for scenario in sys.argv[2:]:
        name, *arguments = scenario.split(":")
        globals()[name](sys.argv[1], *arguments)
