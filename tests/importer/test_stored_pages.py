import shutil
from pathlib import Path

import pytest

from marketday import Workspace
from marketday.importer import stored_pages
from marketday.store import Archive

HEADER = "Date,Market,Product,Unit,Price\n"
pytestmark = pytest.mark.slow


@pytest.fixture
def loads(load, monkeypatch):
    """A large file is imported. The list gets each record that is then read from the archive."""
    monkeypatch.setattr(stored_pages, "MIN_CACHED_ROWS", 3)
    rows = (
        "2025-03-02,North,Leek,kg,2",
        "2025-03-01,North,Leek,kg,1",
        "2025-03-02,North,Pear,kg,3",
    )
    load({"large.csv": HEADER + "\n".join(rows)})
    refs, original = [], Archive.load
    monkeypatch.setattr(Archive, "load", lambda self, ref: refs.append(ref) or original(self, ref))
    return refs


def test_large_file_is_not_parsed_again(workspace, load, loads, stored, tmp_path):
    workspace.withdraw("files", "2025-03-02")
    workspace.restore("files", "2025-03-02")
    load({"row.csv": HEADER + "2025-03-02,South,Leek,kg,4"})
    assert not loads
    assert stored() == ["1 North Leek 1", "2 North Leek 2", "2 North Pear 3", "2 South Leek 4"]

    shutil.copytree(Path(workspace.store, "archive"), tmp_path / "new" / "archive")
    (rebuilt := Workspace(tmp_path / "new")).reparse("files")
    assert rebuilt.prices().equals(workspace.prices())

    workspace.remove("files", purge=True)
    assert not [path for path in Path(workspace.store).glob("cache/**/*") if path.is_file()]


@pytest.mark.parametrize("fault", ["other code", "damaged"])
def test_doubtful_cache_is_replaced(workspace, load, loads, stored, monkeypatch, fault):
    if fault == "damaged":
        (path,) = Path(workspace.store).glob("cache/files/*")
        path.write_bytes(path.read_bytes()[:-9] + b"\0" * 9)
    else:
        monkeypatch.setattr(stored_pages, "_parser_version", lambda: "next")
    load({"a.csv": HEADER + "2025-03-02,South,Leek,kg,4"})
    load({"b.csv": HEADER + "2025-03-01,South,Leek,kg,5"})
    assert len(loads) == 1
    assert len(stored()) == 5
