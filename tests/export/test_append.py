import csv
import io
import random
from collections import Counter
from pathlib import Path

import pytest

from marketday import MarketdayError, UsageError
from tests.support.store_changes import ChangingStore, day

FILE, STATE = Path("text/prices.tsv"), Path("text/_prices.tsv.state")


def append(harness, **selection):
    return harness.workspace.export(FILE, append=True, **selection)


def versions():
    with FILE.open(encoding="utf-8") as file:
        return Counter(
            (row["date"], row["version"]) for row in csv.DictReader(file, delimiter="\t")
        )


@pytest.mark.slow
def test_each_version_of_a_day_is_added_once(harness, market):
    harness.crawl()
    assert [append(harness, start="2025-06-29"), append(harness), append(harness)] == [54, 486, 0]
    before = FILE.read_bytes()
    market.quotes[0] = market.quotes[0]._replace(product="=葱\\")
    harness.crawl()
    assert append(harness) == 27
    assert FILE.read_bytes().startswith(before) and "\t=葱\\\\\t" in FILE.read_text(
        encoding="utf-8"
    )
    assert versions() == {(day, "1"): 27 for day in harness.truth} | {("2025-06-30", "2"): 27}


@pytest.mark.slow
@pytest.mark.parametrize("state_survives", [True, False])
def test_crash_at_any_byte_is_repaired(harness, state_survives):
    harness.crawl()
    append(harness, end="2025-06-27")
    length, state = FILE.stat().st_size, STATE.read_bytes()
    append(harness)
    whole = FILE.read_bytes()
    end_of_a_line = whole.index(b"\n", length) + 1
    for cut in (length + 1, end_of_a_line, (length + len(whole)) // 2, len(whole) - 1, len(whole)):
        FILE.write_bytes(whole[:cut])
        STATE.write_bytes(state) if state_survives else STATE.unlink()
        append(harness)
        assert FILE.read_bytes() == whole


@pytest.mark.slow
def test_deleted_file_is_written_again_from_the_start(harness):
    harness.crawl()
    append(harness)
    FILE.unlink()
    assert append(harness) == 540


@pytest.mark.slow
@pytest.mark.parametrize("ours_first", [True, False])
def test_file_with_other_lines_is_refused_and_left_alone(harness, ours_first):
    harness.crawl()
    append(harness)
    FILE.write_bytes(content := FILE.read_bytes() * ours_first + b"my\town\tnotes\n")
    with pytest.raises(MarketdayError, match="Name a new file"):
        append(harness)
    assert FILE.read_bytes() == content


@pytest.mark.parametrize("options", [{"product": "tomato"}, {"format": "csv"}, {"rejected": True}])
def test_only_whole_days_as_tsv(harness, options):
    harness.crawl()
    with pytest.raises(UsageError, match="`append=True`"):
        append(harness, **options)


def assert_follows(store, state_survives=True, **selection):
    """Appends, and compares the file, read as the manual says, with the store."""
    if not state_survives:
        STATE.unlink(missing_ok=True)
    added = store.workspace.export(FILE, append=True, **selection)
    with FILE.open(encoding="utf-8") as file:
        lines = [(int(row.pop("version")), row) for row in csv.DictReader(file, delimiter="\t")]
    latest = dict(sorted(((row["source"], row["date"]), version) for version, row in lines))
    current = [r for v, r in lines if v == latest[r["source"], r["date"]] and r["product"]]
    store.workspace.export(out := io.BytesIO(), format="tsv")
    stored = csv.DictReader(out.getvalue().decode().splitlines(), delimiter="\t")
    assert sorted([*row.values()] for row in current) == sorted([*row.values()] for row in stored)
    return added


@pytest.fixture
def store():
    return ChangingStore().publish("a", {1: [1, 2], 2: [3], 3: [4, 5]})


@pytest.mark.slow
@pytest.mark.parametrize("state_survives", [True, False])
def test_backup_rename_and_rebuild(store, state_survives):
    store.back_up()
    assert assert_follows(store.publish("a", {3: [6, 7], 4: [8]})) == 6
    store.restore_backup()
    assert assert_follows(store.publish("a", {3: [8, 9]}), state_survives) == 2
    assert versions()[str(day(3)), "3"] == 2  # the store has another version 2
    store.rename("a", "b")
    assert assert_follows(store, state_survives, source="b") == 5
    store.rebuild()
    assert assert_follows(store, state_survives) == 0
    assert assert_follows(store.publish("b", {3: [1]}), state_survives) == 1


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_random_changes_crashes_and_lost_state(store, seed):
    rng = random.Random(seed)
    store.back_up()
    assert_follows(store)
    for _ in range(12):
        store.change_at_random(rng)
        length, state = FILE.stat().st_size, STATE.read_bytes()
        assert_follows(store)
        if rng.random() < 0.5:
            FILE.write_bytes(FILE.read_bytes()[: rng.randint(length, FILE.stat().st_size)])
            STATE.write_bytes(state)
        else:
            assert assert_follows(store, state_survives=False) == 0
    assert_follows(store)


def test_version_that_is_in_the_file_twice_is_replaced(store):
    assert_follows(store)
    header, first, *others = FILE.read_bytes().splitlines(keepends=True)
    FILE.write_bytes(b"".join([header, first, others[0], first, *others]))
    assert assert_follows(store, state_survives=False) == 2


@pytest.mark.slow
@pytest.mark.parametrize("state_survives", [True, False])
def test_other_or_half_rebuilt_store_is_refused(store, state_survives):
    assert_follows(store.publish("b", {1: [1]}))
    content, other = FILE.read_bytes(), ChangingStore("other").publish("a", {9: [1]})
    store.rebuild("a")
    for wrong, message in ((other, "another store"), (store, "of b, which this store lacks")):
        with pytest.raises(MarketdayError, match=f"{message}.*Name a new file"):
            assert_follows(wrong, state_survives)
    assert FILE.read_bytes() == content


@pytest.mark.slow
def test_older_version_cannot_hide_later_prices():
    workspace = ChangingStore().publish("a", {1: [4]}).publish("a", {1: [5]}).workspace
    workspace.withdraw("a", day(1))
    assert [workspace.export(FILE, append=True, at_version=n) for n in (1, 2, 2)] == [1, 1, 0]
    with pytest.raises(MarketdayError, match="has later prices than version 1"):
        workspace.export(FILE, append=True, at_version=1)
    workspace.export(FILE, append=True, note=(notes := []).append)
    assert notes == ["prices.tsv: the rows of 2024-03-01 are taken out."]
