"""The manual is held to the product."""

import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from marketday import Workspace
from marketday.cli import app
from marketday.config.settings import Settings
from marketday.paginators.paging import Paging
from marketday.sources import RequestTemplate, Source

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_every_command_option_and_setting_is_in_the_manual():
    manual = page("docs/commands.md")
    for name, command in get_command(app).commands.items():
        assert f"`{name}" in manual
        own = page("docs/search.md") if name in ("index", "search") else manual
        assert [
            option
            for p in command.params
            for option in p.opts
            if option[0] == "-" and option not in own + manual
        ] == []
    assert [name for name in Settings.model_fields if f"`{name}" not in manual] == []


def test_every_key_of_a_definition_is_in_the_manual():
    manual = page("docs/sources.md")
    keys = [
        f.alias or name
        for model in (Source, RequestTemplate, Paging)
        for name, f in model.model_fields.items()
    ]
    assert [key for key in keys if not re.search(rf"`\[*{key}\b", manual)] == []


def test_every_public_method_is_in_the_manual():
    manual = page("docs/python.md")
    assert [name for name in vars(Workspace) if name[0] != "_" and f"`{name}" not in manual] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    links = re.findall(r"\]\((?!http)([^)#]+)", path.read_text(encoding="utf-8"))
    assert [link for link in links if not (path.parent / link).exists()] == []


def test_readme_works_from_the_demo_on(run):
    readme = page("README.md")
    commands = re.findall(r"^marketday (demo|.*marketday-demo.*)$", readme, re.MULTILINE)
    assert len(commands) > 2
    shown = [run(*shlex.split(c, comments=True)).out for c in commands if not c.startswith("serve")]
    assert "Every stored row equals the site's own" in shown[0]
    names = {}
    exec(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1], names)
    assert len(names["tomatoes"]) > 1000
