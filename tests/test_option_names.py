import pytest

from marketday import UsageError, Workspace


def test_one_error_names_arguments_in_python_and_flags_in_a_terminal(run):
    with pytest.raises(UsageError) as error:
        Workspace().crawl(
            "xinfadi", start="2024-02-01", end="2024-01-01", base_url="http://127.0.0.1:1"
        )
    assert str(error.value) == "`start` 2024-02-01 is after `end` 2024-01-01. Swap them."
    site = ["--base-url", "http://127.0.0.1:1"]
    ran = run("crawl", "xinfadi", *site, "--from", "2024-02-01", "--to", "2024-01-01", status=2)
    assert ran.err == "--from 2024-02-01 is after --to 2024-01-01. Swap them.\n"


def test_value_of_an_option_is_spelled_too(run):
    with pytest.raises(UsageError, match='`master` needs `engine="spark"`'):
        Workspace().reparse("mine", master="local")
    assert "--master needs --engine spark" in run("reparse", "x", "--master", "local", status=2).err
