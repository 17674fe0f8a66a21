import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from filelock import FileLock

from marketday import MarketdayError, Workspace
from marketday.search.sqlite import backend
from tests.support.articles import write

INDEX = Path("marketday-data/search/index.sqlite")

STALLS_MIDWAY = """
import sys
from marketday import Workspace
from marketday.documents import CheckedFile

def read(file, read=CheckedFile.read):
    if file.path.endswith("z.md"):
        print("midway", flush=True)
        sys.stdin.read()
    return read(file)

CheckedFile.read = read
Workspace().docs.index("articles")
"""


@pytest.fixture
def library():
    write("a", "cabbage")
    library = Workspace().docs
    library.index("articles")
    return library


def execute(sql):
    with closing(sqlite3.connect(INDEX)) as database, database:
        database.execute(sql)


@pytest.mark.parametrize(
    "damage",
    [
        lambda: INDEX.write_bytes(b"not a database" * 100),
        lambda: INDEX.write_bytes(b""),
        lambda: INDEX.write_bytes(INDEX.read_bytes()[:5000]),
        lambda: INDEX.write_bytes(INDEX.read_bytes()[:4096].ljust(INDEX.stat().st_size, b"x")),
        lambda: execute("DROP TABLE words_config"),
        lambda: execute("PRAGMA user_version = 99"),
    ],
    ids=["overwritten", "emptied", "cut", "pages", "table", "format"],
)
def test_unusable_index_says_how_to_rebuild_it(library, damage):
    damage()
    with pytest.raises(MarketdayError, match="run `index` with `rebuild=True`"):
        library.search("cabbage")
    library.index("articles", rebuild=True)
    assert len(library.search("cabbage")) == 1


def test_open_reader_does_not_block_a_rebuild(library):
    write("b", "cabbage")
    with closing(sqlite3.connect(INDEX)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM entries").fetchall()
        library.index("articles", rebuild=True)
        assert len(library.search("cabbage")) == 2
        assert reader.execute("SELECT count(*) FROM entries").fetchone() == (1,)


@pytest.mark.slow
def test_waiting_for_another_writer_logs_one_warning(library, caplog):
    write("b", "cabbage")
    lock = INDEX.with_suffix(".lock").absolute()
    with ThreadPoolExecutor(1) as pool, FileLock(lock):
        indexing, deadline = pool.submit(library.index, "articles"), time.monotonic() + 30
        while not caplog.records and time.monotonic() < deadline:
            time.sleep(0.05)
        assert not indexing.done()
    assert indexing.result().added == 1
    assert [(record.levelname, record.message) for record in caplog.records] == [
        ("WARNING", f"Waiting for the lock {lock}, which another process holds.")
    ]


@pytest.mark.slow
def test_documents_are_written_in_batches(library, monkeypatch):
    monkeypatch.setattr(backend, "_MAX_BATCH_ROWS", 2)
    for name in "abcde":
        write(name, f"turnip {name}{name}")
    library.index("articles")
    assert [hit.doc_id for n in "abcde" for hit in library.search(n * 2)] == list("abcde")
    assert library.search("cabbage") == []


@pytest.mark.slow
def test_run_that_is_under_way_or_killed_leaves_the_old_index(library):
    for name in "bc":  # each is a batch, and more than SQLite keeps in memory
        write(name, "cabbage " * 300_000)
    write("z", "cabbage")
    command = [sys.executable, "-c", STALLS_MIDWAY]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b"midway"
        assert len(library.search("cabbage")) == 1
        process.kill()
    assert len(library.search("cabbage")) == 1
    assert library.index("articles").added == 3


def test_store_may_have_any_name_and_a_file_in_its_way_is_explained():
    write("a", "cabbage")
    library = Workspace("价格 #1 100%").docs
    library.index("articles")
    assert library.search("cabbage")
    with pytest.raises(MarketdayError, match="cannot be used"):
        Workspace("articles/a.md").docs.index("articles")


def test_index_of_an_earlier_release_shows_no_comments(library):
    execute("UPDATE entries SET markdown = 'cabbage <!-- margin', fingerprint = 'earlier'")
    assert library.search("cabbage")[0].snippet == "cabbage"
    assert library.article("/articles/a.html").markdown == "cabbage "
    assert library.index("articles").updated == 1
