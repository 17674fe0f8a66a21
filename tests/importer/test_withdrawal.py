import shutil
from contextlib import contextmanager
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_zip_goes_whole_but_not_what_another_zip_has(load, stored, workspace):
    members = {f"{day}.csv": table(f"{day} M Leek 2") for day in (1, 2, 3)}
    load(saved(members, "all.zip"))
    load(saved({"1.csv": members["1.csv"], "4.csv": table("4 M Leek 2")}, "some.zip"))
    Path("all.zip").unlink()
    workspace.withdraw_file("files", "all.zip")
    assert stored() == ["1 M Leek 2", "4 M Leek 2"]
    workspace.withdraw_file("files", "4.csv")
    assert stored() == ["1 M Leek 2"]


@pytest.mark.slow
def test_restored_file_does_not_overrule_a_later_one_silently(load, stored, workspace, caplog):
    load({"a.csv": table("1 M Leek 1", "2 M Leek 2")})
    workspace.withdraw_file("files", "a.csv")
    load({"b.csv": table("1 M Leek 7")})
    workspace.restore_file("files", "a.csv")
    assert stored() == ["1 M Leek 7", "2 M Leek 2"]
    assert "b.csv differs from the stored a.csv on 2025-03-01" in caplog.text


@pytest.mark.slow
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


VEG, FRUIT = table("1 A Onion 1", "2 A Onion 2"), table("1 A Apple 3", "2 A Apple 4")
FIRST, SECOND = "2025-03-01", "2025-03-02"


@pytest.fixture(params=["this release", "an earlier release"])
def at_first(request, monkeypatch):
    """A context for the commands that set a test up. An earlier release archived no commands."""

    @contextmanager
    def context():
        with monkeypatch.context() as patch:
            if request.param == "an earlier release":
                patch.setattr(Command, "write", lambda *_: None)
            yield

    return context


@pytest.fixture
def lasting(stored, workspace, tmp_path_factory):
    """The rows, which `reparse` and a rebuild from the archive must not change."""

    def lasting():
        folder = tmp_path_factory.mktemp("rebuilt")
        shutil.copytree(Path(workspace.store, "archive"), folder / "archive")
        (rebuilt := Workspace(folder)).reparse("files")
        assert workspace.reparse("files").days_written == 0
        assert rebuilt.prices().equals(workspace.prices())
        return stored()

    return lasting


@pytest.mark.slow
@pytest.mark.parametrize("replace", [True, False])
def test_file_that_moved_while_its_day_was_withdrawn_is_not_doubled(
    load, lasting, workspace, at_first, replace
):
    with at_first():
        text = "date,market,product,unit,price\n03/04/2025,A,Onion,kg,9\n"
        load({"a.csv": text}, date_format="%m/%d/%Y")
        workspace.withdraw("files", "2025-03-04")
    load("a.csv", date_format="%d/%m/%Y", replace=replace)
    with pytest.raises(UsageError, match="empty since a file was corrected"):
        workspace.restore("files", FIRST, end="2025-04-30")
    assert lasting() == ["3 A Onion 9"]


@pytest.mark.slow
@pytest.mark.parametrize("end", [FIRST, SECOND])
def test_file_is_withdrawn_from_withdrawn_days_too(load, lasting, workspace, at_first, end):
    with at_first():
        load({"veg.csv": VEG, "fruit.csv": FRUIT})
        workspace.withdraw("files", FIRST, end=end)
    workspace.withdraw_file("files", "fruit.csv")
    workspace.restore("files", FIRST, end=SECOND)
    assert lasting() == ["1 A Onion 1", "2 A Onion 2"]


@pytest.mark.slow
def test_correction_leaves_a_day_withdrawn_and_applies_to_it(load, lasting, workspace, at_first):
    with at_first():
        load({"veg.csv": VEG, "fruit.csv": FRUIT})
        workspace.withdraw("files", FIRST)
    for _ in range(2):
        notes = load("veg.csv", currency="EUR", replace=True).notes
        assert f"`marketday restore files {FIRST}`" in notes[-1]
        assert lasting() == ["2 A Apple 4", "2 A Onion 2"]
    workspace.restore("files", FIRST)
    assert len(lasting()) == 4
    rows = workspace.prices().select("product", "currency").rows()
    assert {*rows} == {("Apple", "USD"), ("Onion", "EUR")}


@pytest.mark.slow
@pytest.mark.parametrize("market", "AB")
def test_new_file_is_all_of_a_withdrawn_day_until_the_others_are_restored(
    load, lasting, workspace, at_first, market
):
    with at_first():
        load({"veg.csv": VEG})
        workspace.withdraw("files", FIRST)
    notes = load({"b.csv": table(f"1 {market} Leek 7")}, replace=True).notes
    assert f"The rows of veg.csv stay out of {FIRST}" in notes[-1]
    assert lasting() == [f"1 {market} Leek 7", "2 A Onion 2"]
    with pytest.raises(UsageError, match="a file that it had before"):
        workspace.restore("files", FIRST)
    workspace.restore_file("files", "veg.csv")
    assert {*lasting()} == {f"1 {market} Leek 7", "1 A Onion 1", "2 A Onion 2"}


@pytest.mark.slow
def test_file_is_restored_to_a_withdrawn_day_too(load, lasting, workspace, at_first, caplog):
    with at_first():
        load({"veg.csv": VEG, "b.csv": table("1 B Onion 7")})
    workspace.withdraw_file("files", "veg.csv")
    workspace.withdraw("files", FIRST)
    workspace.restore_file("files", "veg.csv")
    assert f"These days stay withdrawn: {FIRST}" in caplog.text
    assert lasting() == ["2 A Onion 2"]
    workspace.restore("files", FIRST)
    assert lasting() == ["1 A Onion 1", "1 B Onion 7", "2 A Onion 2"]


@pytest.mark.slow
def test_previous_version_has_its_files_as_they_are_now(load, lasting, workspace, at_first):
    with at_first():
        load({"veg.csv": VEG, "fruit.csv": FRUIT})
        load({"b.csv": table("1 A Leek 7")}, replace=True)
    workspace.withdraw_file("files", "fruit.csv")
    workspace.restore("files", FIRST)
    assert lasting() == ["1 A Onion 1", "2 A Onion 2"]
    assert [day.day for day in workspace.status()[0].restored] == [1]
    with pytest.raises(UsageError, match="cannot go back"):
        workspace.restore("files", SECOND)
    workspace.restore("files", FIRST)
    assert lasting() == ["1 A Leek 7", "2 A Onion 2"]


@pytest.mark.slow
def test_file_that_is_moved_back_to_a_withdrawn_day_is_published(load, stored, workspace):
    load({"a.csv": "product,unit,price\nLeek,kg,2\n"}, date=FIRST, market="M")
    workspace.withdraw("files", FIRST)
    for day in (SECOND, FIRST):
        load("a.csv", date=day, market="M", replace=True)
    assert stored() == ["1 M Leek 2"]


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


@pytest.mark.slow
def test_commands_take_a_file(load, run):
    load({"a.csv": table("1 M Leek 1")})
    assert "2025-03-01 is withdrawn" in run("withdraw", "files", "--file", "a.csv").out
    assert "2025-03-01 is restored" in run("restore", "files", "--file", "a.csv").out


UNDATED = "product,unit,price\nLeek,kg,2\n"


def test_list_is_restored_after_it_was_imported_for_another_day(load, stored, workspace):
    load({"a.csv": UNDATED}, date="2025-03-01", market="M")
    workspace.withdraw_file("files", "a.csv")
    assert "was withdrawn before" in load("a.csv", date="2025-03-02", market="M").notes[0]
    workspace.restore_file("files", "a.csv")
    assert stored() == ["1 M Leek 2", "2 M Leek 2"]


def test_equal_file_of_another_market_stays(load, stored, workspace):
    load({"north.csv": UNDATED}, date="2025-03-01", market="N")
    load({"south.csv": UNDATED}, date="2025-03-01", market="S")
    workspace.withdraw_file("files", "south.csv")
    assert stored() == ["1 N Leek 2"]
