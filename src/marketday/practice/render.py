"""Splits the quotes into pages, and renders a page as HTML or JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Final

from marketday.practice.generate import Quote
from marketday.practice.server import Response

COLUMNS: Final[Mapping[str, str]] = {
    "market": "市场",
    "product": "品名",
    "category": "分类",
    "spec": "规格",
    "origin": "产地",
    "unit": "单位",
    "low": "最低价",
    "avg": "平均价",
    "high": "最高价",
    "date": "日期",
}


@dataclass(frozen=True)
class QuotePage:
    number: int
    last: int
    total: int
    rows: list[tuple[int, Quote]]  # each with its id


@dataclass(frozen=True)
class PagedQuotes:
    """The quotes at `positions`, in pages of `size` rows."""

    quotes: Sequence[Quote]
    positions: Sequence[int]
    size: int

    @property
    def last(self) -> int:
        return max(1, -(-len(self.positions) // self.size))

    def page(self, number: int) -> QuotePage:
        shown = self.positions[(number - 1) * self.size : number * self.size]
        rows = [(len(self.quotes) - position, self.quotes[position]) for position in shown]
        return QuotePage(number, self.last, len(self.positions), rows)


def as_json(page: QuotePage, *, declares_total: bool) -> Response:
    rows = [{"id": row_id, **quote._asdict()} for row_id, quote in page.rows]
    total = {"total": page.total} if declares_total else {}
    text = json.dumps({**total, "page": page.number, "rows": rows}, ensure_ascii=False)
    return Response(text.encode(), content_type="application/json")


def as_html(
    page: QuotePage,
    *,
    columns: Mapping[str, str],
    table_id: str,
    declares_total: bool,
    encoding: str,
) -> Response:
    header = "".join(f"<th>{escape(word)}</th>" for word in columns.values())
    rows = "\n".join(_html_row(quote, columns) for _, quote in page.rows)
    total = f'<span id="total">共 {page.total:,} 条记录</span>' if declares_total else ""
    text = f"""<!DOCTYPE html>
<html lang="zh-CN">
<head><meta charset="{encoding}"><title>价格行情 - 练习市场</title></head>
<body>
<table class="layout"><tr>
<td><h1>练习市场</h1></td>
<td><nav><a href="/">首页</a> <a href="/prices/1.html">价格行情</a></nav></td>
</tr></table>
<main>
<h2>每日批发价格</h2>{total}
<table id="{table_id}">
<thead><tr>{header}</tr></thead>
<tbody>
{rows}
</tbody>
</table>
<div class="pager">{_html_pager(page)}</div>
</main>
<footer>本站的市场和价格均为虚构。</footer>
</body>
</html>
"""
    return Response(text.encode(encoding, "xmlcharrefreplace"), content_type="text/html")


def _html_row(quote: Quote, columns: Mapping[str, str]) -> str:
    cells = "</td><td>".join([escape(getattr(quote, name, ""), quote=False) for name in columns])
    return f"<tr><td>{cells}</td></tr>"


def _html_pager(page: QuotePage) -> str:
    links = [_html_link("first", 1, "第一页")]
    if page.number > 1:
        links.append(_html_link("previous", page.number - 1, "上一页"))
    links.append(f'<span class="current">{page.number}</span>')
    if page.number < page.last:
        links.append(_html_link("next", page.number + 1, "下一页"))
    links.append(_html_link("last", page.last, "尾页"))
    return " ".join(links)


def _html_link(role: str, number: int, text: str) -> str:
    return f'<a class="{role}" href="/prices/{number}.html">{text}</a>'
