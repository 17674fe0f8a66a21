import inspect
import subprocess
import sys
from types import SimpleNamespace
from typing import get_args, get_type_hints

import pytest

from marketday import Workspace
from marketday.analysis import Analyst
from marketday.cli.options import spelling_for
from marketday.errors import UsageError
from marketday.option_names import as_flag, option
from marketday.search import Library
from tests.support.command_tree import COMMANDS

ANALYSES = [name.split()[1] for name in COMMANDS if name.startswith("analyze ")]
METHODS = [
    *((name, getattr(Workspace, name)) for name in COMMANDS if name in vars(Workspace)),
    *((f"analyze {name}", getattr(Analyst, name)) for name in ANALYSES),
    *(("export", getattr(Workspace, name)) for name in ("prices", "quotes", "rejected")),
    ("import", Workspace.import_files),
    ("query", Workspace.export_query),
    ("status", Workspace.__init__),
    ("docs check", Library.check),
    ("index", Library.index),
    ("search", Library.search),
]
PYTHON_ONLY = {
    "self",
    "progress",
    "note",
    "Workspace.__init__(folder)",
    "Workspace.remove(dry_run)",
    "Workspace.report(format)",
    "Workspace.status(unknown)",
    *(f"Analyst.{name}(format)" for name in ANALYSES),
}
COMMAND_LINE_NAMES = {"columns": "column", "to": "output"}
"""The parameters of commands that are not named like the Python argument they are passed to."""


def argument_names(method):
    for name, parameter in inspect.signature(method).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            only = SimpleNamespace(__annotations__={name: parameter.annotation})
            yield from get_type_hints(*get_args(get_type_hints(only, method.__globals__)[name]))
        else:
            yield name


@pytest.mark.parametrize(
    ("name", "method"),
    [(name, method) for name, method in METHODS if inspect.isfunction(method)],
    ids=lambda value: getattr(value, "__qualname__", value),
)
def test_every_python_argument_is_spelled_as_its_command_takes_it(name, method):
    spell, parameters = spelling_for(COMMANDS[name]), {p.name: p for p in COMMANDS[name].params}
    for argument in argument_names(method):
        if PYTHON_ONLY.isdisjoint({argument, f"{method.__qualname__}({argument})"}):
            parameter = parameters[COMMAND_LINE_NAMES.get(argument, argument)]
            is_option = parameter.param_type_name == "option"
            assert spell(argument, None) in (parameter.opts if is_option else [parameter.metavar])


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("at_version", 0, "--at-version 0"),
        ("internal", True, "--all"),
        ("to", "a.csv", "-o a.csv"),
        ("date_format", "%d %b", '--date-format "%d %b"'),
        ("market", ["North", "South"], "--market North --market South"),
        ("columns", {"avg": 3, "date": "Sold on"}, '--column avg=3 --column date="Sold on"'),
    ],
)
def test_a_value_is_written_as_it_is_typed(name, value, expected):
    assert as_flag(name, value) == expected


def test_a_message_uses_the_spelling_of_the_running_command(run, monkeypatch):
    def fail(*_, **__):
        raise UsageError(f"{option('source')} {option('date')}")

    monkeypatch.setattr(Workspace, "withdraw", fail)
    monkeypatch.setattr(Workspace, "import_files", fail)
    assert run("withdraw", "a", "2024-01-01", status=2).err == "SOURCE DATE\n"
    assert run("import", "a.csv", "--source", "a", status=2).err == "--source --date\n"


def test_store_before_the_command_reaches_a_subcommand(run):
    assert "elsewhere" in run("--store", "elsewhere", "analyze", "index", status=1).err


def test_every_option_and_argument_has_help():
    visible = [(name, p) for name, c in COMMANDS.items() for p in c.params if not p.hidden]
    assert [(name, p.name) for name, p in visible if not p.help or p.help[0] == "["] == []


@pytest.mark.parametrize("group", ["", "analyze", "docs"])
def test_no_summary_is_truncated_in_the_list_of_commands(run, monkeypatch, group):
    monkeypatch.setenv("COLUMNS", "80")
    listed = run(*group.split(), "--help").out.partition("Commands:")[2]
    assert listed and "..." not in listed


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "marketday", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert {"typer", "polars", "pydantic", "aiohttp"}.intersection(imports) == {"typer"}
