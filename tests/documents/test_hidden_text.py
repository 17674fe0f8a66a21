import random

import pytest

from marketday.documents import parse, without_hidden_text
from marketday.search.entries import IndexEntry
from marketday.search.index import DOCUMENTS
from marketday.web.markdown import render_markdown
from tests.support.articles import text_of, write


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("葱<!-- x -->蒜 <!-- y -->姜", "葱蒜 姜"),
        ("a\n\n<!--\nx\n\n# y\n-->\n\nb", "a\n\n\n\nb"),
        ("a <!-- x\n\ny --> b", "a  b"),
        ("a <!-- x\n\ny", "a "),
        ("<!-- x\n\n```\ny\n```", ""),
        ("<!--> a <!---> b", "a  b"),
        ("- a\n\n    <!-- x -->\n\n> <!-- y\n> z -->", "- a\n\n    \n\n> "),
        ("| a |\n|---|\n| b <!-- x | y --> |", "| a |\n|---|\n| b  |"),
        ("<div>\n<!-- x -->\n</div>", "<div>\n\n</div>"),
        ("a <!-- x\n```\n--> b <!-- y --> `<!-- c -->`", "a  b  `<!-- c -->`"),
        ("<!-- x --> `<!-- a -->`", "`<!-- a -->`"),
        ("a \\\\<!-- x -->", "a \\\\"),
        ("<!-- x -->    <!-- y -->\t<!-- z -->", ""),
        ("<!-- x\n-->      a **b**", "a **b**"),
        ("> 1. <!-- x -->\t\ta", "> 1. a"),
        ("<!-- x -->\n    <!-- y -->", "\n    "),
        ("<table>\n\n\t<!-- x -->\n</table>", "<table>\n\n\t\n</table>"),
        ("a\n\n    b <!-- x -->\n    c", "a\n\n    b \n    c"),
    ],
)
def test_comment_is_removed(markdown, shown):
    assert without_hidden_text(markdown) == shown


@pytest.mark.parametrize(
    "markdown",
    ["葱 `<!-- a -->`", "```html\n<!-- a\n```\n\nb -->", "\\<!-- a -->"],
)
def test_code_and_escaped_text_are_not_comments(markdown):
    assert without_hidden_text(markdown) == markdown


def test_unclosed_comment_is_named_in_a_warning(run):
    write("open", "A note starts with <!-- here.\n\nCabbage rose.")
    write("closed", "A <!-- note --> and `<!--`.\n\n```\n<!--")
    (warning,) = (
        line for line in run("docs", "check", "articles").err.splitlines() if "<!--" in line
    )
    assert 'open.md: the "<!--" after "A note starts with" is never closed' in warning


def test_changed_comment_is_no_change_of_the_document():
    first, second = (parse(text_of("a", f"b <!-- {word}").encode()) for word in ("x", "y"))
    assert (first, first.record()["body"]) == (second, "b")


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("葱\n[^x]: no\n\n    no\n\nb", "葱\n\n\nb"),
        ("a <!-- [^x] --> `[^x]`\n\n[^x]: no", "a  `[^x]`\n\n"),
        ("a\n\n[^x]: no[^y]\n[^y]: no[^x]", "a\n\n\n"),
        ("a[^X]\n\n[^y]: c[^x]\n[^z]: no\n[^x]: b[^y]", "a[^X]\n\n[^y]: c[^x]\n\n[^x]: b[^y]"),
        ("<div>a[^x]</div>\n\n[^x]: b", "<div>a[^x]</div>\n\n[^x]: b"),
        ("```\n[^x]: a\n```", "```\n[^x]: a\n```"),
    ],
)
def test_footnote_is_kept_only_if_the_text_leads_to_it(markdown, shown):
    assert without_hidden_text(markdown) == shown


def generated_markdown(rng):
    """Comments at any place outside fenced code and code spans, and how many words are shown."""
    spaces = ["", " ", "    ", "\t", "\n", "\n\n", "\n    ", "\n\n    ", "\n\n\t"]
    markup = ["\n- ", "\n1. ", "\n> ", "\n# ", "<table>", "</table>", "<details>", "**", "葱", "|"]
    markup += ["\n\n| a |\n|---|\n", "\n\n```\ncode\n```\n\n", " `code` ", "[a](/b)", "\\\\"]
    inside = [*spaces, "secret", "`", "\n```\n", "<!--", " -- ", "<b>", "|", "\\", "[^n]", "\n> "]

    def piece():
        comment = f"<!-- {''.join(rng.choices(inside, k=rng.randrange(5)))} secret -->"
        return rng.choice([comment, comment, rng.choice(markup), "shown"]) + rng.choice(spaces)

    text = "".join(piece() for _ in range(rng.randrange(1, 12))) + "\n\n[^n]: secret"
    return text, text.count("shown")


@pytest.mark.parametrize(
    "seeds", [range(200), pytest.param(range(200, 10_000), marks=pytest.mark.slow)]
)
def test_no_comment_reaches_the_page_or_the_index(seeds):
    for seed in seeds:
        markdown, shown = generated_markdown(random.Random(seed))
        document = parse(text_of("a", markdown).encode())
        indexed = IndexEntry(DOCUMENTS, "a", "", 0, lambda d=document: d).fields(with_hash=True)
        page = render_markdown(document.markdown, "Note", str)
        assert "secret" not in f"{indexed} {page}", (seed, markdown)
        assert document.markdown.count("shown") == shown, (seed, markdown)
