"""Checks the manual against the product."""

import re
import shlex
from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import get_args
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt
from pydantic import BaseModel, Field

from marketday import Workspace
from marketday.analysis import Analyst
from marketday.config.settings import Settings
from marketday.extract.layout import Layout
from marketday.search import Library
from marketday.sources import Source
from marketday.sources.calendar import Calendar
from tests.support.command_tree import COMMANDS

ROOT = Path(__file__).resolve().parents[1]
GUIDES = [*ROOT.glob("CONTRIBUTING.md"), ROOT / "docs" / "architecture.md"]
PAGES = sorted({*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md"), *GUIDES})
MARKDOWN = MarkdownIt().enable("table")

COMMAND_PAGES = {
    "analyze": ["analysis", "baskets", "forecasts"],
    "docs": ["search"],
    "index": ["search"],
    "search": ["search"],
}
"""The commands that have their own pages. The others are in commands.md."""
STORE_FOLDERS = {"archive", "prices"}
"""The guides also name paths inside a store, which are not in the repository."""


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text(encoding="utf-8")


def inline_tokens(text, kind):
    tokens = (child for token in MARKDOWN.parse(text) for child in token.children or ())
    return [token for token in tokens if token.type == kind]


def code_spans(text):
    return [token.content for token in inline_tokens(text, "code_inline")]


def code_in(text):
    """Code spans and code blocks."""
    return code_spans(text) + [t.content for t in MARKDOWN.parse(text) if t.type == "fence"]


def undocumented_options(command, text):
    documented = set(re.findall(r"(?<![\w-])--?\w[\w-]*", "\n".join(code_in(text))))
    options = (p.opts for p in command.params if p.param_type_name == "option")
    return [spellings[-1] for spellings in options if documented.isdisjoint(spellings)]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    overview, words = page("commands"), name.split()
    if words:
        usages = [re.split("[ |]", span) for span in code_spans(overview)]
        assert any(usage[0] == words[0] and words[-1] in usage for usage in usages)
    text = overview
    if words and words[0] in COMMAND_PAGES:
        common = overview.partition("## Common options")[2].partition("\n## ")[0]
        text = "\n".join([*map(page, COMMAND_PAGES[words[0]]), common])
    assert undocumented_options(COMMANDS[name], text) == []


def test_an_undocumented_option_is_noticed():
    text = page("analysis").replace("--limit", "--limits") + "`-v`"
    assert undocumented_options(COMMANDS["analyze movers"], text) == ["--limit"]


def nested_models(annotation, found=()):
    """The models in a type, at any depth: in fields, unions, tuples and dicts."""
    found, parts = list(found), get_args(annotation)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        if annotation in found:
            return found
        found.append(annotation)
        parts = [field.annotation for field in annotation.model_fields.values()]
    for part in parts:
        found = nested_models(part, found)
    return found


def undocumented_keys(model, text):
    """A key counts if the text has it as `key`, `[key]`, `a.key`, or in code as `key = …`."""
    paths = re.findall(r"(?m)^\[*([\w.]+)\]*$|([\w.]+) = ", "\n".join(code_in(text)))
    documented = {key for path in paths for key in "".join(path).split(".")}
    keys = (field.alias or name for name, field in model.model_fields.items())
    return [key for key in keys if key not in documented]


def pages_of(model):
    if model in nested_models(Settings):
        return ["commands"]
    if model in nested_models(Calendar):
        return ["running"]
    if model is not Source and (model in nested_models(Layout) or issubclass(model, Layout)):
        return ["layouts"]
    return ["sources", "connections", "document-lists", "built-in-sources"]


@pytest.mark.parametrize("model", nested_models(Source | Settings), ids=lambda m: m.__name__)
def test_every_key_of_a_definition_and_every_setting_is_documented(model):
    assert undocumented_keys(model, "\n".join(map(page, pages_of(model)))) == []


def test_an_undocumented_key_of_a_nested_model_is_noticed():
    class Inner(BaseModel):
        fill_down: bool
        renamed: str = Field(alias="new_key")

    class Outer(BaseModel):
        table: dict[str, tuple[Inner, ...]] | None

    assert [undocumented_keys(m, page("layouts")) for m in nested_models(Outer)] == [
        [],
        ["new_key"],
    ]
    assert {"Table", "Column", "Follow"} < {model.__name__ for model in nested_models(Source)}


@pytest.mark.parametrize(
    ("api", "name"), [(Workspace, "python"), (Library, "search"), (Analyst, "analysis")]
)
def test_every_public_method_is_documented(api, name):
    documented = {re.match(r"\w*", span)[0] for span in code_spans(page(name))}
    assert [method for method in vars(api) if method[0] != "_" and method not in documented] == []


def anchors(text):
    """The ids that GitHub gives to the headings. A repeated one gets -1, -2 and so on."""
    tokens, counts = MARKDOWN.parse(text), Counter()
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":
            title = "".join(child.content for child in heading.children)
            anchor = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            yield f"{anchor}-{counts[anchor]}" if counts[anchor] else anchor
            counts[anchor] += 1


def broken_links(path):
    text = path.read_text(encoding="utf-8")
    links = [token.attrs["href"] for token in inline_tokens(text, "link_open")]
    links += [token.attrs["src"] for token in inline_tokens(text, "image")]
    for link in map(unquote, links):
        if re.match(r"\w+:", link):
            continue
        name, _, anchor = link.partition("#")
        target = path.parent / name if name else path
        if not target.exists() or (
            anchor and anchor not in anchors(target.read_text(encoding="utf-8"))
        ):
            yield link


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_relative_links_and_anchors_resolve(path):
    assert list(broken_links(path)) == []


def test_a_broken_link_or_anchor_is_noticed():
    Path("other.md").write_text("# `[dates]`, again\n# 价格\n# 价格\n```\n# Code\n```", "utf-8")
    good = ["#top", "other.md#dates-again", "other.md#价格-1", "https://example.org/#x"]
    bad = ["#bottom", "other.md#code", "absent.md"]
    links = "".join(f"[a]({link})" for link in good + bad)
    Path("page.md").write_text(f"# Top\n{links} ![a](absent.png)", "utf-8")
    assert list(broken_links(Path("page.md"))) == [*bad, "absent.png"]


def missing_paths(text):
    """A code span is a path if it has a slash, or names a Python or Markdown file."""
    for span in code_spans(text):
        path = span.partition("::")[0]
        is_path = re.fullmatch(r"[\w.*-]+(/[\w.*-]*)+|[\w*-]+\.(py|md)", path)
        if is_path and path.split("/")[0] not in {"..", *STORE_FOLDERS}:
            bases = ROOT, ROOT / "src" / "marketday"
            if not any(any(base.glob(path)) for base in bases):
                yield span


@pytest.mark.parametrize("path", GUIDES, ids=lambda path: path.name)
def test_repository_paths_in_the_guides_exist(path):
    assert list(missing_paths(path.read_text(encoding="utf-8"))) == []


def test_a_missing_path_is_noticed():
    good = "`cli/` `workspace.py` `tests/test_docs.py` `docs/*.md` `prices/` `Workspace.crawl`"
    assert list(missing_paths(f"{good} `nowhere/` `cli/no.py` `no.py`")) == [
        "nowhere/",
        "cli/no.py",
        "no.py",
    ]


@pytest.mark.slow
def test_readme_examples_work_on_the_demo_store(run):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    commands = re.findall(r"^marketday (demo|.*marketday-demo.*)$", readme, re.MULTILINE)
    assert len(commands) > 2
    shown = [run(*shlex.split(c, comments=True)).out for c in commands if not c.startswith("serve")]
    assert "Every stored row equals the site's own" in shown[0]
    names = {}
    exec(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1], names)
    assert len(names["tomatoes"]) > 1000
