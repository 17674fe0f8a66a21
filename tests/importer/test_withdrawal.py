import shutil
from pathlib import Path

import pytest

from marketday import UsageError, Workspace
from marketday.importer.history import Command
from marketday.store import Store
from tests.importer.test_zip_members import saved


def table(*rows):
    """Each row is "DAY MARKET PRODUCT PRICE"."""
    lines = ("2025-03-0{},{},{},kg,{}\n".format(*row.split()) for row in rows)
    return "date,market,product,unit,price\n" + "".join(lines)


def outcomes(decisions):
    return [(decision.date.day, decision.outcome, decision.rows) for decision in decisions]


@pytest.mark.slow
@pytest.mark.parametrize("is_older", [False, True])
def test_only_that_files_rows_go_and_come_back(load, stored, workspace, monkeypatch, is_older):
    with monkeypatch.context() as patch:
        if is_older:  # an earlier release archived only files and receipts
            patch.setattr(Command, "write", lambda *_: None)
        load({"a.csv": table("1 M Leek 1", "2 N Leek 2")})
        load({"b.csv": table("1 M Leek 7", "2 M Leek 7", "3 M Leek 7", "4 M Leek 7")}, replace=True)
        load({"c.csv": table("4 M Leek 7", "5 M Leek 5")})
    before = stored()
    gone = workspace.withdraw_file("files", "b.csv")
    assert outcomes(gone) == [(1, "published", 1), (2, "published", 1), (3, "withdrawn", 0)]
    assert stored() == ["1 M Leek 1", "2 N Leek 2", "4 M Leek 7", "5 M Leek 5"]
    with pytest.raises(UsageError, match="already withdrawn"):
        workspace.withdraw_file("files", "b.csv")

    shutil.copytree(Path(workspace.store, "archive"), "rebuilt/archive")
    rebuilt = Workspace("rebuilt")
    rebuilt.reparse("files")
    assert stored(rebuilt) == stored()
    assert len(rebuilt.restore_file("files", "b.csv")) == 3
    assert stored(rebuilt) == before
    with pytest.raises(UsageError, match="is not withdrawn"):
        rebuilt.restore_file("files", "b.csv")


def test_file_is_found_by_its_bytes_its_name_or_its_checksum(load, stored, workspace):
    for day in (1, 2, 3):
        load({"a.csv": table(f"{day} M Leek 2")})
    Path("a.csv").rename("moved.csv")
    assert outcomes(workspace.withdraw_file("files", "moved.csv")) == [(3, "withdrawn", 0)]
    with pytest.raises(UsageError, match="2 different files") as error:
        workspace.withdraw_file("files", "a.csv")
    workspace.withdraw_file("files", str(error.value).splitlines()[1].split()[0])
    assert stored() == ["2 M Leek 2"]
    Path("a.csv").write_text("changed")
    assert outcomes(workspace.withdraw_file("files", "a.csv")) == [(2, "withdrawn", 0)]
    with pytest.raises(UsageError, match=r'No file "b\.csv".*a\.csv'):
        workspace.withdraw_file("files", "b.csv")


def test_zip_goes_whole_but_not_what_another_zip_has(load, stored, workspace):
    members = {f"{day}.csv": table(f"{day} M Leek 2") for day in (1, 2, 3)}
    load(saved(members, "all.zip"))
    load(saved({"1.csv": members["1.csv"], "4.csv": table("4 M Leek 2")}, "some.zip"))
    Path("all.zip").unlink()
    workspace.withdraw_file("files", "all.zip")
    assert stored() == ["1 M Leek 2", "4 M Leek 2"]
    workspace.withdraw_file("files", "4.csv")
    assert stored() == ["1 M Leek 2"]


def test_restored_file_does_not_overrule_a_later_one_silently(load, stored, workspace, caplog):
    load({"a.csv": table("1 M Leek 1", "2 M Leek 2")})
    workspace.withdraw_file("files", "a.csv")
    load({"b.csv": table("1 M Leek 7")})
    workspace.restore_file("files", "a.csv")
    assert stored() == ["1 M Leek 7", "2 M Leek 2"]
    assert "b.csv differs from the stored a.csv on 2025-03-01" in caplog.text


def test_decisions_about_days_are_kept(load, stored, workspace):
    load({"a.csv": table("1 M Leek 1", "2 M Leek 2")})
    load({"b.csv": table("1 M Leek 1", "2 N Leek 2")})
    for day in ("2025-03-01", "2025-03-02"):
        workspace.withdraw("files", day)
    workspace.restore("files", "2025-03-01")
    assert (
        workspace.withdraw_file("files", "a.csv") == workspace.restore_file("files", "a.csv") == []
    )
    assert stored() == ["1 M Leek 1"]


def test_command_that_was_killed_before_its_commit_can_be_run_again(
    load, stored, workspace, monkeypatch
):
    load({"a.csv": table("1 M Leek 1")})
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Store, "commit", lambda *_: 1 / 0)
        workspace.withdraw_file("files", "a.csv")
    assert outcomes(workspace.withdraw_file("files", "a.csv")) == [(1, "withdrawn", 0)]
    assert stored() == []


def test_next_import_publishes_all_of_a_killed_correction(load, stored, monkeypatch):
    undated = "product,unit,price\nLeek,kg,2\n"
    load({"a.csv": undated}, date="2025-03-01", market="M")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Store, "commit", lambda *_: 1 / 0)
        load("a.csv", date="2025-03-02", market="M", replace=True)
    load({"b.csv": table("2 N Fig 9")})
    assert stored() == ["2 M Leek 2", "2 N Fig 9"]


def test_commands_take_a_file(load, run):
    load({"a.csv": table("1 M Leek 1")})
    assert "2025-03-01 is withdrawn" in run("withdraw", "files", "--file", "a.csv").out
    assert "2025-03-01 is restored" in run("restore", "files", "--file", "a.csv").out
