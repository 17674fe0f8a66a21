from pathlib import Path

import pytest

from marketday.practice import DEFINITION
from marketday.sources import catalog
from marketday.sources.catalog import Catalog


def define(file, name, size=100):
    text = DEFINITION.read_text(encoding="utf-8").replace("size = 100", f"size = {size}")
    Path(file).write_text(f'name = "{name}"\n{text}', encoding="utf-8")


@pytest.fixture
def listed():
    for name in "abc":
        define(f"{name}.toml", name)
    found = Catalog(Path(), ["a.toml", "b.toml", "c.toml", "no-such"])
    found.entries()
    return found


def test_looking_up_a_source_reads_only_its_file(listed, monkeypatch):
    read, load = [], catalog.load
    monkeypatch.setattr(catalog, "load", lambda path: read.append(path.name) or load(path))
    assert listed.definition_of("b")[1] == Path("b.toml").absolute()
    assert listed.definition_of("imported") == (None, None)
    assert listed.error_of("c") is None
    assert read == ["b.toml", "c.toml"]


def test_lookups_follow_edits(listed):
    define("a.toml", "a", size=200)
    assert listed.get("a").paging.size == 200
    define("a.toml", "renamed")
    assert listed.definition_of("renamed")[1] == Path("a.toml").absolute()
    define("a.toml", "b")
    define("b.toml", "renamed")
    assert listed.definition_of("b")[1] == Path("a.toml").absolute()
    Path("c.toml").unlink()
    assert listed.definition_of("c") == (None, Path("c.toml").absolute())
    assert "cannot be read" in listed.error_of("c")
    assert "There is no source" in listed.error_of("no-such")
