"""A new format needs only a class and an entry in the registry."""

import io
import zipfile
from pathlib import Path

import pytest

from marketday.config.toml import validate
from marketday.errors import UsageError
from marketday.extract.formats.base import Candidate, Format
from marketday.extract.formats.registry import FORMATS
from marketday.extract.grid import Grid
from marketday.extract.layout import Table

TEXT = "!toy\nPrices of 16 May 2024\nItem~Price\nonion~1.5\nleek~2"


class ToyText(Format):
    name = "toy"

    def matches_text(self, head):
        return head.startswith("!toy")

    def check(self, table):
        if table.at:
            raise ValueError("a toy file has only one table")

    def read(self, body, table):
        return [Grid((), [line.split("~") for line in body.text.splitlines()[1:]])]

    def candidates(self, body):
        return [Candidate(grid) for grid in self.read(body, None)]


class ToyZip(ToyText):
    """A zip that must not be unpacked, like .docx."""

    name = "toy-zip"

    def matches_text(self, head):
        return False

    def matches_bytes(self, content):
        return content.startswith(b"PK") and b"toy.txt" in content

    def to_text(self, body):
        return zipfile.ZipFile(io.BytesIO(body.content)).read("toy.txt").decode()


def toy_zip():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("styles.txt", "none")
        archive.writestr("toy.txt", TEXT)
    return file.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("format", "content"),
    [(ToyText(), TEXT.encode()), (ToyZip(), toy_zip())],
    ids=["text", "binary"],
)
def test_registered_format_is_recognised_inferred_and_imported(run, monkeypatch, format, content):
    monkeypatch.setitem(FORMATS, format.name, format)
    Path("prices.dat").write_bytes(content)
    assert f"read as {format.name}." in "".join(run("inspect", "prices.dat")[1:])
    run("import", "prices.dat", "--source", "mine")
    rows = run("query", "select date, product, avg from prices order by avg", "--format", "csv").out
    assert rows.splitlines()[1:] == ["2024-05-16,onion,1.5", "2024-05-16,leek,2"]


def test_table_format_is_checked_by_the_registry(monkeypatch):
    with pytest.raises(UsageError, match='format: unknown format "toy"'):
        validate(Table, {"format": "toy"}, "test")
    monkeypatch.setitem(FORMATS, "toy", ToyText())
    assert validate(Table, {"format": "toy"}, "test").format == "toy"
    with pytest.raises(UsageError, match="only one table"):
        validate(Table, {"format": "toy", "at": "a"}, "test")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"at": "<"}, "not a valid CSS selector"),
        ({"format": "xml"}, "give at"),
        ({"format": "regex", "at": "a"}, "named group"),
    ],
)
def test_each_format_checks_its_own_keys(keys, message):
    with pytest.raises(UsageError, match=message):
        validate(Table, keys, "test")
