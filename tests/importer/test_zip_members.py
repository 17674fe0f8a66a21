from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest

from marketday import MarketdayError
from marketday.importer import zip_members

ISSUES = {
    "2025-03-01.csv": "product,unit,price\nTomato,kg,2.5\n",
    "more/2025-03-02.csv": "product,unit,price\nTomato,kg,3.5\n",
}


def zipped(members):
    with ZipFile(content := BytesIO(), "w") as archive:
        for name, body in members.items():
            archive.writestr(name, body)
    return content.getvalue()


def saved(members, name="x.zip"):
    Path(name).write_bytes(zipped(members))
    return name


def prices(frame):
    return [(day.day, float(price)) for day, price in frame.select("date", "avg").rows()]


def test_every_member_is_read_under_its_own_name_and_archived(workspace):
    others = {"README.txt": "Version 2 of our prices.", "logo.png": b"\x89PNG\r\n\x1a\n\0\0\0\0"}
    name = saved(ISSUES | others, "2025-04-30.zip")
    found = workspace.inspect(name)
    assert (prices(found.rows), found.numbers["price"]) == ([(1, 2.5), (2, 3.5)], 2)
    report = workspace.import_files(name, source="mine")
    assert report.complete
    assert f"{name}: logo.png has no table of prices, and is skipped." in report.notes
    assert workspace.reparse("mine").days_written == 0
    assert prices(workspace.prices()) == [(1, 2.5), (2, 3.5)]


def test_sheet_chooses_members_and_the_zip_can_date_a_single_one(workspace):
    name = saved(ISSUES | {"a.csv": "product,price\nTomato,9\n"}, "2025-04-30.zip")
    assert prices(workspace.inspect(name, sheet="a.csv").rows) == [(30, 9)]
    assert prices(workspace.inspect(name, sheet="*2025-*").rows) == [(1, 2.5), (2, 3.5)]


@pytest.mark.parametrize(
    ("member", "body", "status"),
    [
        ("cut.json", '[{"product": "Tomato", "price": 2.5}, {"prod', 3),
        ("scan.pdf", b"%PDF-1.4\n\0\xff", 3),
        ("undated.csv", "product,price\nTomato,9\n", 2),
    ],
)
def test_member_that_may_have_prices_never_passes_silently(run, member, body, status):
    name = saved(ISSUES | {member: body})
    assert f"x.zip: {member}" in run("inspect", name, status=status).err
    assert f"x.zip: {member}" in run("import", name, "--source", "mine", status=status).err


def test_zip_without_prices_is_refused(workspace):
    with pytest.raises(MarketdayError, match="no prices were read from any of its 2 files"):
        workspace.inspect(saved({"a.txt": "Hello", "b.txt": "Goodbye"}))


def test_one_layout_is_saved_only_if_it_fits_every_member(run, workspace):
    workspace.inspect(saved(ISSUES), write="l.toml")
    assert prices(workspace.inspect("x.zip", layout="l.toml").rows) == [(1, 2.5), (2, 3.5)]
    saved(ISSUES | {"2025-03-03.csv": "commodity,min price,max price\nTomato,1,2\n"})
    assert "needs another layout" in run("inspect", "x.zip", "--write", "m.toml", status=2).err


@pytest.mark.parametrize(
    ("limit", "value", "told"),
    [
        ("MAX_ZIP_MEMBERS", 3, "more than 3 files"),
        ("MAX_ZIP_BYTES", 100, "unpacks to more than"),
        ("MAX_ZIP_DEPTH", 1, "more than 1 levels"),
    ],
)
def test_limits_cover_the_zips_in_a_zip(workspace, monkeypatch, limit, value, told):
    name = saved({"inner.zip": zipped(ISSUES), "readme": "Prices."})
    assert prices(workspace.inspect(name).rows) == [(1, 2.5), (2, 3.5)]
    monkeypatch.setattr(zip_members, limit, value)
    with pytest.raises(MarketdayError, match=told):
        workspace.inspect(name)
