import hashlib
import json
from pathlib import Path

import pytest

from marketday import MarketdayError, UsageError, Workspace
from marketday.documents import InvalidDocument, parse, plain_text
from tests.support.articles import text_of, write


def problems(content):
    with pytest.raises(InvalidDocument) as raised:
        parse(content if isinstance(content, bytes) else content.encode())
    return raised.value.problems


def test_hash_is_of_the_canonical_record():
    record = parse(text_of("a", "**葱**", title="价格").encode()).record()
    canonical = (
        '{"body":"葱","doc_id":"a","identifiers":[],"modified":"2025-06-30","revision":1,'
        '"section":"notes","tags":[],"title":"价格","url":"/articles/a.html","visibility":"public"}'
    )
    assert record == json.loads(canonical) | {
        "content_hash": hashlib.sha256(canonical.encode()).hexdigest()
    }


def test_how_a_file_is_saved_changes_nothing():
    text = text_of("a", "one\ntwo\n\n---\n\n```\ncode\n```")
    _, front, body = text.split("---\n", 2)
    reordered = json.dumps(dict(reversed(json.loads(front).items())), indent=2)
    forms = [
        text.replace("\n", "\r\n").encode("utf-8-sig"),
        text.replace("\n", "\r").encode(),
        f"--- \n{reordered}\n---\n\n{body.strip()}".encode(),
    ]
    original = parse(text.encode())
    for document in map(parse, forms):
        assert (document.record(), document.fingerprint) == (
            original.record(),
            original.fingerprint,
        )


@pytest.mark.parametrize(
    ("field", "values"),
    {
        "doc_id": ["", "Upper", "a_b", "a\n", "葱", 7],
        "title": ["", " ", None, ["a"], "\ud800"],
        "section": ["", 1],
        "url": [
            *("https://example.com/articles/a.html", "//host/articles/a.html", "/a.html"),
            *("/articles/a.html?x=.html", "/articles/a#b.html", "/articles/../a.html", 1),
            *("/articles/%2e%2e/a.html", "/articles/a\\b.html", "/articles/.html", "/articles/a"),
        ],
        "tags": ["a", [1], None, {}],
        "identifiers": [[["a"]], [None]],
        "visibility": ["Public", "", ["public"]],
        "revision": [0, -1, True, 1.0, "1", 2**63, float("nan")],
        "modified": ["2025-02-30", "20250630", "2025-W27-1", "2025-06-30T00:00", 20250630],
    }.items(),
)
def test_invalid_value_is_reported_with_its_field_name(field, values):
    for value in values:
        (problem,) = problems(text_of("a", **{field: value}))
        assert problem.startswith(f"{field}: must be")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", 'first line must be "---"'),
        ("# secret\n", 'first line must be "---"'),
        ('---\n{"title": "secret"}\n', "has no end"),
        ("---\ntitle: secret\n---\n", "not valid JSON at line 2, column 1"),
        ('---\n[["title", "secret"]]\n---\n', "one JSON object"),
        ("---\n" + "[" * 5000 + "\n---\n", "nested too deeply"),
        (text_of("a").replace("{", '{"title": "secret", '), "title: is given twice"),
        (text_of("a", tag=["secret"]), 'tag: is not a field of a document. Did you mean "tags"'),
        (text_of("a").replace('"revision": 1, ', ""), "revision: is missing"),
        (text_of("a", "秘密").encode("gbk"), "line 4: is not UTF-8"),
        (text_of("a").encode("utf-16"), "line 1: is not UTF-8"),
    ],
    ids=range(11),
)
def test_broken_file_is_explained_without_its_text(content, expected):
    (problem,) = problems(content)
    assert expected in problem and "secret" not in problem


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("# Head\nun**bro**ken [link](/x 'tip') ![alt](y)", "Head\n\nunbroken link alt"),
        ("- one\n  - two\n- [x] three\n\n> four", "one\n\ntwo\n\nthree\n\nfour"),
        ("| a | b |\n|---|--:|\n| 1 \\| 2 | ~~3~~ |", "a\tb\n\n1 | 2\t3"),
        ("```py\nx = a*b*c\n```\n`<T>` C# &amp; \\*", "x = a*b*c\n\n<T> C# & *"),
        ("a<br>b <b>c</b>d<!-- no --><script>no</script>", "a b cd"),
        ("<table><tr><td>a<td><b>b</b>c &lt;</table><style>no</style><!-- no -->", "a bc <"),
        ("<!-- no -->\n\nsee [it][1][^n]\n\n[1]: /x\n\n[^n]: note", "see it\n\nnote"),
        ("", ""),
    ],
)
def test_words_are_kept_and_syntax_is_not(markdown, expected):
    assert plain_text(markdown) == expected


def test_every_error_of_a_folder_is_reported_at_once(run):
    write("a")
    write("deep/b", doc_id="a", revision=0)
    write("c", url="/articles/%61.html")
    Path("articles/UPPER.MD").write_text("no front matter")
    ran = run("docs", "check", "articles", "--json", status=1)
    *errors, summary = ran.err.splitlines()
    assert [(Path(path).name, field) for path, field, *_ in (e.split(": ") for e in errors)] == [
        ("UPPER.MD", "front matter"),
        ("c.md", "url"),
        ("b.md", "revision"),
        ("b.md", "doc_id"),
    ]
    assert summary.startswith("4 errors") and not ran.out


def test_linked_folders_are_read_once_and_a_dead_link_is_an_error():
    write("a")
    write("../elsewhere/b")
    try:
        Path("articles/more").symlink_to(Path("elsewhere").resolve())
    except OSError:
        pytest.skip("this user cannot make links")
    Path("elsewhere/back").symlink_to(Path("articles").resolve())
    assert [record["doc_id"] for record in Workspace().docs.check("articles")] == ["a", "b"]
    Path("articles/dead.md").symlink_to("nowhere")
    with pytest.raises(MarketdayError, match=r"dead\.md: is not a file"):
        Workspace().docs.check("articles")


def test_file_that_changes_between_the_passes_is_caught():
    write("a")
    records = Workspace().docs.check("articles")
    write("a", "Other words.")
    with pytest.raises(MarketdayError, match=r"a\.md changed after it was checked"):
        next(records)


def test_configured_folder_is_relative_to_the_settings_file(run):
    with pytest.raises(UsageError, match="set `documents`"):
        Workspace().docs.check()
    write("../team/notes/a")
    Path("team/marketday.toml").write_text('documents = "notes"')
    assert len(list(Workspace(folder="team").docs.check())) == 1
    assert run("docs", "check", "team").out == "1 document, no errors.\n"
