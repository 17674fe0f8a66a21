import csv
from collections import Counter
from pathlib import Path

import pytest

from marketday import MarketdayError, UsageError

FILE, STATE = Path("text/prices.tsv"), Path("text/_prices.tsv.state")


def append(harness, **selection):
    return harness.workspace.export(FILE, append=True, **selection)


def versions():
    with FILE.open(encoding="utf-8") as file:
        return Counter(
            (row["date"], row["version"]) for row in csv.DictReader(file, delimiter="\t")
        )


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


def test_deleted_file_is_written_again_from_the_start(harness):
    harness.crawl()
    append(harness)
    FILE.unlink()
    assert append(harness) == 540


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
