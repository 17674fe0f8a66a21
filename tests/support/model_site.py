"""A generated site of any kind, with its definition, for the model test."""

import json
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import NamedTuple
from urllib.parse import urlencode

from marketday.practice import Response

PRODUCTS = ("apple", "bean", "corn", "dill")
SPECS = ("small", "medium", "large")
GROUPS = 3
SPLITS = ("all", "date", "range", "product", "steps", "links", "product and date")
PAGINGS = ("none", "page", "offset", "cursor", "link")


class Row(NamedTuple):
    date: str
    product: str
    spec: str
    price: str


@dataclass(frozen=True)
class Kind:
    """How the site divides its rows into lists and pages, and what its definition says of that."""

    split: str
    paging: str
    format: str
    size: int
    total: bool
    ordered: bool
    states_size: bool
    resizable: bool
    longest: bool
    shows_date: bool
    closed_day: str
    confirm: bool

    @classmethod
    def random(cls, rng, **fixed):
        split = fixed.get("split") or rng.choice(SPLITS)
        pagings = ("none", "link") if split == "links" else ("none", *PAGINGS)
        chosen = {
            "split": split,
            "paging": rng.choice(pagings),
            "format": rng.choice(["html", "json", "csv"]),
            "size": rng.randint(5, 13) if split != "all" else rng.randint(9, 30),
            "total": rng.random() < 0.35,
            "ordered": rng.random() < 0.6,
            "states_size": rng.random() < 0.5,
            "resizable": rng.random() < 0.3,
            "longest": rng.random() < 0.5,
            "shows_date": split != "date" or rng.random() < 0.7,
            "closed_day": rng.choice(["empty", "empty", "404", "latest", "redirect"]),
            "confirm": rng.random() < 0.1,
        }
        kind = cls(**chosen | fixed)
        if split != "date" or (kind.closed_day == "latest" and not kind.shows_date):
            return replace(kind, closed_day="empty")
        return kind

    @property
    def numbered(self):
        return self.paging in ("page", "offset")

    @property
    def chained(self):
        return self.paging in ("cursor", "link")

    @property
    def dated(self):
        return self.split in ("date", "range", "product and date")

    def definition(self, earliest, market=7):
        query = {"m": str(market)} | {
            "date": {"d": "{date}"},
            "range": {"from": "{from}", "to": "{to}"},
            "product": {"p": "{p}"},
            "steps": {"p": "{p}"},
            "product and date": {"p": "{p}", "d": "{date}"},
        }.get(self.split, {})
        if self.paging in ("page", "offset", "cursor"):
            query[self.paging] = f"{{{self.paging}}}"
        if self.numbered and self.resizable:
            query["size"] = "{size}"
        keys = {
            "closes": "18:00:00",
            "confirm": json.dumps(self.confirm),
            "request.url": '"http://127.0.0.1/list"',
            "request.query": "{" + ", ".join(f'{k} = "{v}"' for k, v in query.items()) + "}",
            "request.empty": "[404]" if self.closed_day == "404" else None,
            "paging.by": f'"{self.paging}"',
            "paging.size": self.size if self.numbered or self.states_size else None,
            "paging.order": '"newest-first"' if self.ordered else None,
            "paging.total": self._pick("total") if self.total else None,
            "paging.next": self._pick("next") if self.chained else None,
            "table.format": f'"{self.format}"',
            "table.at": '"rows"' if self.format == "json" else None,
            "columns": '{product = "product", spec = "spec", avg = "price"'
            + (', date = "date"}' if self.shows_date else "}"),
            "values": '{market = "M", currency = "CNY", unit = "kg"'
            + ("}" if self.shows_date else ', date = "{date}"}'),
        }
        if self.split == "links":
            keys |= {"request.url": '"http://127.0.0.1/"', "request.query": None}
            keys |= {"follow": '{tables = "^/list", depth = 2}'}
        if self.split == "steps":
            pick = '{css = "option", attribute = "value"}'
            keys["steps"] = f'[{{url = "http://127.0.0.1/form", each = {{p = {pick}}}}}]'
        if self.split in ("product", "product and date"):
            keys["each.p"] = json.dumps(PRODUCTS)
        if self.split == "range" and self.longest:
            keys |= {"dates.earliest": earliest, "dates.longest": 3}
        elif self.split in ("date", "product and date") or (
            self.split == "range" and not self.total
        ):
            keys["dates.earliest"] = earliest
        return "".join(f"{key} = {value}\n" for key, value in keys.items() if value is not None)

    def _pick(self, name):
        return {
            "html": f'{{css = "#{name}"}}',
            "json": f'{{json = "{name}"}}',
            "csv": f'{{header = "X-{name}"}}',
        }[self.format]


@dataclass(frozen=True)
class Table:
    """A page of a list. `start` is the position of its first row."""

    rows: list
    total: int
    next: str | None = None
    start: int = 0

    def cut_to(self, count):
        return replace(self, rows=self.rows[:count])


@dataclass(frozen=True)
class Index:
    """A page of links, or the form with the products."""

    targets: list
    is_form: bool = False

    def cut_to(self, count):
        return replace(self, targets=self.targets[:count])


def day_rows(day):
    """Every price differs from all others."""
    series = [(product, spec) for product in PRODUCTS for spec in SPECS]
    base = day.toordinal() % 1000
    return [Row(str(day), *names, f"{base + 1}.{n + 10}") for n, names in enumerate(series)]


def history(rng, today):
    """Newest first. Some days are closed, but not the two oldest or yesterday."""
    days = [today - timedelta(days=age) for age in range(1, rng.randint(11, 16))]
    closed = rng.sample(days[1:-2], rng.randint(0, len(days) - 9))
    return [row for day in days if day not in closed for row in day_rows(day)]


def content(kind, rows, path, params):
    """What a healthy site has at an address: a Table, an Index or a Response."""
    days = sorted({row.date for row in rows})
    if path == "/":
        return Index([f"/group/{n}" for n in range(GROUPS)])
    if path.startswith("/group/"):
        return Index([f"/list?m=7&d={day}" for day in days[int(path[-1]) :: GROUPS]])
    if path == "/form":
        return Index(list(PRODUCTS), is_form=True)
    if path == "/latest":
        latest = [row for row in rows if row.date == days[-1]]
        latest = latest if kind.paging == "none" else latest[: kind.size]
        return Table(latest, len(latest))
    chosen = [
        row
        for row in rows
        if params["m"] == "7"
        and params.get("d", row.date) == row.date
        and params.get("from", row.date) <= row.date <= params.get("to", row.date)
        and params.get("p", row.product) == row.product
    ]
    if not chosen and params["m"] == "7" and kind.closed_day != "empty":
        return {
            "404": Response(status=404),
            "latest": content(kind, rows, "/latest", {}),
            "redirect": redirect("/latest"),
        }[kind.closed_day]
    size = len(chosen) if kind.paging == "none" else int(params.get("size", kind.size))
    start = int(params.get("offset") or params.get("cursor") or 0)
    start += (int(params.get("page", 1)) - 1) * size
    following = str(start + size) if kind.chained and start + size < len(chosen) else None
    if following and kind.paging == "link":
        following = f"{path}?{urlencode({**params, 'cursor': following})}"
    return Table(chosen[start : start + size], len(chosen), following, start)


def redirect(location):
    return Response(status=302, headers={"Location": location})


def render(kind, page):
    if isinstance(page, Response):
        return page
    if isinstance(page, Index):
        tag = '<option value="{}">' if page.is_form else '<a href="{}">more</a>'
        items = "".join(tag.format(target) + "\n" for target in page.targets)
        items = f"<select>{items}</select>" if page.is_form else items
        return Response(f'<html><a href="/">Home</a>\n{items}</html>'.encode())
    skip = 0 if kind.shows_date else 1
    lines = [line[skip:] for line in (Row._fields, *page.rows)]
    facts = {"total": page.total if kind.total else None, "next": page.next}
    facts = {name: str(value) for name, value in facts.items() if value is not None}
    if kind.format == "json":
        body = {"rows": [dict(zip(lines[0], line, strict=True)) for line in lines[1:]], **facts}
        return Response(json.dumps(body, indent=0).encode(), content_type="application/json")
    if kind.format == "csv":
        text = "".join(",".join(line) + "\n" for line in lines)
        headers = {f"X-{name}": value for name, value in facts.items()}
        return Response(text.encode(), headers=headers, content_type="text/csv")
    cells = "".join("<tr><td>" + "<td>".join(line) + "</tr>\n" for line in lines)
    after = "".join(f'<p id="{k}">{v.replace("&", "&amp;")}</p>' for k, v in facts.items())
    return Response(f"<html><table>{cells}</table>{after}</html>".encode())


def first_day(rows):
    return date.fromisoformat(rows[-1].date)
