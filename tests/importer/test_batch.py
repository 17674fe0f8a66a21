import gzip
import logging
import random
from pathlib import Path

import pytest

from marketday import MarketdayError, Workspace
from marketday.clean import Vocabulary
from marketday.engine import local
from marketday.extract import Document, encoding, packed, response_body
from marketday.extract.formats import csv
from marketday.importer import batch, imported_file
from marketday.importer.inputs import InputFile, file_response
from marketday.importer.reader import FileReader
from marketday.infer_layout import Hints, checks

HEADER = ["Date", "Market", "Product", "Unit", "Min", "Max", "Note"]
ODD_ROWS = [
    *([], [""] * 7, ["Fruit"], ["Source: the office"], HEADER, HEADER[::-1]),
    ["Total", "", "", "", "90", "99", ""],
    ["2025-03-01", "North", "Leek"],
    ["2025-03-01", "North", "Leek", "kg", "1", "2", "", "more"],
    ["2025-03-02", "North", "-do-", "kg", "1", "2", ""],
    ["2025-03-02", '"', "Leek", "kg", "1", "2", ""],
    ["2025-03-02", "North", '"Leek, on\ntwo lines"', "kg", "1", "2", ""],
    ["soon", "North", "Leek", "kg", "x1", "2", '"never closed'],
    ["soon", " \ufeffNorth\x00 ", "白菜*", "", "1 250", "x2", ""],
    ["* per piece"],
]


def generated_csv(chance):
    rows = [
        [
            f"2025-03-{chance.randint(1, 20):02}",
            chance.choice(["North", "South", "新发地"]),
            chance.choice(["Tomato", "Onion", "Potato", "Garlic"]),
            "kg",
            f"{chance.uniform(1, 4):.2f}",
            f"{chance.uniform(5, 9):.2f}",
            chance.choice(["", "fresh"]),
        ]
        for _ in range(chance.choice([3, 30, 300]))
    ]
    rows.insert(0, HEADER)
    for row in chance.sample(ODD_ROWS, chance.randint(0, 3)):
        rows.insert(chance.choice([0, 1, chance.randrange(len(rows)), len(rows)]), row)
    delimiter, newline = chance.choice(",;\t"), chance.choice(["\n", "\r\n", "\r\r\n", "\r"])
    text = newline.join(map(delimiter.join, rows)) + chance.choice(["", newline, "\n\x1a"])
    body = text.encode(chance.choice(["utf-8", "utf-8", "utf-8-sig", "gb18030", "utf-16"]))
    return chance.choice([body, gzip.compress(body)])


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(response_body, "LARGE_BYTES", 0)
    monkeypatch.setattr(encoding, "_PART_BYTES", 100)
    monkeypatch.setattr(csv, "_BATCH_ROWS", 7)


@pytest.mark.slow
def test_packed_rows_are_read_as_plain_ones(small_parts, monkeypatch):
    vocabulary, counts = Vocabulary.load(), {"packed": 0, "read": 0}

    def read(file, *, has_roles):
        monkeypatch.setattr(checks, "_BATCH_ROWS", 10**6 if has_roles else 200)
        try:
            (parsed,) = FileReader("prices", Hints(), vocabulary, None, has_roles).read(file).files
        except MarketdayError as error:
            return str(error)
        fields = {name: [*texts] for name, texts in parsed.page.cells.fields.items()}
        messages = parsed.guess.notes, parsed.warnings, parsed.account.unread
        return parsed.page.layout, fields, [*parsed.page.days], messages

    for seed in range(40):
        file = InputFile("a.csv", file_response("a.csv", generated_csv(random.Random(seed))))
        found = read(file, has_roles=False)
        assert found == read(file, has_roles=True), seed
        if not isinstance(found, str):
            counts["read"] += 1
            table = found[0].table
            document = Document(file.response, packs_rows=True).opened(None, table.encoding)
            (grid,) = csv.CsvFormat().read(document, table)
            counts["packed"] += isinstance(grid.rows, packed.PackedRows)
    assert counts["read"] > counts["packed"] > 20


def test_column_has_room_for_any_number_of_values():
    packer = packed.ColumnPacker()
    for start, stop in ((0, 256), (256, 257), (257, 2**16), (2**16, 2**16 + 1)):
        packer.add(range(start, stop))
    assert [*packed.interned(packer.values, packer.codes)] == [*range(2**16 + 1)]


@pytest.mark.slow
def test_days_are_compared_in_batches(load, stored, monkeypatch):
    monkeypatch.setattr(imported_file, "_BATCH_ROWS", 3)
    lines = [
        f"2025-03-0{d},North,{name},kg,{d}\n" for name in ("Leek", "Pear") for d in range(1, 9)
    ]
    text = "Date,Market,Product,Unit,Price\n" + "".join(lines)
    load({"a.csv": text})
    with pytest.raises(MarketdayError, match=r"on 2025-03-07 for North\. They disagree"):
        load({"b.csv": text.replace("Pear,kg,7", "Pear,kg,70")})
    assert load("b.csv", replace=True).days_written == 1
    assert "7 North Pear 70" in stored()


@pytest.mark.slow
def test_workers_give_the_same_rows_messages_and_first_error(run, monkeypatch, caplog):
    monkeypatch.setattr(
        logging.getLogger("marketday.importer.reader"), "handlers", [caplog.handler]
    )
    names = [f"{n}.csv" for n in range(1, 7)]
    for n, name in enumerate(names, 1):
        Path(name).write_text(f"Date,Product,Price\n2025-03-0{n},Leek,{n}\n2025-03-0{n},Pear,x{n}y")
    Path("undated.csv").write_text("Product,Price\nLeek,1\nPear,2\n")

    def outcome(store):
        caplog.clear()
        options = ("--source", "a", "--store", store, "-v")
        failed = run("import", names[0], "undated.csv", "missing.csv", *options, status=2)
        assert "undated.csv: No date was found. Give it with --date" in failed.err
        done = run("import", *names, *options)
        read = [r for r in caplog.records if r.name == "marketday.importer.reader"]
        rows = Workspace(store).prices().drop("page").rows()
        notes = [line for line in done.err.splitlines() if "--" in line]
        found = (
            failed.err.splitlines()[-1],
            done.out,
            notes,
            rows,
            [record.getMessage() for record in read],
        )
        return found, {record.processName for record in read}

    alone, processes = outcome("alone")
    assert processes == {"MainProcess"}
    monkeypatch.setattr(local, "_usable_cores", lambda: 2)
    monkeypatch.setattr(batch, "MIN_SECONDS_SPENT", 0)
    monkeypatch.setattr(batch, "MIN_SECONDS_LEFT", 0)
    together, processes = outcome("together")
    assert together == alone
    assert "MainProcess" not in processes
