import pytest

from marketday.documents import parse, without_comments
from tests.support.articles import text_of


@pytest.mark.parametrize(
    ("markdown", "shown"),
    [
        ("葱<!-- x -->蒜 <!-- y -->姜", "葱蒜 姜"),
        ("a\n\n<!--\nx\n\n# y\n-->\n\nb", "a\n\n\n\nb"),
        ("a <!-- x\n\ny --> b", "a  b"),
        ("a <!-- x\n\ny", "a "),
        ("<!-- x\n\n```\ny\n```", ""),
        ("<!--> a <!---> b", " a  b"),
        ("- a\n\n    <!-- x -->\n\n> <!-- y\n> z -->", "- a\n\n    \n\n> "),
        ("| a |\n|---|\n| b <!-- x | y --> |", "| a |\n|---|\n| b  |"),
        ("<div>\n<!-- x -->\n</div>", "<div>\n\n</div>"),
        ("a <!-- x\n```\n--> b <!-- y --> `<!-- c -->`", "a  b  `<!-- c -->`"),
        ("<!-- x --> `<!-- a -->`", " `<!-- a -->`"),
        ("a \\\\<!-- x -->", "a \\\\"),
    ],
)
def test_comment_is_removed(markdown, shown):
    assert without_comments(markdown) == shown


@pytest.mark.parametrize(
    "markdown",
    ["葱 `<!-- a -->`", "```html\n<!-- a\n```\n\nb -->", "a\n\n    <!-- b -->", "\\<!-- a -->"],
)
def test_code_and_escaped_text_are_not_comments(markdown):
    assert without_comments(markdown) == markdown


def test_changed_comment_is_no_change_of_the_document():
    first, second = (parse(text_of("a", f"b <!-- {word}").encode()) for word in ("x", "y"))
    assert (first, first.record()["body"]) == (second, "b")
