import tomllib
from datetime import date
from pathlib import Path

import pytest

from marketday import Workspace

COLUMNS = '[table]\nformat = "csv"\n[columns]\nproduct = "what"\navg = "x"\n'
SOURCE = f'{COLUMNS}[request]\nurl = "http://127.0.0.1/{{town}}"\n[each]\ntown = ["a"]\n'


@pytest.fixture(autouse=True)
def files():
    Path("odd.csv").write_text('what,x\nLeek,"1,250"\n')
    Path("odd.toml").write_text(COLUMNS)


def rows(frame, *names):
    return frame.select(*names, "product", frame["avg"].cast(float)).rows()


@pytest.mark.slow
def test_saved_layout_reads_the_next_issue_and_reparse_needs_no_layout(run, workspace):
    for day in (1, 2):
        Path(f"{day}.csv").write_text(f"day;what;x\n2025-03-0{day};Leek;{day},5\n")
    columns = ["--column", "product=what", "--column", "avg=x", "--column", "date=day"]
    told = run("inspect", "1.csv", *columns, "--currency", "EUR", "--write", "l.toml").err
    assert "Next: marketday import 1.csv --layout l.toml" in told
    assert '# such as "Leek"\nproduct = "what"' in Path("l.toml").read_text()
    run("import", "2.csv", "--layout", "l.toml", "--source", "mine")
    Path("l.toml").unlink()
    assert workspace.reparse("mine").days_written == 0
    assert rows(workspace.prices(), "date", "currency") == [(date(2025, 3, 2), "EUR", "Leek", 2.5)]


def test_given_date_is_not_saved_but_asked_for_again(run, workspace):
    Path("a.csv").write_text("product,price\nTomato,2.5\n")
    found = workspace.inspect("a.csv", date="2025-03-01", write="l.toml")
    assert "The date 2025-03-01 is not saved" in found.warnings[-1]
    assert "date" not in tomllib.loads(Path("l.toml").read_text())["values"]
    assert "Give it with --date" in run("inspect", "a.csv", "--layout", "l.toml", status=2).err
    found = workspace.inspect("a.csv", layout="l.toml", date="2025-03-02")
    assert rows(found.rows, "date") == [(date(2025, 3, 2), "Tomato", 2.5)]


def test_options_override_the_layout_and_a_fixed_date_gets_a_warning(workspace):
    Path("l.toml").write_text(f'{COLUMNS}[values]\ndate = 2025-03-01\nmarket = "North"')
    found = workspace.inspect("odd.csv", layout="l.toml")
    assert rows(found.rows, "market") == [("North", "Leek", 1250)]
    assert "gives every file the date 2025-03-01" in found.warnings[0]
    found = workspace.inspect(
        "odd.csv", layout="l.toml", date="2025-03-02", market="S", decimal=","
    )
    assert rows(found.rows, "date", "market") == [(date(2025, 3, 2), "S", "Leek", 1.25)]
    assert found.warnings == ()


def test_source_is_a_layout_whose_placeholders_come_from_options(run):
    Path("site.toml").write_text(f'{SOURCE}[values]\ndate = "{{today}}"\nmarket = "{{town}}"')
    Path("marketday.toml").write_text('sources = ["site.toml"]')
    command = ["inspect", "odd.csv", "--layout", "site"]
    assert "Give it with --date" in run(*command, status=2).err
    assert "Give it with --market" in run(*command, "--date", "2025-03-01", status=2).err
    found = Workspace().inspect("odd.csv", layout="site.toml", date="2025-03-01", market="M")
    assert rows(found.rows, "date", "market") == [(date(2025, 3, 1), "M", "Leek", 1250)]


def test_encoding_that_the_layout_leaves_to_detection_is_stored(workspace, caplog):
    names = ["大白菜", "西红柿", "黄瓜", "土豆", "胡萝卜", "青椒", "茄子", "菠菜", "芹菜", "大葱"]
    Path("a.csv").write_text("what,x\n" + "".join(f"{name},2\n" for name in names), "gbk")
    Path("l.toml").write_text(COLUMNS.replace("[columns]", 'encoding = "auto"\n[columns]'))
    report = workspace.import_files("a.csv", source="mine", layout="l.toml", date="2025-03-01")
    assert "detected as gb18030" in report.notes[0]
    workspace.reparse("mine")
    assert (workspace.prices()["product"].to_list(), caplog.text) == (names, "")


@pytest.mark.parametrize(
    ("content", "arguments", "status", "told"),
    [
        ("what,y\nLeek,2", [], 1, 'does not fit: the file has no column "x"'),
        ("what,x\nLeek,dear", [], 1, "has no valid row"),
        ("what,x\nLeek,2", ["--column", "avg=2"], 2, "--column cannot be used with --layout"),
        ("what,x\nLeek,2", ["--sheet", "May"], 2, "edit table.at"),
        ("what,x\nLeek,2", ["--layout", "xinfadee"], 2, 'Did you mean "xinfadi"'),
        ("what,x\nLeek,2", ["--layout", "ecb"], 2, "--kind rates"),
    ],
)
def test_misuse_gets_a_message_with_the_fix(run, content, arguments, status, told):
    Path("a.csv").write_text(content)
    command = ["inspect", "a.csv", "--layout", "odd.toml", "--date", "2025-03-01", *arguments]
    assert told in run(*command, status=status).err


def test_layout_is_not_a_source(run):
    assert "odd.toml is a layout, not a source" in run("crawl", "odd.toml", status=2).err
