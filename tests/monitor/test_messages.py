"""Each reason that the code can store has a Chinese sentence. A new or reworded one fails here."""

import ast
import re
from pathlib import Path

import pytest

import marketday
from marketday.localized import translate
from marketday.monitor import messages
from marketday.monitor.messages import failure_reason, held_reason, rejection_reason
from marketday.prove.evidence.rules import Doubt

PACKAGE = Path(marketday.__file__).parent
NAMES = {"field": "low", "error": '"7" is not a number'}


def nodes(*patterns):
    paths = [path for pattern in patterns for path in PACKAGE.glob(pattern)]
    assert paths
    return [node for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8")))]


def texts(node):
    """The texts that an expression can be, with an example for each of its values."""
    match node:
        case ast.Constant(str(text)) if text:
            return [text]
        case ast.JoinedStr(parts):
            values = (getattr(p.value, "id", p.value) for p in parts)
            pairs = zip(parts, values, strict=True)
            return [
                "".join(v if isinstance(p, ast.Constant) else NAMES.get(v, "7") for p, v in pairs)
            ]
        case ast.IfExp(_, one, other):
            return texts(one) + texts(other)
        case ast.ListComp(element):
            return texts(element)
    return []


def arguments(found, places):
    """`places` has the position of the message among each function's arguments."""
    for node in found:
        name = isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2]
        if name in places and len(node.args) > places[name]:
            yield from texts(node.args[places[name]])


def assigned(found, *names):
    for node in found:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in names:
            yield from texts(node.value)


def returned(found, *functions):
    for node in found:
        if isinstance(node, ast.FunctionDef) and node.name in functions:
            for inner in ast.walk(node):
                if isinstance(inner, ast.Return):
                    yield from texts(inner.value)


def test_each_reason_of_a_rejected_row_is_wholly_chinese():
    raised = {"ValueError": 0, "format": 0}
    of_numbers = [*arguments(nodes("clean/numbers.py", "clean/prices.py"), raised)]
    reasons = [
        *arguments(nodes("clean/fields.py", "clean/rows.py", "ingest/stage_rates.py"), raised),
        *assigned(nodes("extract/extra_columns.py"), "reasons"),
        *(text if "exchange rate" in text else f"avg {text}" for text in of_numbers),
    ]
    assert len(reasons) > 20
    for reason in [*reasons, "; ".join(reasons)]:
        assert not re.search("[a-z]", translate(rejection_reason(reason), "zh")), reason


@pytest.mark.slow
def test_each_reason_of_a_held_back_day_has_a_sentence():
    folders = (
        "prove/**/*.py",
        "crawler/**/*.py",
        "extract/**/*.py",
        "ingest/*.py",
        "http/client.py",
    )
    found = nodes(*folders)
    places = dict.fromkeys(("PageError", "NonRetryableError", "PageUnavailable", "PageFailure"), 0)
    reasons = [
        *arguments(found, places | {"Missing": 2, "hold": 2, "setdefault": 1}),
        *assigned(found, "reason", "problem"),
        *returned(found, "_refusal_reason"),
        *(doubt.value for doubt in Doubt),
    ]
    # Some only wrap another reason, which "7" stands for.
    wrapper = r"(7|[ ,]|a link|is a spreadsheet|has|few rows and|was not requested, because)*"
    ending = r"(, and the days before it .*|, and 7 more pages were not .*| \(.*\))?"
    own = [reason for reason in reasons if not re.fullmatch(wrapper + ending, reason)]
    assert len(own) > 100
    assert [reason for reason in own if not messages.match_held(reason)] == []


def test_quoted_cell_may_look_like_a_reason():
    reason = 'low "a; b" is not a number; avg "-1" is negative; high "5" 箱" is not a number'
    assert rejection_reason(reason) == reason
    assert translate(rejection_reason(reason), "zh") == (
        '最低价“a; b”不是数字；平均价“-1”是负数；最高价“5" 箱”不是数字'
    )


@pytest.mark.parametrize(
    ("reason", "chinese"),
    [
        ("page 7 answers HTTP 503 (asked 5 times)", "网站返回了 HTTP 503 错误"),
        ('"The hall is empty" (/a.pdf) timed out after 30 s', "网站响应超时"),
        ("page 2 is empty; page 3 lost its connection", "网站返回了空页面；与网站的连接中断"),
        ("the page has no secure connection (a; b)", "无法与网站建立安全连接"),
        (
            "it shrank from 1,200 prices to 3, so it is kept as it was",
            "当天的价格从 1,200 个减少到 3 个",
        ),
        ("something new", "采集结果未能证明数据完整"),
    ],
)
def test_held_back_reason_is_taken_from_its_main_clause(reason, chinese):
    assert translate(held_reason(reason), "zh") == chinese


def test_failure_names_the_missing_variable():
    (message,) = arguments(nodes("http/secrets.py"), {"UsageError": 0})
    assert "环境变量 7 未设置" in translate(failure_reason(message), "zh")
